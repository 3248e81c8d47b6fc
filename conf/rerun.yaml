defaults:
  - paths
  - _self_

run: null                 # the run's folder
device: auto              # auto, cpu or cuda:N
trust: false              # true: run the plug-in's copy in the run's folder, and whatever else that folder names
mission:
  path: null              # where the run's data is now; null: where it was
  trust_pickles: false    # true: load pickles without the allow-list
