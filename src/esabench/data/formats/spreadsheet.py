"""Writing CSV in which a spreadsheet takes no cell for a formula."""

import re
from collections.abc import Sequence

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?[\d.]*( (s|min|h|days))?\*?")


def as_text(cell: object) -> object:
    """Return the cell, behind an apostrophe if a spreadsheet would otherwise run it, as it would the name =1+1."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def names_by_cell(names: Sequence[str]) -> dict[str, str]:
    """Return a map from cells to names, in which both a name and its `as_text` form lead to that name."""
    return {str(as_text(name)): name for name in names} | {name: name for name in names}


def to_csv(frame: pd.DataFrame) -> str:
    """Return the frame as CSV in which no cell or header is a formula."""
    text = {name: cells.map(as_text) for name, cells in frame.items() if not pd.api.types.is_numeric_dtype(cells)}
    return str(frame.assign(**text).rename(columns=as_text).to_csv(index=False, lineterminator="\n"))
