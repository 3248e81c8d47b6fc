"""Which runs are current and comparable, and their order."""
