"""Numbers with a unit in each cell, such as `4.1 V`, as dashboards export them."""

from dataclasses import dataclass

import numpy as np

from esabench.data.formats.tables import RawTable

_QUANTITY = (
    r"^(?P<number>[-+]?[.,]?\d(?:[\d.,' \u00a0\u202f]*\d)?(?:[eE][-+]?\d+)?)\s*"
    r"(?P<unit>(?:[^\W\d_]|[%°‰℃℉])(?:[^\W\d_]|[%°/·*^() ²³])*(?:(?<=[/^]\w)\d|(?<=\^)\d)?)$"
)


@dataclass(frozen=True, eq=False)
class Quantities:
    values: np.ndarray
    """NaN where a cell is empty or text."""
    is_text: np.ndarray
    units: np.ndarray | None = None
    """Each cell's unit, with '' for none; None if no cell has one."""


def quantities(table: RawTable, column: str) -> Quantities:
    """Return a column's numbers, each of which may be followed by a unit."""
    values, is_text = table.numbers_or_text(column)
    if not is_text.any():
        return Quantities(values, is_text)
    text = table.text(column, optional=True)
    may_have_unit = is_text & text.str.match(r"[-+]?[.,]?\d") & ~text.str.match("0[xX]")
    # Either no cell may have a unit, or all are like 2A or 3D, which are states more often than not.
    if text[may_have_unit].str.fullmatch(r"\d[A-F]").all():
        return Quantities(values, is_text)
    parts = text.where(may_have_unit, "").str.extract(_QUANTITY)
    values, is_text = table.with_column(column, parts["number"].fillna(text)).numbers_or_text(column)
    units = parts["unit"].where(~is_text).fillna("").to_numpy(object)
    return Quantities(values, is_text, units if units.any() else None)
