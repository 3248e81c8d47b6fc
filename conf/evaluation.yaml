score_channels: null      # the targets to score: lightweight or a list; null: all
events: all               # all, anomalies, or columns of anomaly_types.csv: {Locality: Local}
beta: 0.5                 # of the five aspects' F scores
edge_events: null         # a label row across an end of the span: drop or clip; null: drop on the paper's data, else clip
silence_always_on: false  # true: drop a channel flagged on every row, as the official harness does

metrics:
  theta: 0.5              # TaPR: the portion above which a range counts as detected
  delta: 0                # TaPR: ambiguous samples after a true range
  alpha: 0.5              # TaPR: the weight of detection against portion
  theta_p: 0.5            # eTaPR: the least portion of an alarm range
  theta_r: 0.1            # eTaPR: the least portion of a true range
  vus_window: 100         # VUS: the widest margin, in rows
  oracle_tapr: false      # true: also the best TaPR F1 of 1,000 thresholds
  own: {}                 # your own metrics; metric=[a,b] puts metric/a.yaml and metric/b.yaml of --config-dir here

bootstrap:
  blocks: 50              # of time
  resamples: 2000         # of those blocks
  level: 0.95             # of the intervals
  seed: 0                 # of the resamples
