defaults:
  - paths
  - _self_
  - mission: demo         # demo, mission1, mission2, mission3 or custom

mission:
  name: ???
  path: null              # a folder or zip to use in place
  archive: null           # its name on Zenodo
  version: 2              # of ESA-AD: 2 or 1
  period: null            # of the grid, such as 30s
  start: null             # of the grid; null: the first sample
  end: null               # null: the last sample
  test_start: null
  validation_start: null  # null: the phase's
  monotonic: []           # channels to difference
  causal: false           # true: backward differences, and no short events put back
  telecommands: 3         # the lowest priority to include, or a list
  trust_pickles: false    # true: load pickles without the allow-list
  lightweight: null       # the channels of the lightweight set
  phases: {}              # name: [validation starts, training ends]
  presets: {}             # settings that depend on the mission

phase: ${oc.select:mission.presets.phase,null}
channels: ${oc.select:mission.presets.channels,full}  # lightweight, full or a list
split: test               # test or validation
