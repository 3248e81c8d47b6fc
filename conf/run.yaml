defaults:
  - data
  - evaluation
  - launch
  - _self_
  - detector: global_std5
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

seed: null                # null: the detector's own
device: auto              # auto, cpu or cuda:N
timeout: null             # a job's time limit, such as 2h
max_epochs: null          # for every network; null: its own
max_steps: null           # in an epoch, for every network; null: its own
