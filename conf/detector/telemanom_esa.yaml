# Telemanom-ESA: an LSTM's forecast error, with a dynamic threshold.
model:
  _target_: esabench.detectors.telemanom.Telemanom
  units: ${pick:${oc.select:mission.presets.lstm_units,null},${channels},80}  # the width of each layer
  window: 250  # the rows that it reads at once
  horizon: 10  # the rows forecast in training
  dropout: 0.3  # the share of each layer's outputs dropped in training
  mode: ${oc.select:mission.presets.lstm_mode,windowed}  # windowed or streaming
  batch_size: 70  # windows in a training step
  learning_rate: 0.001  # Adam's
  max_epochs: ${oc.select:mission.presets.max_epochs,1000}  # training ends here at the latest
  max_steps: ${oc.select:mission.presets.max_steps,1000}  # an epoch
  patience: 20  # epochs without a drop in validation loss before training stops
  min_delta: 0.0003  # the least drop in validation loss that counts
  keep_best: false  # keep the best epoch's weights, and not the last's
  cuda_graph: true  # on a GPU, replay the training step as a CUDA graph
threshold:
  _target_: esabench.thresholds.Dynamic
  min_error: 0.0  # smaller errors raise no alarm
  warm_up: 250  # the first rows, whose errors are ignored
