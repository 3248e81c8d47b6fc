"""The critical-difference diagram (Demšar, JMLR 2006), with Wilcoxon's test and Holm's correction."""

from collections.abc import Sequence
from html import escape

from esabench.ranking.leaderboard import Contestant, Leaderboard
from esabench.ranking.statistics import SIGNIFICANCE, PairTest, mean_ranks
from esabench.report.figures.series import Figures

_AXIS_LEFT, _AXIS_WIDTH, _AXIS_TOP = 20, 300, 44
_ROW, _BAR_GAP, _CHARACTER = 22, 9, 8  # In pixels.


def cliques(ordered: Sequence[Contestant], tests: Sequence[PairTest]) -> list[tuple[int, int]]:
    """Return the first and last position of each longest stretch of entries of which no two differ."""
    differing = {frozenset((test.first, test.second)) for test in tests if test.corrected_p < SIGNIFICANCE}
    found: list[tuple[int, int]] = []
    for first in range(len(ordered)):
        last = first
        while last + 1 < len(ordered):
            if any(frozenset((each, ordered[last + 1])) in differing for each in ordered[first : last + 1]):
                break
            last += 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found


def rank_diagram(board: Leaderboard, tests: Sequence[PairTest]) -> Figures | None:
    """Return the tested entries' `labels`, mean `ranks` among all `rivals`, and `cliques`; None if there are none."""
    ranks = mean_ranks(board)
    tested = {each for test in tests for each in (test.first, test.second)}
    ordered = sorted((each for each in ranks if each in tested), key=lambda each: ranks[each])
    if not ordered:
        return None
    return {
        "labels": [each.label for each in ordered],
        "ranks": [ranks[each] for each in ordered],
        "rivals": len(ranks),
        "cliques": cliques(ordered, tests),
    }


def as_svg(diagram: Figures) -> str:
    """Return the diagram for the page, which does not wait for matplotlib."""
    labels, ranks, rivals, bars = (diagram[key] for key in ("labels", "ranks", "rivals", "cliques"))

    def x(rank: float) -> float:
        return round(_AXIS_LEFT + (rank - 1) / (rivals - 1) * _AXIS_WIDTH, 1)

    right, rows_top = _AXIS_LEFT + _AXIS_WIDTH, _AXIS_TOP + _BAR_GAP * len(bars) + _ROW
    shapes = [f'<text x="{_AXIS_LEFT}" y="14">mean rank; lower is better</text>']
    shapes.append(f'<path d="M{_AXIS_LEFT} {_AXIS_TOP}H{right}" stroke="black"/>')
    for tick in range(1, rivals + 1, rivals // 20 + 1):
        shapes.append(f'<path d="M{x(tick)} {_AXIS_TOP}v-5" stroke="black"/>')
        shapes.append(f'<text x="{x(tick)}" y="{_AXIS_TOP - 9}" text-anchor="middle">{tick}</text>')
    # The worst entry's name comes first, so that no line crosses another.
    for row, (label, rank) in enumerate(zip(labels[::-1], ranks[::-1])):
        y = rows_top + row * _ROW
        shapes.append(f'<path d="M{x(rank)} {_AXIS_TOP}V{y}H{right + 14}" stroke="#5b6773" fill="none"/>')
        shapes.append(f'<text x="{right + 20}" y="{y + 4}">{escape(label)} ({rank:.2f})</text>')
    for row, (first, last) in enumerate(bars, 1):
        start, end = x(ranks[first]) - 4, x(ranks[last]) + 4
        shapes.append(f'<path d="M{start} {_AXIS_TOP + row * _BAR_GAP}H{end}" stroke="#16324f" stroke-width="4"/>')

    width = right + 80 + _CHARACTER * max(map(len, labels))
    size = f'viewBox="0 0 {width} {rows_top + len(labels) * _ROW}" width="{width}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *shapes, "</svg>"])
