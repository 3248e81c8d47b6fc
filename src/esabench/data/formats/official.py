"""The official harness's files: its preprocessed CSV, and its detectors' anomaly_scores.ts."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from esabench.console import progress
from esabench.data.formats.containers import refusing
from esabench.data.formats.spreadsheet import to_csv
from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.files import atomic

LABEL_PREFIX = "is_anomaly_"
_ROWS_AT_ONCE = 1 << 16


def write_preprocessed(path: Path, data: Telemetry, codes: Callable[[str], np.ndarray] | None) -> None:
    """Write telemetry as the official preprocessed CSV.

    Its columns are `timestamp`, the channels and the telecommands, each sorted as text, and then their label codes.
    Without `codes`, every code is 0.
    """
    names = sorted(set(data.columns) - set(data.telecommands)) + sorted(data.telecommands)
    columns = [data.column(name) for name in names]
    columns += [codes(name) if codes else np.zeros(len(data), np.uint8) for name in names]
    header = ["timestamp", *names, *(LABEL_PREFIX + name for name in names)]
    unit = pa.timestamp("ns" if data.grid.period % 10**9 else "s")
    with atomic(path) as temporary, temporary.open("wb") as file, progress(f"Writing {path.name}", len(data)) as task:
        file.write(to_csv(pd.DataFrame(columns=header)).encode())
        for first in range(0, len(data), _ROWS_AT_ONCE):
            rows = slice(first, min(first + _ROWS_AT_ONCE, len(data)))
            times = pa.array(data.grid.part(rows).times(), pa.timestamp("ns")).cast(unit)
            table = pa.table([times, *(column[rows] for column in columns)], names=header)
            pa.csv.write_csv(table, file, pa.csv.WriteOptions(include_header=False))
            task.advance(len(table))


def read_scores(path: Path, rows: int, targets: int, name: str) -> np.ndarray:
    """Return the scores in an anomaly_scores.ts: a vector, or rows x targets.

    The file is read in pieces: for Mission1's full set the text takes 10 GB.
    """
    scores, found = np.empty((0, 0)), 0
    with (
        refusing(f"{name} must hold only numbers and commas, with no header", "correct it", ValueError),
        pd.read_csv(path, header=None, dtype=np.float64, chunksize=_ROWS_AT_ONCE) as pieces,
    ):
        for piece in pieces:
            if not found:
                require(
                    piece.shape[1] in (1, targets),
                    f"{name} has {piece.shape[1]} columns; it needs 1, or one for each of the {targets} targets "
                    "in the order of channels.csv. Check channels=.",
                )
                scores = np.empty((rows, piece.shape[1]), np.float64 if piece.shape[1] == 1 else np.float32)
            scores[found : found + len(piece)] = piece.to_numpy()[: max(rows - found, 0)]
            found += len(piece)
    require(found == rows, f"{name} has {found:,} rows, but the test set has {rows:,}; check the mission and period.")
    return scores[:, 0] if scores.shape[1] == 1 else scores
