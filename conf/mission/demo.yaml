# Simulated on first use: 60 days of 15 channels.
name: demo
period: 30s
test_start: 2020-01-31
monotonic: [channel_2]
lightweight: [channel_6, channel_7, channel_8, channel_9, channel_10, channel_11]
phases:
  10_days: [2020-01-09, 2020-01-11]
  20_days: [2020-01-17, 2020-01-21]
  30_days: [2020-01-25, 2020-01-31]
presets:
  phase: 30_days
  channels: lightweight
  detectors: paper
  vae_units: {10_days: 16}
  # A short budget and streaming, so that the networks take a minute on a CPU.
  max_epochs: 6
  max_steps: 75
  lstm_mode: streaming
