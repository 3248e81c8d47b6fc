"""The files of Kaggle's esa-adb-challenge: its Parquet tables as a mission, and its submissions."""

import io
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from esabench.data.formats.containers import refusing
from esabench.data.formats.times import iso
from esabench.errors import require
from esabench.files import atomic, checksum
from esabench.intervals import Intervals

TRAIN = "train.parquet"
START, PERIOD = pd.Timestamp("2000-01-01").value, 30 * 10**9
LAST_ID = 200_000_000
_TARGETS = {f"channel_{n}" for n in (*range(12, 53), *range(57, 67), *range(70, 77))}


class KaggleFolder:
    """Shows train.parquet and test.parquet as a custom mission's files, each made when it is read.

    `is_anomaly` names no channel and no category, so each run of it is one anomaly on every target.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = [file for file in (path / TRAIN, path / "test.parquet") if file.is_file()]
        names = [name for name in self._open(self._files[0]).schema_arrow.names if not name.startswith("__")]
        self._telecommands = [name for name in names if name.startswith("telecommand_")]
        channels = [name for name in names if name not in ("id", "is_anomaly", *self._telecommands)]
        self._channels = sorted(channels, key=lambda name: (len(name), name))  # channel_9 before channel_10
        members = ["channels.csv", "telecommands.csv", "labels.csv"]
        members += [f"channels/{name}.parquet" for name in channels]
        members += [f"telecommands/{name}.parquet" for name in self._telecommands]
        self.sizes = dict.fromkeys(members, 0)

    def describe(self, member: str) -> str:
        """Return how messages name a member."""
        return f"{self.path / TRAIN}: {member}"

    def signature(self, member: str) -> object:
        """Return something that changes with the member's content."""
        return self._checksums

    def read(self, member: str) -> bytes:
        if member.endswith(".csv"):
            return str(self._table(member).to_csv(index=False)).encode()
        name = member.partition("/")[2].removesuffix(".parquet")
        parts = [self._columns(file, name) for file in self._files]
        times = np.concatenate([own_times for own_times, _ in parts])
        values = np.concatenate([own_values for _, own_values in parts])
        content = io.BytesIO()
        pq.write_table(pa.table({"timestamp": times, name: values}), content, compression="none", use_dictionary=False)
        return content.getvalue()

    @cached_property
    def _checksums(self) -> list[list[int]]:
        return [checksum(file) for file in self._files]

    def _table(self, member: str) -> pd.DataFrame:
        """Return channels.csv, telecommands.csv or labels.csv."""
        targets = [name for name in self._channels if name in _TARGETS] or self._channels
        if member == "channels.csv":
            return pd.DataFrame({"Channel": self._channels, "Target": [name in targets for name in self._channels]})
        if member == "telecommands.csv":
            return pd.DataFrame({"Telecommand": self._telecommands, "Priority": 3})
        times, labels = self._columns(self._files[0], "is_anomaly")
        order = np.argsort(times, kind="stable")
        runs = Intervals.from_flags(labels[order] == 1)
        spans = zip(times[order[runs.starts]], times[order[runs.ends - 1]])
        rows = [(f"id_{number}", name, *span) for number, span in enumerate(spans, 1) for name in targets]
        return pd.DataFrame(rows, columns=["ID", "Channel", "StartTime", "EndTime"])

    def _columns(self, file: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows' times, and one column."""
        parquet = self._open(file)
        for column in ("id", name):
            require(column in parquet.schema_arrow.names, f"{file} has no column '{column}'; use Kaggle's own file.")
        with refusing(f"{file} cannot be read", "download it again", pa.ArrowException, OSError):
            table = parquet.read(["id", name])
            ids = table["id"].cast(pa.int64()).to_numpy()
        require(((ids >= 0) & (ids <= LAST_ID)).all(), f"{file} has an id that is no row's; use Kaggle's own file.")
        return (START + PERIOD * ids).view("datetime64[ns]"), table[name].to_numpy()

    @staticmethod
    def _open(file: Path) -> pq.ParquetFile:
        with refusing(f"{file} is not readable Parquet", "download it again", pa.ArrowException, OSError):
            return pq.ParquetFile(file)


def write_submission(path: Path, start: int, period: int, flags: np.ndarray) -> None:
    require(
        period == PERIOD and start >= START,
        f"Kaggle's ids count rows of 30 s from 2000-01-01, and this run has {period / 1e9:g} s from {iso(start)}; "
        "run with mission=kaggle.",
    )
    ids = (start - START) // PERIOD + np.arange(len(flags))
    table = pd.DataFrame({"id": ids, "is_anomaly": flags.astype(np.uint8)})
    with atomic(path) as temporary:
        if path.suffix == ".parquet":
            table.to_parquet(temporary, index=False)
        else:
            table.to_csv(temporary, index=False)
