"""Writing a series as a mission's folder, so that it is run like any other mission."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from esabench.data.collections.series import Series, StoredMission
from esabench.data.formats.names import plain
from esabench.data.formats.reading import Reading
from esabench.data.formats.times import iso
from esabench.data.mission.mission import Mission
from esabench.errors import require

# Rows that have no times get these. Figures turn them back into row numbers; see report/clock.py.
MADE_UP_TEST_START, MADE_UP_PERIOD = pd.Timestamp("2018-01-01").value, 60 * 10**9


@dataclass(frozen=True)
class SeriesSummary:
    """The settings that a job needs to run a series as a mission."""

    test_start: str
    group: str
    path: str | None = None
    """Where it is, if it was a mission already."""


def write_series(series: Series, name: str, folder: Path) -> SeriesSummary:
    rows = len(series.values)
    require(
        0 < series.training_rows < rows,
        f"The series '{name}' has {rows:,} rows, of which {series.training_rows:,} are for training; "
        "leave it out with collection.series=[...].",
    )
    if isinstance(series.values.index, pd.DatetimeIndex):
        times = series.values.index.as_unit("ns").asi8
    else:
        times = MADE_UP_TEST_START + (np.arange(rows) - series.training_rows) * MADE_UP_PERIOD
    channels = [_channel_name(column) for column in series.values.columns]
    targets = channels if series.targets is None else [_channel_name(target) for target in series.targets]
    require(set(targets) <= set(channels), f"The targets of the series '{name}' must be a list of its columns.")
    for first, last in series.events:
        require(
            first <= last and first < rows and last >= 0,
            f"The series '{name}' has {rows:,} rows, and an event from row {first} to {last}; check its reader.",
        )
    labels = [
        (f"id_{number}", target, iso(times[max(first, 0)]), iso(times[min(last, rows - 1)]))
        for number, (first, last) in enumerate(series.events, 1)
        for target in targets
    ]
    table = series.values.set_axis(channels, axis=1).reset_index(drop=True)
    table.insert(0, "timestamp", times.view("datetime64[ns]"))

    folder.mkdir()
    table.to_parquet(folder / "telemetry.parquet", index=False)
    catalog = pd.DataFrame({"Channel": channels, "Subsystem": "all", "Target": [name in targets for name in channels]})
    catalog.to_csv(folder / "channels.csv", index=False)
    pd.DataFrame(labels, columns=["ID", "Channel", "StartTime", "EndTime"]).to_csv(folder / "labels.csv", index=False)
    return SeriesSummary(iso(times[series.training_rows]), str(series.group))


def _channel_name(column: object) -> str:
    """Return a column's name as a channel. `timestamp` is changed, since a mission's table uses it for the times."""
    return f"{column} (column)" if plain(column) == "timestamp" else str(column)


def describe_mission(stored: StoredMission, name: str, reading: Reading) -> SeriesSummary:
    """Return the start of the test set, by the samples of the mission's first target."""
    mission = Mission(stored.path, reading=reading)
    require(mission.catalog.targets, f"{stored.path} has no target; set one's Target to YES in channels.csv.")
    times = mission.reader.channel(mission.catalog.targets[0]).times
    require(
        len(times) > 1, f"The series '{name}' has fewer than two samples; leave it out with collection.series=[...]."
    )
    return SeriesSummary(iso(times[int(stored.training_share * len(times))]), stored.group, path=str(stored.path))
