"""A mission's tables: its channels, telecommands, events and label rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from esabench.console import warn
from esabench.data.formats.containers import table_suffix
from esabench.data.formats.names import plain
from esabench.data.formats.reading import AS_IT_COMES, Reading
from esabench.data.formats.tables import RawTable, parse_table
from esabench.data.mission.archive import Source
from esabench.errors import EsabenchError, listing, require, require_known

ANOMALY, RARE_EVENT = "Anomaly", "Rare Event"
CODES = {ANOMALY: 1, RARE_EVENT: 2, "Communication Gap": 3, "Invalid Segment": 4}
TABLES = ("channels.csv", "telecommands.csv", "labels.csv", "anomaly_types.csv")
_YES_NO = {"YES": True, "NO": False, "TRUE": True, "FALSE": False, "Y": True, "N": False, "1": True, "0": False}


@dataclass(frozen=True, eq=False)
class LabelArrays:
    """A catalog's `labels` without pandas, which is slow on a few rows. An event is a position in `events`."""

    event: np.ndarray
    start: np.ndarray
    end: np.ndarray
    code: np.ndarray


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
    has_categories_in_labels: bool = False
    """Whether labels.csv, with no anomaly_types.csv beside it, makes some event other than an anomaly."""

    @property
    def targets(self) -> list[str]:
        return list(self._targets)

    @cached_property
    def _targets(self) -> list[str]:
        return list(self.channels.index[self.channels["target"]])

    @cached_property
    def label_arrays(self) -> LabelArrays:
        starts, ends, codes = (self.labels[name].to_numpy(np.int64) for name in ("start", "end", "code"))
        return LabelArrays(self.events.index.get_indexer(self.labels["event"]), starts, ends, codes)

    def label_rows_on(self, channel: str) -> np.ndarray:
        """Return the positions of a channel's rows in `labels`."""
        return self._label_rows.get(channel, np.empty(0, np.intp))

    @cached_property
    def _label_rows(self) -> dict[str, np.ndarray]:
        numbers, names = self.labels["channel"].array.factorize()
        return {name: np.flatnonzero(numbers == number) for number, name in enumerate(names)}

    def in_order(self, names: Iterable[str]) -> list[str]:
        """Return the channels in the order of channels.csv, on which seeded detectors depend."""
        wanted = [str(name) for name in names]
        for name in wanted:
            require_known("channel", name, self.channels.index)
        return [name for name in self.channels.index if name in wanted]

    def labels_on(self, channel: str) -> pd.DataFrame:
        return self.labels.take(self.label_rows_on(channel))


def table_members(source: Source) -> dict[str, str]:
    """Return the file of each table that a mission has, by the table's name. The labels may be any kind of table."""
    members = {member.lower(): member for member in reversed(source.sizes) if member.lower() in TABLES}
    others = [member for member in source.sizes if member.lower() == f"labels{table_suffix(member)}"]
    if others and "labels.csv" not in members:
        require(len(others) == 1, f"{source.path} has {listing(others)}; keep one.")
        members["labels.csv"] = others[0]
    return members


def read_catalog(source: Source, reading: Reading = AS_IT_COMES) -> Catalog:
    members = table_members(source)

    def table(name: str, *headers: str) -> RawTable | None:
        """Return the table of that name, or None if the mission lacks it."""
        if name not in members:
            return None
        return parse_table(source.read(members[name]), source.describe(members[name]), headers, reading)

    channel_table = table("channels.csv", "Channel", "Target")
    label_table = table("labels.csv", "ID", "Channel", "StartTime", "EndTime")
    if channel_table is None or label_table is None:
        raise EsabenchError(
            f"{source.path} needs channels.csv and labels.csv; with no events, labels.csv holds only "
            "its header: ID,Channel,StartTime,EndTime."
        )
    channels = _channels(channel_table)
    names = channels.index.tolist()
    types_table = table("anomaly_types.csv", "ID", "Category")
    events = _events(types_table, label_table)
    categories = dict(zip(events.index.tolist(), events["Category"].tolist()))
    telecommands = _telecommands(table("telecommands.csv", "Telecommand", "Priority"), names)
    labels = _labels(label_table, names, categories)
    in_labels = types_table is None and any(category != ANOMALY for category in categories.values())
    return Catalog(channels, telecommands, events, labels, "Categorical" in channel_table, in_labels)


def _unique(table: RawTable, column: str) -> list[str]:
    """Return a column of names, and refuse one that is repeated."""
    names = table.strings(column)
    if len(set(names)) < len(names):
        table.refuse(table.text(column).duplicated(), column, "is listed twice; keep one row.")
    return names


def _channels(table: RawTable) -> pd.DataFrame:
    names = _unique(table, "Channel")
    require(names, f"{table.name} lists no channel; add a row for each.")
    subsystems = table.strings("Subsystem", optional=True) if "Subsystem" in table else [""] * len(names)
    columns = {
        "subsystem": [name or None for name in subsystems],
        "target": table.choices("Target", _YES_NO),
        "categorical": table.choices("Categorical", _YES_NO) if "Categorical" in table else False,
    }
    return pd.DataFrame(columns, index=names)


def _telecommands(table: RawTable | None, channels: list[str]) -> dict[str, float]:
    if table is None or not len(table):
        return {}
    names = _unique(table, "Telecommand")
    table.refuse(np.isin(names, channels), "Telecommand", "is also a channel's name; rename one.")
    priorities = table.numbers("Priority")
    table.refuse(np.isnan(priorities), "Priority", "is empty; give a priority from 0 to 3.")
    return dict(zip(names, priorities.tolist()))


def _events(table: RawTable | None, labels: RawTable) -> pd.DataFrame:
    if table is None:
        stated = _categories_in(labels, {})
        ids = list(dict.fromkeys(labels.strings("ID")))
        categories = pd.array([stated.get(event, ANOMALY) for event in ids], "str")
        return pd.DataFrame({"Category": categories}, index=pd.Index(ids, dtype="str"))
    known = {plain(name): name for name in ("Class", "Subclass", "Dimensionality", "Locality", "Length")}
    columns = {
        known.get(plain(header), header): table.strings(header, optional=True)
        for header in table.headers
        if plain(header) not in ("id", "category", "")
    }
    listed = table.choices("Category", {name: name for name in CODES})
    ids = _unique(table, "ID")
    _categories_in(labels, dict(zip(ids, listed)))
    return pd.DataFrame({"Category": listed, **columns}, index=ids)


def _categories_in(labels: RawTable, listed: dict[str, str]) -> dict[str, str]:
    """Return each event's category, from `listed` and from the label rows. Raise if the two disagree."""
    categories = dict(listed)
    if "Category" not in labels:
        return categories
    known = {plain(name): name for name in CODES}
    cells = [plain(cell) for cell in labels.strings("Category", optional=True)]
    if not known.keys() & cells:  # The column is a classification of the user's own.
        if any(cells) and not listed:
            warn(f"{labels.name}: no Category is one of {listing(CODES)}, so every event is an anomaly.")
        return categories
    for position, (event, cell) in enumerate(zip(labels.strings("ID"), cells)):
        if not cell:
            continue
        if cell not in known:
            raise labels.error(position, "Category", f"must be one of: {listing(CODES)}.")
        if categories.setdefault(event, known[cell]) != known[cell]:
            raise labels.error(position, "Category", f"differs from {event}'s '{categories[event]}'; give it one.")
    return categories


def _labels(table: RawTable, channels: list[str], categories: dict[str, str]) -> pd.DataFrame:
    events = table.names("ID", list(categories), "anomaly_types.csv")
    names = table.names("Channel", channels, "channels.csv")
    starts, ends = table.times("StartTime"), table.times("EndTime")
    codes = np.array([CODES[categories[event]] for event in events.tolist()], np.uint8)
    backwards = ends < starts
    table.refuse(backwards & (codes <= CODES[RARE_EVENT]), "EndTime", "is before StartTime; correct or swap them.")
    if backwards.any():  # ESA-AD's Mission3 has 18 such rows.
        warn(
            f"{table.name}: {backwards.sum()} rows of gaps or invalid segments end before they start, "
            f"first row {table.frame.index[backwards][0]}; they are left out."
        )
    rows = pd.DataFrame({"event": events.array, "channel": names.array, "start": starts, "end": ends, "code": codes})
    repeated = ~backwards & rows.duplicated(keep="last").to_numpy()
    if repeated.any():
        first = table.frame.index[repeated][0]
        warn(f"{table.name}: {repeated.sum()} rows are repeated, first row {first}; each counts once.")
    return rows[~(backwards | repeated)].reset_index(drop=True)
