"""A mission's tables: its channels, telecommands, events and label rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from esabench.console import warn
from esabench.data.formats.tables import Table, parse_table, plain
from esabench.data.mission.archive import Source
from esabench.errors import EsabenchError, require_known

ANOMALY, RARE_EVENT = "Anomaly", "Rare Event"
CODES = {ANOMALY: 1, RARE_EVENT: 2, "Communication Gap": 3, "Invalid Segment": 4}
TABLES = ("channels.csv", "telecommands.csv", "labels.csv", "anomaly_types.csv")

_YES_NO = {
    "YES": True,
    "NO": False,
    "TRUE": True,
    "FALSE": False,
    "Y": True,
    "N": False,
    "1": True,
    "0": False,
}


@dataclass(frozen=True, eq=False)
class Catalog:
    channels: pd.DataFrame
    """By name, in the file's order: `subsystem` (None if not given), `target`, `categorical`."""
    telecommands: dict[str, float]
    """Priority by name."""
    events: pd.DataFrame
    """By ID: `Category`, and the other columns of anomaly_types.csv."""
    labels: pd.DataFrame
    """In the file's order: `event`, `channel`, `start`, `end` (both included) and `code`."""
    has_categorical_column: bool = False

    @property
    def targets(self) -> list[str]:
        return list(self.channels.index[self.channels["target"]])

    def in_order(self, names: Iterable[str]) -> list[str]:
        """Return the channels in the order of channels.csv, on which seeded detectors depend."""
        wanted = [str(name) for name in names]
        for name in wanted:
            require_known("channel", name, self.channels.index)
        return [name for name in self.channels.index if name in wanted]

    def labels_on(self, channel: str) -> pd.DataFrame:
        return self.labels[self.labels["channel"] == channel]


def read_catalog(source: Source) -> Catalog:
    def table(name: str, *headers: str) -> Table | None:
        """Return the table of that name in any case, or None if the mission lacks it."""
        for member in source.sizes:
            if member.lower() == name:
                return parse_table(source.read(member), source.describe(member), headers)
        return None

    channel_table = table("channels.csv", "Channel", "Target")
    label_table = table("labels.csv", "ID", "Channel", "StartTime", "EndTime")
    if channel_table is None or label_table is None:
        raise EsabenchError(
            f"{source.path} needs channels.csv and labels.csv; with no events, labels.csv holds only "
            "its header: ID,Channel,StartTime,EndTime."
        )
    channels = _channels(channel_table)
    events = _events(table("anomaly_types.csv", "ID", "Category"), label_table)
    telecommands = _telecommands(table("telecommands.csv", "Telecommand", "Priority"), channels)
    labels = _labels(label_table, channels, events)
    return Catalog(channels, telecommands, events, labels, "Categorical" in channel_table)


def _unique(table: Table, column: str) -> list[str]:
    """Return a column of names, and refuse one that is repeated."""
    names = table.text(column)
    table.refuse(names.duplicated(), column, "is listed twice; keep one row.")
    return list(names)


def _channels(table: Table) -> pd.DataFrame:
    names = _unique(table, "Channel")
    if not names:
        raise EsabenchError(f"{table.name} lists no channel; add a row for each.")
    subsystems = list(table.text("Subsystem", optional=True)) if "Subsystem" in table else [""] * len(names)
    columns = {
        "subsystem": [name or None for name in subsystems],
        "target": table.choices("Target", _YES_NO),
        "categorical": table.choices("Categorical", _YES_NO) if "Categorical" in table else False,
    }
    return pd.DataFrame(columns, index=names)


def _telecommands(table: Table | None, channels: pd.DataFrame) -> dict[str, float]:
    if table is None:
        return {}
    names = _unique(table, "Telecommand")
    table.refuse(np.isin(names, channels.index), "Telecommand", "is also a channel's name; rename one.")
    priorities = table.numbers("Priority")
    table.refuse(np.isnan(priorities), "Priority", "is empty; give a priority from 0 to 3.")
    return dict(zip(names, priorities.tolist()))


def _events(table: Table | None, labels: Table) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame({"Category": ANOMALY}, index=labels.text("ID").unique())
    known = {plain(name): name for name in ("Class", "Subclass", "Dimensionality", "Locality", "Length")}
    columns = {
        known.get(plain(header), header): list(table.text(header, optional=True))
        for header in table.headers
        if plain(header) not in ("id", "category", "")
    }
    categories = table.choices("Category", {name: name for name in CODES})
    return pd.DataFrame({"Category": categories, **columns}, index=_unique(table, "ID"))


def _labels(table: Table, channels: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    rows = pd.DataFrame(
        {
            "event": table.names("ID", list(events.index), "anomaly_types.csv"),
            "channel": table.names("Channel", list(channels.index), "channels.csv"),
            "start": table.times("StartTime"),
            "end": table.times("EndTime"),
        }
    )
    rows["code"] = rows["event"].map(events["Category"].map(CODES)).astype(np.uint8)
    backwards = rows["end"] < rows["start"]
    is_scored = rows["code"].isin([CODES[ANOMALY], CODES[RARE_EVENT]])
    table.refuse(backwards & is_scored, "EndTime", "is before StartTime; correct or swap them.")
    if backwards.any():  # ESA-AD's Mission3 has 18 such rows.
        warn(
            f"{table.name}: {backwards.sum()} rows of gaps or invalid segments end before they start, "
            f"first row {backwards.idxmax()}; they are left out."
        )
    rows = rows[~backwards]
    repeated = rows.duplicated(keep="last")
    if repeated.any():
        warn(f"{table.name}: {repeated.sum()} rows are repeated, first row {repeated.idxmax()}; each counts once.")
    return rows[~repeated].reset_index(drop=True)
