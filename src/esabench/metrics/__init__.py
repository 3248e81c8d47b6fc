"""Metrics: pure functions of labels and alarms or scores. An undefined value is None, never 0."""
