# Example: sudden changes.
model: {_target_: jumps.Jumps, lag: 1}
threshold: {_target_: esabench.thresholds.Fixed, level: 6}
