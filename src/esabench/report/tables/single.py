"""The tables of one result: in brief for a stored run, and in full for one that is stored nowhere."""

from collections.abc import Iterable, Sequence

from esabench.metrics.ratios import Metrics
from esabench.metrics.registry import ASPECTS, METRICS, SAMPLE_METRICS
from esabench.report.tables.other_metrics import parameters_note
from esabench.report.tables.rankings import grid_matters, grid_note
from esabench.report.tables.table import SCORE, UNDEFINED, Column, Table, count, delay, interval, number

_OFFICIAL_AFFILIATION = ("affiliation_precision", "affiliation_recall_official", "affiliation_f_official")

Row = tuple[str, Sequence[str]]
"""A title, and the names of a precision, a recall and a score; or of a score alone."""


def _rows(names: Iterable[str]) -> list[Row]:
    return [(METRICS[name].title, [*METRICS[name].parts, name]) for name in names]


def _columns(rows: Sequence[Row], metrics: Metrics) -> list[Column]:
    rows = [(title, names) for title, names in rows if names[-1] in metrics]
    columns = [Column("metric", [title for title, _ in rows])]
    for position, part in enumerate(("precision", "recall")):
        values = [metrics[names[position]] if len(names) == 3 else None for _, names in rows]
        columns.append(Column(part, values, SCORE, marks=["" if len(names) == 3 else " " for _, names in rows]))
    return [*columns, Column("score", [metrics[names[-1]] for _, names in rows], SCORE)]


def _count_notes(metrics: Metrics) -> list[str]:
    late = f", with a median delay of {delay(metrics['median_delay_seconds'])}" if metrics["detected_events"] else ""
    notes = [
        f"{metrics['detected_events']:,} of {metrics['events']:,} events found{late}; {metrics['false_alarms']:,} of "
        f"{metrics['alarms']:,} alarms are false, {count(metrics['false_alarms_per_30_days'])} in 30 days."
    ]
    if left_out := metrics["label_rows_left_out"]:
        notes.append(f"{left_out} label rows cross an end of the span and are left out; see edge_events=clip.")
    return notes


def aspects_table(title: str, metrics: Metrics, own_names: Sequence[str]) -> Table:
    """Return the five aspects, the user's own metrics and the counts."""
    rows = _rows(ASPECTS) + [(name, [name]) for name in own_names]
    return Table(title, _columns(rows, metrics), _count_notes(metrics), len(ASPECTS))


def metrics_table(title: str, metrics: Metrics, own_names: Sequence[str] = ()) -> Table:
    """Return every metric, with the notes that explain them."""
    rows = [*_rows(ASPECTS), ("affiliation F, official code", _OFFICIAL_AFFILIATION)]
    rows += _rows(name for name in SAMPLE_METRICS if name != "oracle_pa_f1") + [(name, [name]) for name in own_names]
    notes = [
        *_count_notes(metrics),
        f"The five aspects' scores are F{metrics['beta']:g}, and '{UNDEFINED}' is undefined.",
    ]
    if metrics.get("event_f_low") is not None:
        notes[-1] += (
            f" The event-wise F's bootstrap interval is {interval(metrics['event_f_low'], metrics['event_f_high'])}."
        )
    if metrics["events"] and grid_matters(metrics):
        notes.append(
            f"{grid_note(metrics)} Here it is {number(metrics['tolerant_event_f'])}; only the grid caused "
            f"{metrics['missed_by_grid']:,} of the misses and {metrics['false_alarms_by_grid']:,} of the false alarms."
        )
    if "vus_window" in metrics:
        notes.append(parameters_note(metrics))
    return Table(title, _columns(rows, metrics), notes, len(ASPECTS) + 1)
