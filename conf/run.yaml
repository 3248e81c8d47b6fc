defaults:
  - data
  - evaluation
  - launch
  - _self_
  - detector: global_std5 # `esabench list detectors` names them
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

# threshold=NAME replaces the detector's threshold; `esabench list thresholds` names them
label: null               # the entry's name in tables, which may hold ${KEY}; it is kept until label= clears it
seed: null                # null: the detector's own
device: auto              # auto, cpu or cuda:N
force: false              # true: compute again, whatever is stored
keep_model: false         # true: store the fitted detector in the run, for `esabench apply`
timeout: null             # a job's time limit, such as 2h
max_epochs: null          # for every network; null: its own
max_steps: null           # in an epoch, for every network; null: its own
refit_every: null         # fit again at this interval through the test set, such as 30d; null: fit once
refit_on: null            # each refit learns from the rows of this latest span, such as 180d; null: all earlier rows
part_of: null             # set by collection=: the collection, series and group of this job
post:                     # done to the alarms, in this order
  memory: false           # true: withhold alarms that look like a rare event of the training rows
  memory_delay: 10min     # how long the memory watches an alarm before it decides
  merge_gap: null         # merge alarms closer than this, such as 10min
  min_length: null        # drop alarms shorter than this
  hold: null              # keep each alarm on for this much longer
  lead: null              # start each alarm this much earlier, which is look-ahead
