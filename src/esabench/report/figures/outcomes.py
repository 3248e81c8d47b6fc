"""What the figures read from an entry's run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyarrow.parquet import ParquetFile

from esabench.ranking.standings import Entry
from esabench.store.migrate import upgrade_view
from esabench.store.runs import StoredRun

TABLES = ("events", "views")
Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class EntryOutcome:
    """An entry's results with its first seed."""

    label: str
    run: StoredRun
    events: list[Row]
    views: list[Row]
    """As `Views.table` describes them. The first is of the whole test span."""

    @classmethod
    def of(cls, entry: Entry) -> "EntryOutcome":
        run = entry.runs[0]
        events, views = (_rows(run.folder / f"{name}.parquet") for name in TABLES)
        return cls(entry.label, run, events, [upgrade_view(view) for view in views])


def _rows(file: Path) -> list[Row]:
    """Return a table's rows as NumPy values. Through pandas this takes five times as long, for each of many runs."""
    with ParquetFile(file) as parquet:
        table = parquet.read(use_threads=False)
    return [dict(zip(table.column_names, row)) for row in zip(*(column.to_numpy() for column in table.columns))]
