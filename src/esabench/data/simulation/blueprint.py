"""The plan of a simulated mission, from which each channel is generated on its own."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class ChannelPlan:
    name: str
    kind: str
    """continuous, monotonic, binary, categorical or constant."""
    group: int
    """Channels of a group follow one driver."""
    samples: int
    glitches: float = 0.0
    """The share of samples that are nominal outliers."""
    heated: bool = False
    """Whether the heater's telecommands move it."""
    noise: float = 0.12
    """Its own noise, in standard deviations of the driver."""
    most_lag: float = 0.5
    """How far it may lag behind the driver's orbit, in radians."""


@dataclass(frozen=True)
class Effect:
    """What an event does to one channel from `start` to `end`, both included."""

    start: int
    end: int
    shape: str
    size: float
    """In the channel's nominal standard deviations."""


@dataclass(frozen=True, eq=False)
class Blueprint:
    seed: int
    start: int
    end: int
    channels: list[ChannelPlan]
    tables: dict[str, bytes]
    """The content of its CSV files."""
    executions: dict[str, np.ndarray]
    effects: dict[str, list[Effect]]
    heater: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    """When the heater was switched: on, off, on, ..."""
    outages: list[tuple[int, int]] = field(default_factory=list)
    """Unlabelled spans without samples."""
