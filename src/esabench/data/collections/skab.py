"""The Skoltech Anomaly Benchmark (waico/SKAB)."""

import re

import pandas as pd

from esabench.data.collections.series import Files, Series, events_in

_TRAINING_ROWS = 400
_EXPERIMENT = re.compile(r"(?:.*/)?((?:valve1|valve2|other)/\d+)\.csv")


class Skab:
    """Each experiment trains on its own first 400 rows, as in SKAB's notebooks. The anomaly-free file is not used."""

    def names(self, files: Files) -> list[str]:
        matches = [_EXPERIMENT.fullmatch(name) for name in files.names]
        return [match[1] for match in matches if match]

    def read(self, files: Files, name: str) -> Series:
        table = files.csv(files.find(f"{name}.csv"), ["datetime", "anomaly"], sep=";")
        values = table.drop(columns=["datetime", "anomaly", "changepoint"], errors="ignore")
        times = pd.to_datetime(table["datetime"], format="ISO8601")
        return Series(values.set_index(times), _TRAINING_ROWS, events_in(table["anomaly"]), group=name.split("/")[0])
