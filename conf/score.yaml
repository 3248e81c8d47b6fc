defaults:
  - data
  - evaluation
  - _self_

alarms: null              # a table of start, end and, optionally, channel
labels: null              # a folder of tables, to score without telemetry; needs start and end
start: null
end: null
out: null                 # a JSON file for the metrics
