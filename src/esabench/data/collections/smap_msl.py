"""NASA's SMAP and MSL streams (Hundman et al., KDD 2018; khundman/telemanom)."""

import json
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from esabench.console import note
from esabench.data.collections.series import Files, Series
from esabench.errors import listing

_LABELS = "labeled_anomalies.csv"


class SmapMsl:
    """Column 0 of an array is the target, and the others flag commands. The labels count rows of the test array."""

    def __init__(self, doubtful: bool = False) -> None:
        """With `doubtful`, a stream that is listed twice gets the events of both rows, and an unlisted one none."""
        self.doubtful = doubtful
        self._table: pd.DataFrame | None = None

    def _labels(self, files: Files) -> pd.DataFrame:
        if self._table is None:
            self._table = files.csv(files.find(_LABELS), ["chan_id", "spacecraft", "anomaly_sequences"])
        return self._table

    def names(self, files: Files) -> list[str]:
        listed = self._labels(files)["chan_id"]
        paths = [PurePosixPath(name) for name in files.names]
        unlisted = sorted({path.stem for path in paths if path.match("test/*.npy")} - set(listed))
        twice = sorted(set(listed[listed.duplicated()]))
        if self.doubtful:
            return _with_arrays(files, [*listed.unique(), *unlisted])
        reasons = [f"{name} is listed twice" for name in twice] + [f"{name} is not listed" for name in unlisted]
        if reasons:
            note(f"Left out: {listing(reasons)} in {_LABELS}. collection.reader.doubtful=true takes them in.")
        return _with_arrays(files, [name for name in listed if name not in twice])

    def read(self, files: Files, name: str) -> Series:
        train, test = (np.load(files.open(files.find(f"{part}/{name}.npy"))) for part in ("train", "test"))
        rows = np.concatenate([train, test]).astype(np.float32)
        # A command that is never sent tells a detector nothing.
        commands = {f"command_{column}": rows[:, column] for column in range(1, rows.shape[1]) if rows[:, column].any()}
        own = self._labels(files).query("chan_id == @name")
        ranges = [pair for text in own["anomaly_sequences"] for pair in json.loads(text)]
        events = [(len(train) + first, len(train) + last) for first, last in sorted(ranges)]
        group = own["spacecraft"].iloc[0] if len(own) else "unlisted"
        return Series(pd.DataFrame({"telemetry": rows[:, 0], **commands}), len(train), events, ["telemetry"], group)


def _with_arrays(files: Files, names: list[str]) -> list[str]:
    return files.present({name: [f"train/{name}.npy", f"test/{name}.npy"] for name in names})
