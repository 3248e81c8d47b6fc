"""The datasets that one command has opened, so that its jobs read each one's tables and grid once."""

import json

from esabench.config.composing import Config
from esabench.dataset.dataset import Dataset
from esabench.dataset.missions import Missions

# Keys that only a detector, or the evaluation of its alarms, reads.
_NOT_OF_THE_DATA = (
    "detector",
    "post",
    "seed",
    "device",
    "timeout",
    "max_epochs",
    "max_steps",
    "metrics",
    "bootstrap",
    "keep_model",
)


class Datasets:
    """With `only_latest`, it keeps one dataset at a time, as a worker must that goes through many."""

    def __init__(self, only_latest: bool = False) -> None:
        self._only_latest, self._missions = only_latest, Missions()
        self._opened: dict[str, Dataset] = {}

    def of(self, config: Config, forced_by: str | None) -> Dataset:
        key = json.dumps({name: value for name, value in config.items() if name not in _NOT_OF_THE_DATA}, default=str)
        if key not in self._opened:
            if self._only_latest:
                self._opened, self._missions = {}, Missions()
            self._opened[key] = Dataset(config, self._missions, forced_by)
        return self._opened[key]

    def drop_telemetry(self) -> None:
        """Give the next job new Telemetry, without the arrays that a detector has had assembled."""
        for dataset in self._opened.values():
            vars(dataset).pop("train", None)
            vars(dataset).pop("test", None)
