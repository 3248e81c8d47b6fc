# Telemanom-ESA: an LSTM's forecast error, with a dynamic threshold.
model:
  _target_: esabench.detectors.telemanom.Telemanom
  units: ${pick:${oc.select:mission.presets.lstm_units,null},${channels},80}
  window: 250
  horizon: 10
  dropout: 0.3
  mode: ${oc.select:mission.presets.lstm_mode,windowed}  # windowed or streaming
  batch_size: 70
  learning_rate: 0.001
  max_epochs: ${oc.select:mission.presets.max_epochs,1000}
  max_steps: ${oc.select:mission.presets.max_steps,1000}  # an epoch
  patience: 20
  min_delta: 0.0003
  keep_best: false
  cuda_graph: true
threshold:
  _target_: esabench.thresholds.Dynamic
  min_error: 0.0
  warm_up: 250
