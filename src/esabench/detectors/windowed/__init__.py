"""Classical detectors on the sliding windows of each target."""
