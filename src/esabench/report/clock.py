"""How a run's instants are shown: as times, or as row numbers if its series has no times of its own."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from esabench.data.collections.writer import MADE_UP_PERIOD, MADE_UP_TEST_START
from esabench.data.formats.times import instant
from esabench.store.runs import StoredRun

_WRITTEN_SERIES = re.compile(r"/series/[^/]+-[0-9a-f]{24}/mission$")  # Where the cache has what a reader returned.


@dataclass(frozen=True)
class Clock:
    in_rows: bool
    """Whether instants are shown as rows. The first row of the series' test set is row 0."""

    @classmethod
    def of(cls, run: StoredRun) -> "Clock":
        """Recognise made-up times by their start and their period. `part_of` cannot note them, as keys hold it."""
        if not run.record.part_of:
            return cls(False)
        mission, period = run.config["mission"], run.record.look_ahead.period_seconds
        return cls(
            bool(_WRITTEN_SERIES.search(Path(mission["path"]).as_posix()))
            and instant(mission["test_start"], "mission.test_start") == MADE_UP_TEST_START
            and (mission["period"] is not None or period in (0, MADE_UP_PERIOD / 1e9))  # 0 if it is not recorded.
        )

    def positions(self, instants: ArrayLike) -> np.ndarray:
        """Return the places on a figure's time axis: rows, or milliseconds since 1970. Numbers are nanoseconds."""
        nanoseconds = np.asarray(instants).astype("datetime64[ns]").astype(np.int64)
        return (nanoseconds - MADE_UP_TEST_START) / MADE_UP_PERIOD if self.in_rows else nanoseconds // 10**6

    def text(self, time: np.datetime64) -> str:
        return f"row {self.positions(time):,.0f}" if self.in_rows else f"{pd.Timestamp(time):%Y-%m-%d %H:%M}"

    def span_text(self, span: list[str]) -> str:
        """Return a run's `span` in words."""
        if not self.in_rows:
            return f"from {span[0]} to {span[1]} UTC".replace("T", " ", 2)
        first, last = (self.text(np.datetime64(end)) for end in span)
        return f"from {first} to {last}. The series has no times, and its rows count from the start of its test set"


def instant_of_row(row: float) -> int:
    """Return the made-up instant of a row of a series without times."""
    return MADE_UP_TEST_START + round(row * MADE_UP_PERIOD)
