"""A mission on disk: its archive, its tables and its samples."""

from esabench.data.mission.mission import SIMULATION_MARKER, Mission

__all__ = ["SIMULATION_MARKER", "Mission"]
