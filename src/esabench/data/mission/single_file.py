"""One table with times, channels and a label column, shown as a mission's files."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from esabench.console import note
from esabench.data.formats.containers import table_suffix
from esabench.data.formats.names import plain
from esabench.data.formats.reading import Reading
from esabench.data.formats.tables import parse_table
from esabench.data.formats.timed import UNNAMED, header_rule, holds_times, is_counter, is_time_header, with_times
from esabench.data.formats.units import quantities
from esabench.data.mission.label_columns import cut_at_gaps, is_named_as_labels, labelled_runs, repeats_labels
from esabench.data.mission.sheets import Cells, SampleTable
from esabench.data.mission.tags import describes_query
from esabench.errors import EsabenchError, listing, require
from esabench.files import checksum
from esabench.intervals import Intervals

NO_LABELS = "none"
LABEL_HEADERS = ("isanomaly", "anomaly", "anomalous", "isanomalous", "anomalylabel", "label", "labels", "groundtruth")
_LABEL_PREFIX = "is_anomaly_"


class SingleFile:
    """Every column of numbers is a target, and each run of labelled rows is one anomaly, up to a gap in the recording.

    A column `is_anomaly_NAME` labels the channel NAME alone, and so does a label in a table with a row for each sample.
    """

    def __init__(self, path: Path, reading: Reading) -> None:
        self.path, self._reading = path, reading
        self._stat = path.stat()
        self.ways: dict[str, object] = {}
        """What reading the channels and the labels has found beyond plain columns. It joins the fingerprint."""
        self.member = f"telemetry{table_suffix(path.name)}"
        self.sizes = {"channels.csv": 0, "labels.csv": 0, self.member: self._stat.st_size}

    def describe(self, member: str) -> str:
        return str(self.path) if member == self.member else f"{self.path}: {member}"

    def signature(self, member: str) -> object:
        """Return something that changes with the member's content."""
        return self._checksum

    def read(self, member: str) -> bytes:
        if member == "channels.csv":
            table = pd.DataFrame({"Channel": list(self._is_target), "Target": list(self._is_target.values())})
        elif member == "labels.csv":
            table = self._label_rows()
        else:
            return self.path.read_bytes()
        return str(table.to_csv(index=False)).encode()

    @cached_property
    def _checksum(self) -> list[int]:
        found = checksum(self.path)
        # What was parsed before is stored under this checksum.
        is_unchanged = self.path.stat().st_mtime_ns == self._stat.st_mtime_ns
        require(is_unchanged, f"{self.path} changed while the mission was in use; run the command again.")
        return found

    @cached_property
    def sheet(self) -> SampleTable:
        """The file, which is parsed once for its channels, its labels and its samples."""
        rule = header_rule(self._reading)
        return SampleTable(with_times(parse_table(self.read(self.member), str(self.path), rule, self._reading)))

    @cached_property
    def _label_header(self) -> str | None:
        """The column that labels every channel, or None if the file has only columns for single ones, or no labels."""
        table, named = self.sheet.timed.table, self._reading.label_column
        if named == NO_LABELS:
            return None
        if named:
            return str(table.cells(named).name).strip()
        found = [header for header in table.headers if plain(header) in LABEL_HEADERS]
        require(len(found) <= 1, f"{self.path} has the columns {listing(found)}; set mission.label_column to one.")
        if not found and not any(header.startswith(_LABEL_PREFIX) for header in table.headers):
            raise EsabenchError(
                f"{self.path} has no column is_anomaly, anomaly or label among {listing(table.headers)}; "
                f"set mission.label_column to the one that holds the labels, or to {NO_LABELS}."
            )
        return found[0] if found else None

    def _is_channel_column(self, header: str) -> bool:
        """Return False for a column of labels, of row numbers or of other times."""
        timed = self.sheet.timed
        if header == self._label_header or header.startswith(_LABEL_PREFIX):
            return False
        if plain(header) in (*LABEL_HEADERS, *UNNAMED):
            return False
        if describes_query(timed, header):
            self.ways["query"] = "left out"
            return False
        if is_time_header(header) and holds_times(timed.table, header):
            if not is_counter(timed, header):
                return False
            self.ways[f"counter {header}"] = True
        return True

    def _channel_names(self) -> list[str]:
        sheet, table = self.sheet, self.sheet.timed.table
        if sheet.naming_headers:
            self.ways["named by"] = sheet.naming_headers
        if sheet.is_long:
            return sheet.names
        columns = list(filter(self._is_channel_column, dict.fromkeys(map(sheet.column_of, sheet.names))))
        further = [header for header in columns if is_named_as_labels(table, header)]
        if further and len(further) < len(columns):
            note(
                f"{self.path}: left out, as further labels: {listing(further)}. "
                "If that is telemetry, make a mission whose channels.csv lists it."
            )
            self.ways["further labels"] = further
            columns = [header for header in columns if header not in further]
        return [name for name in sheet.names if sheet.column_of(name) in columns]

    @cached_property
    def channels_like_labels(self) -> list[str]:
        """The channels that mark the labelled events and nothing else. Each may be telemetry, or further labels."""
        sheet, table = self.sheet, self.sheet.timed.table
        if sheet.is_long or self._reading.label_column == NO_LABELS:
            return []
        is_labelled = np.zeros(len(table), bool)
        for header in table.headers:
            if header == self._label_header or (header.startswith(_LABEL_PREFIX) and self._label_header is None):
                is_labelled |= table.flags_or_other(header)[0]
        columns = {sheet.column_of(name) for name in self._is_target}
        alike = {column for column in columns if repeats_labels(table, column, is_labelled, sheet.timed.times)}
        return [name for name in self._is_target if sheet.column_of(name) in alike]

    def _cells(self, name: str) -> Cells:
        cells = self.sheet.cells_of(name)
        assert cells is not None
        return cells

    @cached_property
    def _is_target(self) -> dict[str, bool]:
        """By channel, whether it holds numbers. An empty column is no channel."""
        found = {}
        for name in self._channel_names():
            cells = self._cells(name)
            own = quantities(cells.table, str(cells.column))
            has_numbers = not np.isnan(own.values).all()
            if has_numbers or own.is_text.any():
                found[name] = has_numbers
            if own.units is not None:
                self.ways["units"] = "in cells"
        require(found, f"{self.path} has no samples; add a column for each channel.")
        return found

    def _label_rows(self) -> pd.DataFrame:
        """Return labels.csv. Rows that overlap in time are one event."""
        spans = self._spans_by_target()
        events = Intervals.union(spans.values())
        rows = []
        for name, own in spans.items():
            numbers = np.searchsorted(events.starts, own.starts, "right")
            rows += [(number, name, start, end - 1) for number, start, end in zip(numbers, own.starts, own.ends)]
        rows.sort(key=lambda row: row[0])
        named = [(f"id_{number}", name, pd.Timestamp(start), pd.Timestamp(end)) for number, name, start, end in rows]
        return pd.DataFrame(named, columns=["ID", "Channel", "StartTime", "EndTime"])

    def _spans_by_target(self) -> dict[str, Intervals]:
        sheet, header = self.sheet, self._label_header
        targets = [name for name, is_target in self._is_target.items() if is_target]
        if self._reading.label_column == NO_LABELS:
            return {}
        every_row = Cells(sheet.timed.table, sheet.timed.times, None)
        if header is None:
            table = sheet.timed.table
            own = {name: _LABEL_PREFIX + (name if sheet.is_long else sheet.column_of(name)) for name in targets}
            return {
                name: self._spans(self._cells(name) if sheet.naming_headers else every_row, column)
                for name, column in own.items()
                if column in table
            }
        if sheet.is_long or sheet.naming_headers:
            return {name: self._spans(self._cells(name), header) for name in targets}
        return dict.fromkeys(targets, self._spans(every_row, header))

    def _spans(self, cells: Cells, label_header: str) -> Intervals:
        runs = labelled_runs(cells.table, cells.times, label_header)
        spans = cut_at_gaps(runs, cells.times)
        if len(spans) > len(runs):
            self.ways["events"] = "cut at gaps"
        return spans
