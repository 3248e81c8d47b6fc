"""Evaluating alarms that were made elsewhere."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from esabench.console import warn
from esabench.data.alarms import Alarms, names_channels
from esabench.data.archive import open_source
from esabench.data.catalog import Catalog, read_catalog
from esabench.data.tables import read_table
from esabench.data.times import iso
from esabench.errors import listing, require
from esabench.metrics.aspects import evaluate
from esabench.metrics.ratios import Metrics
from esabench.metrics.truth import Selection, Truth


def score_against_tables(
    alarms: pd.DataFrame | Path | str,
    labels: Path,
    start: int,
    end: int,
    channels: Sequence[str] | None,
    events: Selection,
    beta: float,
) -> Metrics:
    catalog = read_catalog(open_source(labels))
    scored = catalog.targets if channels is None else catalog.in_order(channels)
    require(scored, "There is no channel to score; name some, or mark targets in channels.csv.")
    truth = Truth(catalog, scored, start, end, events)
    return evaluate(truth, read_alarms(alarms, catalog, truth), beta).metrics


def read_alarms(source: pd.DataFrame | Path | str, catalog: Catalog, truth: Truth) -> Alarms:
    table = read_table(source, ("channel", "start", "end", "StartTime", "EndTime"), "The alarms table")
    named = isinstance(source, pd.DataFrame) or names_channels(Path(source).expanduser())
    alarms = Alarms.from_table(table, list(catalog.channels.index), named)
    if unscored := [name for name in alarms.by_channel if name is not None and name not in truth.channels]:
        warn(f"{table.name}: alarms on channels that are not scored are left out: {listing(unscored)}.")
    if outside := len(alarms) - len(alarms.within(truth.start, truth.end)):
        warn(f"{table.name}: {outside:,} alarms lie outside {iso(truth.start)} to {iso(truth.end)} and are left out.")
    return alarms
