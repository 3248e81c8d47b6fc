# A program that speaks TimeEval's protocol; set detector.model.command.
model:
  _target_: esabench.detectors.timeeval.TimeEval
  command: []  # such as [python, algorithm.py]
  parameters: {}  # its customParameters
  time_limit: 12h  # for each call
  trains: true  # false: it has no training step
threshold:
  _target_: esabench.thresholds.Fixed
  level: 0.5  # the official algorithms put out 0 and 1
