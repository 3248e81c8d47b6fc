defaults:
  - series
  - _self_
  - search: null          # a search space; null: the file in search/ that is named like the detector

search: {}                # ++search.model.n_bins={low:5,high:99} or ++search.model.tol=[0.1,0.5] sets a range or choices
detectors: null           # a list, as in benchmark: each is tuned alike, and the winners are ranked; null: only detector
trials: 30                # for each detector; the first has its own settings
rank_by: null             # the metric to optimize, such as vus_pr, or -NAME if less is better; null: the five aspects
folds: 1                  # 3: validate on three successive stretches of the training rows; 1: on the validation split
prune: true               # stop a network's trial after 1, 3 or 9 epochs unless it is in the best third
search_seed: 0            # of the search itself
seeds: null               # a list: each trial is the mean over these seeds of the detector
held_out: 0.5             # of a collection: the share of its series that only the winner sees
figures: null             # false: draw no figure of the search, and write no PDF or SVG
