"""Reading and scoring the alarms that another tool produced."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path

import numpy as np

from esabench.console import warn
from esabench.data.alarms import Alarms
from esabench.data.formats.outputs import Expected, Source, read_output
from esabench.data.formats.reading import AS_IT_COMES, Reading
from esabench.data.formats.times import iso
from esabench.data.mission.archive import open_source
from esabench.data.mission.catalog import read_catalog
from esabench.data.mission.mission import SIMULATION_MARKER
from esabench.dataset.official_rules import are_papers_tables, default_edge_rule
from esabench.errors import listing, require
from esabench.metrics.aspects import evaluate
from esabench.metrics.between_rows import grid_effects
from esabench.metrics.ratios import Metrics
from esabench.metrics.truth import Selection, Truth


def score_against_tables(
    alarms: Source,
    labels: Path,
    start: int,
    end: int,
    channels: Sequence[str] | None,
    events: Selection,
    beta: float,
    period: int | None = None,
    threshold: float | None = None,
    edge_events: str | None = None,
    reading: Reading = AS_IT_COMES,
) -> Metrics:
    """Return the five aspects of alarms from another tool. `labels` holds a mission's tables; no telemetry is read."""
    require(period is None or period > 0, "period must be longer than 0; write it like 30s.")
    source = open_source(labels, reading)
    catalog = read_catalog(source, reading)
    scored = catalog.targets if channels is None else catalog.in_order(channels)
    require(scored, "There is no channel to score; name some, or mark targets in channels.csv.")
    is_official = SIMULATION_MARKER in source.sizes or are_papers_tables(catalog)
    truth = Truth(catalog, scored, start, end, events, edge_events or default_edge_rule(is_official))
    warn_of_rows_left_out(truth)
    expected = Expected(list(catalog.channels.index), scored, start, end, period)
    result = evaluate(truth, read_alarms(alarms, expected, scored, threshold)[0], beta)
    if period is None:
        return result.metrics
    return result.metrics | grid_effects(truth, result.alarms.union, result.outcome, period, beta).metrics


def warn_of_rows_left_out(truth: Truth) -> None:
    if truth.rows_left_out:
        warn(
            f"{truth.rows_left_out:,} label rows cross an end of {iso(truth.start)} to {iso(truth.end)} and are left "
            "out, as in the official code, so an alarm on one is false; edge_events=clip counts them."
        )


def read_alarms(
    source: Source, expected: Expected, scored: Sequence[str], threshold: float | None
) -> tuple[Alarms, np.ndarray | None]:
    """Return the alarms in a file or table. If it has scores, also return each row's maximum over `scored`."""
    output = read_output(source, expected, threshold)
    alarms, start, end = output.alarms, expected.start, expected.end
    unscored = [name for name, own in alarms.by_channel.items() if name not in (None, *scored) and len(own)]
    if unscored:
        warn(f"{output.name}: alarms on channels that are not scored are left out: {listing(unscored)}.")
    outside = len(alarms) - len(alarms.within(start, end))
    if outside:
        warn(f"{output.name}: {outside:,} alarms lie outside {iso(start)} to {iso(end)} and are left out.")
    scores = [values for name, values in output.scores.items() if name in (None, *scored)]
    return alarms, reduce(np.fmax, scores) if scores else None
