"""What a report draws."""

from esabench.report.figures.series import MOST_DETECTORS, close_ups, overview

__all__ = ["MOST_DETECTORS", "close_ups", "overview"]
