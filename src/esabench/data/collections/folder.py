"""Any folder of missions or labelled files."""

import itertools
import re
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from esabench.console import note
from esabench.data.collections.series import Files, Series, StoredMission, events_in
from esabench.data.formats.containers import table_suffix
from esabench.data.formats.names import plain
from esabench.data.formats.tables import read_table
from esabench.data.formats.timed import TIME_HEADERS, UNNAMED, holds_times, is_time_header
from esabench.data.mission.single_file import LABEL_HEADERS
from esabench.errors import listing, require


class Folder:
    """A series is a folder that has a channels.csv, a zip of one, or a file with a label column.

    The folder that a series lies in, if it is not the top one, is its group.
    """

    def __init__(self, training_share: float = 0.5, has_times: bool | None = None) -> None:
        """`has_times` says whether the files have a column of times. None leaves that to their headers."""
        require(0 < training_share < 1, "collection.reader.training_share must lie between 0 and 1.")
        self.training_share, self.has_times = training_share, has_times

    def names(self, files: Files) -> list[str]:
        require(files.path.is_dir(), f"collection=folder reads a folder, and {files.path} is a zip; unpack it.")
        paths = [PurePosixPath(name) for name in files.names]
        missions = {path.parent for path in paths if path.name.lower() == "channels.csv"}
        require(
            PurePosixPath() not in missions,
            f"{files.path} is one mission; give it as mission.path, or the folder above it as collection.path.",
        )
        loose = [str(path) for path in paths if missions.isdisjoint(path.parents)]
        candidates = [name for name in loose if table_suffix(name) or name.endswith(".zip")]
        others = [] if self.has_times else [name for name in candidates if _is_another_table(files, name)]
        if others:
            note(f"Left out, as having neither times nor labels: {listing(others, 4)}.")
        return sorted({*map(str, missions), *candidates} - set(others))

    def read(self, files: Files, name: str) -> Series | StoredMission:
        path, group = files.path / name, name.rpartition("/")[0]
        stored = StoredMission(path, self.training_share, group)
        if self.has_times or path.is_dir() or path.suffix == ".zip":
            return stored
        if self.has_times is None and _is_text(path) and any(map(_names_times, _first_cells(path))):
            return stored
        table = read_table(path, [*_label_headers(files), *TIME_HEADERS])
        clocks = [each for each in table.headers if _names_times(each) or plain(each) in UNNAMED]
        if self.has_times is None and any(holds_times(table, each) for each in clocks):
            return stored

        labels = [each for each in table.headers if plain(each) in _label_headers(files)]
        require(len(labels) == 1, f"{path} has no times, and needs one label column; set mission.label_column.")
        flags, is_other = table.flags_or_other(labels[0])
        table.refuse(is_other, labels[0], "is not a label; write 1 or 0.")
        columns: dict[str, np.ndarray | list[str]] = {}
        targets = []
        for header in table.headers:
            if header in labels + clocks:
                continue
            numbers, is_text = table.numbers_or_text(header)
            if is_text.any() and np.isnan(numbers).all():  # States, which are an input and no target.
                columns[header] = table.strings(header, optional=True)
            else:
                columns[header] = table.numbers(header)
                targets.append(header)
        training_rows = int(self.training_share * len(table))
        return Series(pd.DataFrame(columns), training_rows, events_in(pd.Series(flags)), targets, group)


def _label_headers(files: Files) -> list[str]:
    return [plain(files.reading.label_column)] if files.reading.label_column else list(LABEL_HEADERS)


def _is_text(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def _names_times(header: str) -> bool:
    return plain(header) in TIME_HEADERS or is_time_header(header)


def _first_cells(path: Path) -> list[str]:
    """Return the cells of a text file's first lines, among which its header is."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return [cell.strip('" ') for cell in re.split(r"[,;\t|\n]", "".join(itertools.islice(file, 30)))]


def _is_another_table(files: Files, name: str) -> bool:
    """Return whether a file is a table about the series, such as a list of them."""
    path, labels = files.path / name, _label_headers(files)
    return _is_text(path) and not any(_names_times(cell) or plain(cell) in labels for cell in _first_cells(path))
