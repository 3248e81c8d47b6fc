# @package _global_
# The paper's Table 2: two missions, two channel sets, eleven detectors.
missions: [mission1, mission2]
channel_sets: [lightweight, full]
detectors: [paper]
full_knn: false
chance: false
settings:
  mission: {causal: false}
  edge_events: drop
  silence_always_on: true
