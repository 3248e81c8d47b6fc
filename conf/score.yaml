defaults:
  - data
  - evaluation
  - _self_

alarms: null              # intervals, a value for each row, anomaly_scores.ts or a Kaggle submission
threshold: null           # for continuous scores: flag those above it
name: null                # store the result under this name, so that `esabench report` ranks it
label: null               # with name: the entry's name in tables, as in run
out: null                 # a JSON file for the metrics
overwrite: false          # true: out= may replace a file that esabench did not write
labels: null              # a folder of tables, to score without telemetry; needs start and end
start: null               # with labels: the span's first instant
end: null                 # with labels: its last
period: null              # with labels: the time between the grid's rows, for anomaly_scores.ts and for what the grid hides
