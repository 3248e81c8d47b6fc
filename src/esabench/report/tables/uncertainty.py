"""How sure a ranking is: each entry's intervals, and the differences between entries."""

from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from esabench.metrics.uncertainty import FEWEST_EVENTS, SWAPS
from esabench.ranking.standings import Standing
from esabench.ranking.statistics import SIGNIFICANCE, Difference, differences_in_ranking, holm, representatives
from esabench.report.tables.columns import label_column, leading
from esabench.report.tables.table import DEVIATION, INTERVAL, SCORE, SIGNED, WHOLE, Column, Table, f_note, spread

TOO_FEW_EVENTS = "too few events"
ONLY_OVER_SEEDS = (
    "On one test set, only event F is resampled over time. Another metric has an interval and a p only if it varies "
    "over seeds, and they show only the seeds' luck. A collection tests it over its series."
)


def uncertainty_table(standing: Standing) -> Table | None:
    """Return None if the ranking is by another metric than event F, which alone is resampled over time."""
    if standing.objective.name != "event_f":
        return None
    (entries, left_out), bootstrap = leading(standing.ranked), standing.bootstrap
    columns = [label_column(entries), Column("event F", [entry.metrics["event_f"] for entry in entries], SCORE, max)]
    if any(len(entry.runs) > 1 for entry in entries):
        by_seed = [entry.values("event_f") for entry in entries]
        columns += [
            Column("std over seeds", map(spread, by_seed), DEVIATION),
            Column("seeds", map(len, by_seed), WHOLE),
        ]
    ends = pd.DataFrame(bootstrap.intervals(entry.blocks, standing.beta) for entry in entries)
    for name, title in {"event_f": "F", "event_precision": "precision", "event_recall": "recall"}.items():
        columns.append(Column(f"{title} interval", zip(ends[f"{name}_low"], ends[f"{name}_high"]), INTERVAL))
    leads = [bootstrap.lead(entry.blocks, following.blocks, standing.beta) for entry, following in pairwise(entries)]
    leads.append([None, None])
    yes = "yes" if entries[0].metrics["events"] >= FEWEST_EVENTS else TOO_FEW_EVENTS
    columns.append(Column("lead over next", leads, INTERVAL))
    columns.append(Column("clear lead", ["" if low is None else yes if low > 0 else "no" for low, _ in leads]))
    notes = [
        f_note(standing.beta),
        f"{100 * bootstrap.level:g}% intervals from {bootstrap.resamples:,} resamples of {bootstrap.blocks} blocks of "
        "time. A lead is the paired difference in F from the next place. It is clear if its interval lies above 0, "
        f"on at least {FEWEST_EVENTS} events.",
    ]
    return Table("How sure the ranking is", columns, notes + left_out)


def pairs_table(standing: Standing) -> Table:
    test = f"a paired interval. p is from {SWAPS:,} random exchanges of blocks of time between the two"
    if standing.objective.name != "event_f":
        test = "its interval over seeds. p is from Welch's t-test"
    method = (
        f"The lead is in {standing.objective.title}, with {test}, and Holm's corrects it for the number of pairs. "
        f"A pair differs if that is below {SIGNIFICANCE}, on at least {FEWEST_EVENTS} events."
    )
    differences = differences_in_ranking(standing, representatives(standing.ranked))
    notes = [f_note(standing.beta) if standing.objective.name == "event_f" else ONLY_OVER_SEEDS, method]
    return every_pair_table(differences, standing.bootstrap.level, notes, len(standing.ranking), FEWEST_EVENTS)


def every_pair_table(
    differences: Sequence[Difference], level: float, notes: list[str], entries: int, fewest_events: int = 0
) -> Table:
    """Return a row for each difference. A note says so if they involve fewer than all `entries`."""
    corrected = holm([each.p for each in differences])
    differs = [
        None if pd.isna(p) else "no" if p >= SIGNIFICANCE else "yes" if each.events >= fewest_events else TOO_FEW_EVENTS
        for each, p in zip(differences, corrected)
    ]
    columns = [
        Column("detector", [each.first for each in differences]),
        Column("against", [each.second for each in differences]),
        *difference_columns("lead", differences, level),
        Column("Holm's p", corrected, SCORE),
        Column("differs", differs),
    ]
    shown = len({label for each in differences for label in (each.first, each.second)})
    if shown < entries:
        notes.append(
            f"These are {shown} of {entries} entries, among them each detector's best. "
            "`esabench report compare=[A,B]` compares any two."
        )
    return Table("Every pair", columns, notes, keys=2)


def difference_columns(name: str, differences: Sequence[Difference], level: float) -> list[Column]:
    """Return the differences under this name, their intervals and their p-values."""
    return [
        Column(name, [each.lead for each in differences], SIGNED),
        Column(f"{100 * level:g}% interval", [(each.low, each.high) for each in differences], INTERVAL),
        Column("p", [each.p for each in differences], SCORE),
    ]
