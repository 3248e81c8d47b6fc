"""Results in the layout of the paper's Table 2, and beside its published figures."""

import itertools
from collections import Counter

import pandas as pd

from esabench.errors import listing
from esabench.experiments.benchmark import NETWORKS
from esabench.metrics.ratios import Metrics, f_score, ratio
from esabench.ranking.marks import marks_of
from esabench.ranking.standings import Entry, Standing
from esabench.report.tables.columns import leading
from esabench.report.tables.published import EVIDENCE_NOTE, PublishedFigure, published
from esabench.report.tables.table import DEVIATION, SCORE, SIGNED, Column, Format, Table, f_note, spread

PAPER_METRICS = {
    "event_precision": "event-wise precision",
    "event_recall": "event-wise recall",
    "event_f": "event-wise F",
    "subsystem_precision": "subsystem-aware precision",
    "subsystem_recall": "subsystem-aware recall",
    "subsystem_f": "subsystem-aware F",
    "channel_precision": "channel-aware precision",
    "channel_recall": "channel-aware recall",
    "channel_f": "channel-aware F",
    "alarming_precision": "alarming precision",
    "adtqc_after_ratio": "ADTQC after ratio",
    "adtqc": "ADTQC score",
    "affiliation_precision": "affiliation precision",
    "affiliation_recall_official": "affiliation recall",
    "affiliation_f_official": "affiliation F",
}
MATCHES, DIFFERS, RETRAINED, UNPUBLISHED = "matches", "differs", "retrained", "not published"
# Each is a row of docs/fidelity.md.
CARRY_OVER = "The official pruned variant carries alarms over from one channel to the next"
ROUNDING = "The official affiliation loses up to 0.002 to rounding"
MEMORY = "The official code ran out of memory"

_TOLERANCE, _ROUNDING_LOSS, _SLACK = 0.001, 0.002, 1e-9
_FIELDS = ["detector", "metric", "ours", "std", "published", "difference", "verdict", "reason"]
_PUBLISHED = Format(lambda *values: values[-1], ("{}", "upper bound", "evidence"))


def paper_table(standing: Standing) -> Table:
    columns = [Column("metric", PAPER_METRICS.values())]
    entries, left_out = leading(standing.ranked + [entry for entry in standing.unranked if not entry.is_chance])
    for entry in entries:
        means = [entry.metrics.get(metric) for metric in PAPER_METRICS]
        if entry.ok:
            columns.append(Column(entry.label, means, SCORE, by_seed=[entry.values(name) for name in PAPER_METRICS]))
        else:
            columns.append(Column(entry.label, means, marks=[entry.status] * len(means)))
    notes = [
        f_note(standing.beta),
        "Affiliation's recall and F have the official code's defect here, as in the paper, and not in the ranking.",
        *(f"{entry.label}: {mark.text}." for entry in entries for mark in marks_of(entry)),
        *left_out,
    ]
    return Table("In the paper's layout", columns, notes, is_best_by_row=True)


def verdict(detector: str, metric: str, metrics: Metrics, cell: PublishedFigure | None) -> tuple[str, str]:
    """Return a verdict and, for a known difference, its reason."""
    if cell is None:
        return UNPUBLISHED, ""
    if metric == "status":
        return "known difference", MEMORY
    if detector == "telemanom_esa_pruned" and metric.startswith(("channel_", "subsystem_")):
        return "known difference", CARRY_OVER
    if detector in NETWORKS:
        return RETRAINED, ""
    if metrics[metric] is None:
        return DIFFERS, ""
    values = _within_one_event(metric, metrics) if metric.startswith("event_") else [metrics[metric]]
    if cell.is_bound:
        # What prints as at most 0.001 lies below 0.0015.
        gap = min(values) - cell.number + (_TOLERANCE / 2 if cell.text.startswith("<=") else _TOLERANCE)
    else:
        gap = max(min(values) - cell.number, cell.number - max(values))
    if gap <= _TOLERANCE + _SLACK:
        return MATCHES, ""
    if metric.startswith("affiliation") and gap <= _TOLERANCE + _ROUNDING_LOSS + _SLACK:
        return "known difference", ROUNDING
    return DIFFERS, ""


def _within_one_event(metric: str, metrics: Metrics) -> list[float]:
    """Return an event-wise score with one event more or fewer, found or not: the paper seems to count one more."""
    found, events, false = metrics["detected_events"], metrics["events"], metrics["false_alarms"]
    quiet = metrics["event_precision"] * (found + false) / found if found else 1.0
    values = [metrics[metric]]
    for more_found, more in itertools.product((-1, 0, 1), repeat=2):
        if more_found * more >= 0 and 0 <= found + more_found <= events + more:
            precision = ratio(found + more_found, found + more_found + false) * quiet
            recall = ratio(found + more_found, events + more)
            scores = {"event_precision": precision, "event_recall": recall, "event_f": f_score(precision, recall, 0.5)}
            values.append(float(scores[metric]))
    return values


def _departures(entry: Entry) -> list[str]:
    keys = [key for run in entry.runs for key in run.record.departures or []]
    keys += ["seed" for run in entry.runs if run.record.seed is not None and run.detector not in NETWORKS]
    keys += ["silence_always_on" for run in entry.runs if run.record.always_on]
    return list(dict.fromkeys(keys))


def comparison_table(standing: Standing, is_short: bool = False) -> Table | None:
    """Return our figures beside the published ones, or None unless the data is ESA-AD itself.

    The short table, for a terminal, has only the event-wise F and whatever differs.
    """
    record = standing.record
    if record.origin != "esa-ad" or record.split != "test" or not standing.ranking:
        return None
    setting = published().get((record.mission, record.phase, record.channels, str(record.events)), {})
    notes = [f_note(0.5), EVIDENCE_NOTE, "Affiliation is the official code's. docs/fidelity.md explains the verdicts."]
    rows = []
    for entry in standing.ranked:
        keys = _departures(entry)
        if keys:
            notes.append(f"{entry.label} is not compared: it departs from the paper in {listing(keys, 4)}.")
        else:
            rows += _rows(entry, setting.get(entry.runs[0].detector, {}))
    frame = pd.DataFrame(rows, columns=_FIELDS)
    if rows:
        tally = Counter(frame["verdict"]).most_common()
        notes.insert(0, "; ".join(f"{name}: {cells}" for name, cells in tally) + ".")
    if is_short:
        frame = frame[(frame["metric"] == PAPER_METRICS["event_f"]) | (frame["verdict"] == DIFFERS)]
        notes.append("The report has every cell.")
    columns = [
        Column("detector", frame["detector"]),
        Column("metric", frame["metric"]),
        Column("ours", frame["ours"], SCORE, marks=["ok" if name == "status" else "" for name in frame["metric"]]),
        Column("std over seeds", frame["std"], DEVIATION),
        Column("published", map(_published, frame["published"]), _PUBLISHED),
        Column("difference", frame["difference"], SIGNED),
        Column("verdict", frame["verdict"]),
        Column("reason", frame["reason"]),
    ]
    return Table("Beside the paper", columns, notes, keys=2)


def _rows(entry: Entry, figures: dict[str, PublishedFigure]) -> list[list[object]]:
    """Return the _FIELDS of each metric that the entry or the paper has."""
    rows: list[list[object]] = []
    for metric, title in (PAPER_METRICS | {"status": "status"}).items():
        ours, theirs = entry.metrics.get(metric), figures.get(metric)
        if ours is not None or theirs:
            difference = ours - theirs.number if theirs and ours is not None and not theirs.is_bound else None
            judged = verdict(entry.detector, metric, entry.metrics, theirs)
            rows.append([entry.label, title, ours, spread(entry.values(metric)), theirs, difference, *judged])
    return rows


def _published(figure: PublishedFigure | None) -> tuple[object, ...]:
    """Return a published figure's number, whether that is an upper bound, its evidence and its text."""
    if figure is None:
        return None, None, None, None
    value = None if figure.text.isidentifier() else figure.number  # A status has no number.
    return value, "yes" if figure.is_bound else "no", figure.evidence, str(figure)
