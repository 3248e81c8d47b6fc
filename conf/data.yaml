defaults:
  - paths
  - _self_
  - mission: demo         # demo, mission1, mission2, mission3 or custom

mission:
  name: ???               # in tables and folders
  path: null              # a file, folder or zip to use in place
  archive: null           # its name on Zenodo
  version: 2              # of ESA-AD: 2 or 1
  period: null            # of the grid, such as 30s; null: the usual step of your own samples
  start: null             # of the grid; null: the first sample
  end: null               # null: the last sample
  test_start: null        # the date on which training ends
  validation_start: null  # null: the phase's
  monotonic: []           # channels to difference
  causal: null            # false: the official preparation, which reads ahead; null: false on the paper's data, else true
  telecommands: 3         # the lowest priority to include, or a list
  trust_pickles: false    # true: load pickles without the allow-list
  label_column: null      # of a single file, or none; null: is_anomaly, anomaly or label
  time_column: null       # null: the one with a usual header
  time_format: null       # day_first, month_first, a unit since 1970 (d, h, min, s, ms, us, ns), or a pattern like %Y%m%d
  decimal: null           # point or comma; null: as the file shows
  telemetry_file: null    # the one to read, where a folder has several
  lightweight: null       # the channels of the lightweight set
  phases: {}              # name: [validation starts, training ends]
  presets: {}             # settings that depend on the mission

phase: ${oc.select:mission.presets.phase,null}  # how much of the training set to use, by a name in mission.phases
channels: ${oc.select:mission.presets.channels,full}  # lightweight, full or a list
split: test               # test or validation
