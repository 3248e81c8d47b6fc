"""Writing CSV that a spreadsheet shows as it is."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?[\d.]*( (s|min|h|days))?\*?")


def as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running a name like =1+1."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def to_csv(frame: pd.DataFrame) -> str:
    text = {name: cells.map(as_text) for name, cells in frame.items() if not pd.api.types.is_numeric_dtype(cells)}
    return str(frame.assign(**text).rename(columns=as_text).to_csv(index=False, lineterminator="\n"))
