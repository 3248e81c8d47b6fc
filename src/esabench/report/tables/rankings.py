"""The ranking by the five aspects, and how sure it is."""

from collections import Counter
from dataclasses import replace

from esabench.errors import listing
from esabench.metrics.ranking import HIERARCHY
from esabench.metrics.uncertainty import FEWEST_EVENTS, Bootstrap
from esabench.ranking.pairs import bootstrap_of
from esabench.ranking.standings import Entry, Standing
from esabench.report.tables.between_rows import LOOK_AHEAD_NOTE, grid_matters, grid_note, look_ahead_cell
from esabench.report.tables.caveats import ranking_caveats
from esabench.report.tables.means import mean_count, mean_score
from esabench.report.tables.sheet import (
    COLUMN,
    UNDEFINED,
    Sheet,
    Valued,
    count,
    deviation,
    f_note,
    interval,
    number,
    with_best,
)

ASPECTS = dict(zip(HIERARCHY, ("event F", "subsystem F", "channel F", "alarming", "timing", "affiliation F")))
CHANCE_NOTE = "* is no better than the best of the chance baselines, which stand below the line."
TOO_FEW_EVENTS = "too few events"
SWEEP_NOTE = (
    "This is a sweep over the test split: the best of these settings is an optimistic figure. "
    "Choose settings with `esabench tune` or split=validation."
)


def scored(standing: Standing, entry: Entry, metric: str) -> str:
    """Return a metric's cell, starred if chance does as well."""
    cell = mean_score(entry, metric, standing.decimals)
    if standing.no_better_than_chance(entry, metric):
        return cell.followed_by("*")
    return cell.followed_by(" ") if standing.chance else cell  # The space keeps the digits in line.


def _notes_on_runs(standing: Standing) -> list[str]:
    notes = [f"{entry.label}: {run.record.error}" for entry in standing.entries for run in entry.runs if not run.ok]
    if standing.superseded:
        counts = Counter(run.detector for run in standing.superseded)
        runs = listing(f"{number} of {name}" for name, number in counts.items())
        notes.append(f"Superseded runs are left out ({runs}); esabench.results(superseded=True) lists them.")
    if standing.behind:
        names = listing(dict.fromkeys(run.detector for run in standing.behind))
        notes.append(f"The code of {names} has changed since these runs; run them again to rank it as it is now.")
    return notes + ranking_caveats(standing, standing.entries)


def ranking_sheet(standing: Standing) -> Sheet:
    notes = _notes_on_runs(standing)
    if any(entry.look_ahead.seconds != 0 for entry in standing.finished):
        notes.append(LOOK_AHEAD_NOTE)
    if not standing.has_events:
        rows = [
            [
                entry.label,
                *(mean_count(entry, n) for n in ("false_alarms", "false_alarms_per_30_days")),
                look_ahead_cell(entry),
                entry.status,
            ]
            for entry in standing.unranked
        ]
        if any(entry.ok for entry in standing.entries):
            notes.insert(
                0, "No selected event lies in the scored span, so every score is undefined and none is ranked."
            )
        header = ["detector", "false alarms", "per 30 days", "look-ahead", "status"]
        return Sheet(standing.title, header, rows, notes, apart=sum(not entry.is_chance for entry in standing.entries))

    hidden = [entry.metrics for _, entry in standing.ranking if grid_matters(entry.metrics)]

    def cells(entry: Entry) -> list[str]:
        scores = [scored(standing, entry, aspect) for aspect in HIERARCHY]
        row = [entry.label, *scores, _events_found(entry), mean_count(entry, "false_alarms")]
        if hidden:
            row.append(mean_score(entry, "tolerant_event_f", standing.decimals))
        return [*row, look_ahead_cell(entry)]

    alone = "" if len(standing.ranking) == 1 else "tie"
    rows = [
        [str(place.rank), *cells(entry), ASPECTS.get(place.decided_by or "", alone)]
        for place, entry in standing.ranking
    ]
    rows += [["", *cells(entry), entry.status] for entry in standing.unranked]
    header = ["rank", "detector", *ASPECTS.values(), "events found", "false alarms"]
    if hidden:
        header.append("tolerant F")
        notes.append(grid_note(hidden[0]))
    header += ["look-ahead", "decided by"]
    if standing.chance:
        notes.append(CHANCE_NOTE)
    if standing.is_test_sweep:
        notes.append(SWEEP_NOTE)
    sheet = Sheet(standing.title, header, rows, [f_note(standing.beta), *notes], len(standing.ranking), keys=2)
    return with_best(sheet, highest=[*ASPECTS.values(), "events found", "tolerant F"], lowest=["false alarms"])


def _events_found(entry: Entry) -> Valued:
    found, events = entry.metrics.get("detected_events"), entry.metrics.get("events")
    return Valued(f"{count(found)}/{count(events)}" if entry.ok else UNDEFINED, {"found": found, "events": events})


def event_intervals(entry: Entry) -> dict[str, float | None]:
    config = entry.runs[0].config
    return Bootstrap(**config["bootstrap"]).intervals(entry.blocks, config["beta"])


def uncertainty_sheet(standing: Standing) -> Sheet:
    entries = [entry for _, entry in standing.ranking]
    bootstrap, has_seeds = bootstrap_of(standing), any(len(entry.runs) > 1 for entry in entries)
    has_enough_events = entries[0].metrics["events"] >= FEWEST_EVENTS
    rows, released_rows = [], []
    for entry, following in zip(entries, [*entries[1:], None]):
        ends, values = event_intervals(entry), entry.values("event_f")
        row = [entry.label, number(entry.metrics["event_f"])]
        if has_seeds:
            row += [deviation(values), str(len(values))]
        row += [interval(ends[f"event_{n}_low"], ends[f"event_{n}_high"]) for n in ("f", "precision", "recall")]
        low, high = bootstrap.lead(entry.blocks, following.blocks, standing.beta) if following else (None, None)
        row.append(interval(low, high))
        is_above_0 = ""
        if low is not None:
            is_above_0 = "yes" if low > 0 else "no"
        rows.append([*row, TOO_FEW_EVENTS if is_above_0 == "yes" and not has_enough_events else is_above_0])
        enough = "yes" if has_enough_events else "no"
        released_rows.append([*row, Valued(is_above_0, {COLUMN: is_above_0, "enough events": enough})])
    header = ["detector", "event F"]
    if has_seeds:
        header += ["std over seeds", "seeds"]
    header += ["F interval", "precision interval", "recall interval", "lead over next", "clear lead"]
    notes = [
        f_note(standing.beta),
        f"{100 * bootstrap.level:g}% intervals from {bootstrap.resamples:,} resamples of {bootstrap.blocks} blocks of "
        "time. A lead is the paired difference in F from the next place. It is clear if its interval lies above 0, "
        f"on at least {FEWEST_EVENTS} events.",
    ]
    sheet = with_best(Sheet("How sure the ranking is", header, rows, notes), highest=["event F"])
    return replace(sheet, as_released=replace(sheet, rows=released_rows))
