"""How a run's telemetry was prepared, so that new telemetry can be prepared alike."""

from dataclasses import dataclass

import numpy as np

from esabench.data.counters import Counter
from esabench.dataset.dataset import Dataset

_ROWS_CHECKED_FOR_STATES = 1000


@dataclass(frozen=True)
class Preparation:
    channels: list[str]
    targets: list[str]
    telecommands: list[str]
    period: int
    monotonic: list[str]
    causal: bool
    offsets: dict[str, float]
    states: dict[str, list[str]]
    """For each channel of text, its states in the order of their numbers."""
    counters: dict[str, Counter]

    @classmethod
    def of(cls, dataset: Dataset) -> "Preparation":
        states = {}
        for name in dataset.channels:
            first_rows = dataset.train.column(name)[:_ROWS_CHECKED_FOR_STATES]
            if (first_rows == np.rint(first_rows)).all():  # This spares reading most channels again.
                states[name] = list(dataset.mission.reader.channel(name).states)
        settings = dataset.resampling
        return cls(
            dataset.channels,
            dataset.targets,
            dataset.telecommands,
            settings.period,
            list(settings.monotonic),
            settings.causal,
            dataset.corrections.offsets,
            {name: own for name, own in states.items() if own},
            dataset.corrections.counters,
        )
