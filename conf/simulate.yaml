out: null                 # a new folder, or a .zip
overwrite: false          # true: out= may replace a .zip that esabench did not write
seed: 0                   # of the simulation
days: 60                  # an invented mission's length
like: null                # a folder of tables: simulate telemetry under its labels, at its size
scale: 1.0                # with like: the share of the samples to make
