defaults:
  - series
  - _self_
  - search: null          # a search space; null: the file in search/ that is named like the detector

search: {}                # ++search.model.n_bins={low:5,high:99} or ++search.model.tol=[0.1,0.5] sets a range or choices
trials: 30                # in all; the first has the detector's own settings
search_seed: 0            # of the search itself
seeds: null               # a list: each trial is the mean over these seeds of the detector
held_out: 0.5             # of a collection: the share of its series that only the winner sees
