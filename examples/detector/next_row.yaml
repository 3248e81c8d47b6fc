# Example: a small forecasting network.
model: {_target_: next_row.NextRow, window: 16, units: 64, max_epochs: 10, max_steps: 300}
threshold: {_target_: esabench.thresholds.Fixed, level: 2}
