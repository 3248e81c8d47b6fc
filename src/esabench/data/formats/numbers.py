"""Numbers written as text, with either decimal mark and with thousands separators."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

POINT, COMMA = "point", "comma"
LIKELY_COMMA = "likely comma"  # Each comma in the file could also stand between thousands.
NUMBER = r"^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)$"
POINT_THOUSANDS = r"^[-+]?[1-9]\d{0,2}(?:\.\d{3})+$"
COMMA_THOUSANDS = r"^[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$"

_NO_NUMBER = ["", "nan", "na", "n/a", "#n/a", "null", "none"]
_GAP = "[ '\u00a0\u202f\u2019]"  # What stands between thousands, besides commas and points.
_DECIMAL_COMMA = rf"^[-+]?(?:[\d.]|{_GAP})*,\d+(?:[eE][-+]?\d+)?$"
_DECIMAL_POINT = r"^[-+]?[\d,]*\.\d+$"


def matching(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Return a mask of the cells in which a regular expression is found."""
    return np.asarray(pc.match_substring_regex(text, pattern), bool)


def decimal_mark(columns: Sequence[pa.ChunkedArray]) -> str:
    """Return a file's decimal mark. Cells like 1,250 make a comma only likely, and only if no cell is like 1.5."""
    has_commas = False
    for cells in columns:
        text = pc.utf8_trim_whitespace(cells.filter(pc.match_substring(cells, ",")))
        commas = matching(text, _DECIMAL_COMMA)
        if (commas & ~matching(text, COMMA_THOUSANDS)).any():
            return COMMA
        has_commas |= bool(commas.any())
    if not has_commas or any(matching(pc.utf8_trim_whitespace(cells), _DECIMAL_POINT).any() for cells in columns):
        return POINT
    return LIKELY_COMMA


def parse_numbers(text: pa.ChunkedArray, mark: str, is_stated: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return float64 values, with NaN where a cell is empty or text, and a mask of the cells that are text.

    Unless the user has stated the decimal `mark`, commas stand between thousands only in a column where one of them
    comes before a decimal point.
    """
    if mark != POINT:
        text = _without(text, matching(text, POINT_THOUSANDS), r"\.")
        text = _without(text, matching(text, r"^[-+]?\d+(?:\.\d{3})+,"), r"\.")
        text = pc.replace_substring(text, ",", ".")
    try:
        return _floats(text, pc.not_equal(text, "")), np.zeros(len(text), bool)
    except pa.ArrowInvalid:
        text = pc.utf8_lower(text)
    text = pc.replace_substring_regex(pc.replace_substring_regex(text, "^true$", "1"), "^false$", "0")
    grouped = matching(text, rf"^[-+]?\d{{1,3}}(?:{_GAP}\d{{3}})+(?:\.\d+)?$")
    commas = matching(text, COMMA_THOUSANDS)
    if is_stated or (commas & matching(text, r"\.")).any():
        grouped = grouped | commas
    text = _without(text, grouped, f",|{_GAP}")
    is_number = matching(text, NUMBER)
    is_absent = np.asarray(pc.is_in(text, pa.array(_NO_NUMBER, text.type)), bool)
    return _floats(text, is_number), ~is_number & ~is_absent


def _without(text: pa.ChunkedArray, cells: np.ndarray, separator: str) -> pa.ChunkedArray:
    """Return the text with a separator taken out of the cells in a mask."""
    if not cells.any():
        return text
    return pc.if_else(cells, pc.replace_substring_regex(text, separator, ""), text)


def _floats(text: pa.ChunkedArray, is_number: np.ndarray | pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.if_else(is_number, text, "nan").cast(pa.float64()))
