defaults:
  - series
  - _self_
  - experiment: null      # a preset; see `esabench list experiments`

missions: [demo]          # a list
phases: null              # a list, or all; null: each mission's longest
channel_sets: null        # a list; null: each mission's default
detectors: null           # a list, which may hold classical, networks, paper or modern; null: paper, or classical on your own data
chance: true              # add the chance baselines: true, false or a list
full_knn: true            # false: leave KNN out on full channel sets, unless it is named
seeds: null               # a list; null: each detector's own
overrides: {}             # overrides.hbos.model.n_bins=20 reaches one detector
settings: {}              # keys of run for every job; on the command line, give them as they are
rank_by: null             # the metric that orders and tests entries, such as vus_pr; null: the five aspects
figures: null             # false: write no PDF or SVG; null: true, unless ESABENCH_FIGURES=false is set
close_ups: 3              # how many of each ranking's close-ups get files: a number, all, or a list of events
dry_run: false            # true: list the jobs, what is cached and the disk needed, and run nothing
