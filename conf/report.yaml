defaults:
  - paths
  - _self_

out: null                 # the page, a .html file; null: in a folder of its own under results/reports
overwrite: false          # true: out= may replace a file that esabench did not write
compare: null             # two labels, such as [hbos,pcc]: print how they differ, and write nothing
rank_by: null             # the metric that orders and tests entries, such as vus_pr; null: the five aspects
figures: null             # false: write no PDF or SVG; null: true, unless ESABENCH_FIGURES=false is set
close_ups: 3              # how many of each ranking's close-ups get files: a number, all, or a list of events
collections: null         # only these collections: a name or a list; esa-ad stands for its missions
missions: null            # only these missions: a name or a list, as the rankings show them
phases: null              # only these phases
channel_sets: null        # only these channel sets
detectors: null           # only these detectors
splits: null              # only test, or only validation
tie_decimals: 3           # rankings judge ties at this many decimals
