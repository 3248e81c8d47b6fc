# Telemanom's rule, for a model that gives each channel's error in its raw units.
_target_: esabench.thresholds.Dynamic
min_error: 0.0  # smaller errors raise no alarm
warm_up: 250  # the first rows, whose errors are ignored
