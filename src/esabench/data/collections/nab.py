"""The Numenta Anomaly Benchmark (numenta/NAB)."""

import json

import pandas as pd

from esabench.data.collections.series import Files, Series

_WINDOWS = "labels/combined_windows.json"
_PROBATION_SHARE, _LONGEST_PROBATION = 0.15, 750


class Nab:
    """An event is one of NAB's anomaly windows. The training part is its probationary period, which it never scores."""

    def _windows(self, files: Files) -> dict[str, list[list[str]]]:
        return dict(json.load(files.open(files.find(_WINDOWS))))

    def names(self, files: Files) -> list[str]:
        return files.present({name.removesuffix(".csv"): [f"data/{name}"] for name in self._windows(files)})

    def read(self, files: Files, name: str) -> Series:
        root = files.find(_WINDOWS).removesuffix(_WINDOWS)  # The repository's results/ has files of the same names.
        table = files.csv(files.find(f"{root}data/{name}.csv"), ["timestamp", "value"])
        times = pd.DatetimeIndex(pd.to_datetime(table["timestamp"], format="ISO8601"))
        events = []
        for start, end in self._windows(files)[f"{name}.csv"]:
            (inside,) = ((times >= pd.Timestamp(start)) & (times <= pd.Timestamp(end))).nonzero()
            if len(inside):
                events.append((int(inside[0]), int(inside[-1])))
        training_rows = min(int(_PROBATION_SHARE * len(table)), _LONGEST_PROBATION)
        return Series(table[["value"]].set_index(times), training_rows, events, group=name.partition("/")[0])
