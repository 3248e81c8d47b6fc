"""From a mission to its training and test telemetry: the survey of its samples, the grid and the preparation."""
