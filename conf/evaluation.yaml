score_channels: null      # the targets to score: lightweight or a list; null: all
events: all               # all, anomalies, or columns of anomaly_types.csv: {Locality: Local}
beta: 0.5                 # of the five aspects' F scores
silence_always_on: false  # true: drop a channel flagged on every row, as the official harness does
