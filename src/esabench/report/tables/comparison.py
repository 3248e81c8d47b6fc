"""Results on ESA-AD beside the published ones."""

import itertools
from collections import Counter
from dataclasses import replace

from esabench.errors import listing
from esabench.experiments.benchmark import NETWORKS
from esabench.metrics.ratios import Metrics, f_score, ratio
from esabench.ranking.standings import Entry, Standing
from esabench.report.tables.paper_style import PAPER_METRICS
from esabench.report.tables.published import EVIDENCE_NOTE, Cell, published
from esabench.report.tables.sheet import COLUMN, UNDEFINED, Sheet, Value, Valued, deviation, f_note, number, signed

MATCHES, DIFFERS, RETRAINED, UNPUBLISHED = "matches", "differs", "retrained", "not published"
# Each is a row of docs/fidelity.md.
CARRY_OVER = "The official pruned variant carries alarms over from one channel to the next"
ROUNDING = "The official affiliation loses up to 0.002 to rounding"
MEMORY = "The official code ran out of memory"

_TOLERANCE, _ROUNDING_LOSS, _SLACK = 0.001, 0.002, 1e-9


def verdict(detector: str, metric: str, metrics: Metrics, cell: Cell | None) -> tuple[str, str]:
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


def comparison_sheet(standing: Standing) -> Sheet | None:
    """Return our figures beside the published ones, or None unless the data is ESA-AD itself."""
    record = standing.record
    if record.origin != "esa-ad" or record.split != "test" or not standing.ranking:
        return None
    setting = published().get((record.mission, record.phase, record.channels, str(record.events)), {})
    notes = [f_note(0.5), EVIDENCE_NOTE, "Affiliation is the official code's. docs/fidelity.md explains the verdicts."]
    rows = []
    for _, entry in standing.ranking:
        keys = _departures(entry)
        if keys:
            notes.append(f"{entry.label} is not compared: it departs from the paper in {listing(keys, 4)}.")
        else:
            rows += _rows(entry, setting.get(entry.runs[0].detector, {}))
    if rows:
        tally = Counter(row[-2] for row in rows)
        summary = "; ".join(f"{name}: {count}" for name, count in tally.most_common())
        notes.insert(0, f"{summary}.")
    header = ["detector", "metric", "ours", "std over seeds", "published", "difference", "verdict", "reason"]
    return Sheet("Beside the paper", header, rows, notes, keys=2)


def _rows(entry: Entry, cells: dict[str, Cell]) -> list[list[str]]:
    detector, rows = entry.runs[0].detector, []
    for metric, title in PAPER_METRICS.items():
        ours, cell, seeds = entry.metrics[metric], cells.get(metric), entry.values(metric)
        if ours is None and cell is None:
            continue
        comparable = cell is not None and ours is not None and not cell.is_bound
        rows.append(
            [
                entry.label,
                title,
                number(ours),
                deviation(seeds),
                _published(cell) if cell else UNDEFINED,
                signed(ours - cell.number if cell and comparable else None),
                *verdict(detector, metric, entry.metrics, cell),
            ]
        )
    status = cells.get("status")
    if status:
        rows.append(
            [entry.label, "status", "ok", UNDEFINED, str(status), UNDEFINED, *verdict(detector, "status", {}, status)]
        )
    return rows


def _published(cell: Cell) -> Valued:
    """Return a published figure as it prints. For a bound such as <0.001, the value is the bound."""
    values: dict[str, Value] = {COLUMN: cell.number, "upper bound": "yes" if cell.is_bound else "no"}
    return Valued(str(cell), values | {"evidence": cell.evidence})


def in_short(sheet: Sheet) -> Sheet:
    """Return the table for a terminal: the headline score, and whatever differs."""
    rows = [row for row in sheet.rows if row[1] == PAPER_METRICS["event_f"] or row[-2] == DIFFERS]
    return replace(sheet, rows=rows, notes=[*sheet.notes, "The report has every cell."])
