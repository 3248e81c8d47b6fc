out: null                 # a new folder, or a .zip
seed: 0
days: 60                  # the mission's length
