defaults:
  - paths
  - _self_

out: null                 # the page, a .html file; null: report.html in paths.results
missions: null            # these five keep only some runs: a name or a list, as the rankings show them
phases: null
channel_sets: null
detectors: null
splits: null
tie_decimals: 3           # rankings judge ties at this many decimals
