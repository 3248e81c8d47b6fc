defaults:
  - data
  - evaluation
  - _self_

alarms: null              # intervals, a value for each row, anomaly_scores.ts or a Kaggle submission
threshold: null           # for continuous scores: flag those above it
name: null                # store the result under this name, so that `esabench report` ranks it
out: null                 # a JSON file for the metrics
labels: null              # a folder of tables, to score without telemetry; needs start and end
start: null
end: null
period: null              # with labels, for anomaly_scores.ts: the time between its rows
