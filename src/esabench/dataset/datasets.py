"""The datasets that one command has opened, so that its jobs read each one's tables and grid once."""

import json

from esabench.config.composing import Config
from esabench.dataset.dataset import Dataset
from esabench.dataset.missions import Missions

_DETECTOR_KEYS = ("detector", "post", "seed", "device", "timeout", "max_epochs", "max_steps", "keep_model")
_NON_DATA_KEYS = (*_DETECTOR_KEYS, "refit_every", "refit_on", "metrics", "bootstrap")


class Datasets:
    """Opens each dataset once. With `only_latest`, it keeps just the last one, which bounds a worker's memory."""

    def __init__(self, only_latest: bool = False) -> None:
        self._only_latest, self._missions = only_latest, Missions()
        self._opened: dict[str, Dataset] = {}

    def of(self, config: Config, forced_by: str | None) -> Dataset:
        key = json.dumps({name: value for name, value in config.items() if name not in _NON_DATA_KEYS}, default=str)
        if key not in self._opened:
            if self._only_latest:
                self._opened, self._missions = {}, Missions()
            self._opened[key] = Dataset(config, self._missions, forced_by)
        return self._opened[key]

    def drop_telemetry(self) -> None:
        """Forget each dataset's Telemetry, to free the arrays that the last detector had it assemble."""
        for dataset in self._opened.values():
            vars(dataset).pop("train", None)
            vars(dataset).pop("test", None)
