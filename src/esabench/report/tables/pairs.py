"""Tables of the differences between entries."""

from collections.abc import Sequence

from esabench.metrics.uncertainty import FEWEST_EVENTS, SWAPS
from esabench.ranking.pairs import Difference, bootstrap_of, every_pair
from esabench.ranking.standings import Standing
from esabench.ranking.statistics import SIGNIFICANCE, holm
from esabench.report.tables.rankings import TOO_FEW_EVENTS
from esabench.report.tables.sheet import Sheet, f_note, interval, number, signed


def pairs_sheet(standing: Standing) -> Sheet:
    differences = every_pair(standing)
    rows = []
    for each, corrected_p in zip(differences, holm([each.p for each in differences])):
        differs = "no"
        if corrected_p < SIGNIFICANCE:
            differs = "yes" if each.has_enough_events else TOO_FEW_EVENTS
        rows.append([each.first, each.second, *difference_cells(each), number(corrected_p), differs])
    notes = [
        f_note(standing.beta),
        f"The lead is in event F, with a paired interval. p is from {SWAPS:,} random exchanges of blocks of time "
        "between the two, and Holm's corrects it for the number of pairs. "
        f"A pair differs if that is below {SIGNIFICANCE}, on at least {FEWEST_EVENTS} events.",
        *left_out_note([row[:2] for row in rows], len(standing.ranking)),
    ]
    header = ["detector", "against", "lead", interval_name(bootstrap_of(standing).level), "p", "Holm's p", "differs"]
    return Sheet("Every pair", header, rows, notes, keys=2)


def difference_cells(difference: Difference) -> list[str]:
    """Return the lead, its interval and p."""
    return [signed(difference.lead), interval(difference.low, difference.high), number(difference.p)]


def interval_name(level: float) -> str:
    return f"{100 * level:g}% interval"


def left_out_note(pairs: Sequence[Sequence[str]], entries: int) -> list[str]:
    """Return a note if the pairs of labels do not take in all entries."""
    shown = len({label for pair in pairs for label in pair})
    if shown == entries:
        return []
    return [
        f"These are {shown} of {entries} entries, among them each detector's best. "
        "`esabench report compare=[A,B]` compares any two."
    ]
