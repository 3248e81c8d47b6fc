"""A bootstrap over blocks of time for the event-wise scores, in which false alarms vary along with events."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from esabench.errors import require
from esabench.intervals import Intervals
from esabench.metrics.event_wise import Outcome, corrected_precision
from esabench.metrics.ratios import Metrics, f_score
from esabench.metrics.truth import Truth

FEWEST_EVENTS = 10
"""With fewer events, an interval is not to be trusted: with one, every resample has the same recall."""
SWAPS = 10_000


@dataclass(frozen=True, eq=False)
class Resampled:
    f: np.ndarray
    """A detector's F in each resample."""
    kept: np.ndarray
    exchanged: np.ndarray
    """For each of the SWAPS trials, the counts summed over the blocks that stay, and over those that are exchanged."""


@dataclass(frozen=True)
class Bootstrap:
    """Runs with equal settings draw the same blocks, so their differences are paired."""

    blocks: int = 50
    resamples: int = 2000
    level: float = 0.95
    seed: int = 0

    def __post_init__(self) -> None:
        require(2 <= self.blocks <= 1000, "bootstrap.blocks must lie from 2 to 1000.")
        require(10 <= self.resamples <= 100_000, "bootstrap.resamples must lie from 10 to 100000.")
        require(0 < self.level < 1 and self.seed >= 0, "bootstrap needs a level between 0 and 1, and a seed from 0.")

    def count(self, truth: Truth, alarms: Intervals, outcome: Outcome) -> pd.DataFrame:
        """Return what each block of the span adds to the scores. An event or alarm counts where it starts."""
        span = truth.end - truth.start
        edges = np.array([truth.start + span * i // self.blocks for i in range(self.blocks + 1)])

        def starting(instants: np.ndarray) -> np.ndarray:
            return np.bincount(np.searchsorted(edges[1:-1], instants, "right"), minlength=self.blocks)

        def time_in(intervals: Intervals) -> np.ndarray:
            return np.diff(intervals.length_before(edges))

        columns = {
            "start": edges[:-1].view("datetime64[ns]"),
            "events": starting(truth.event_starts),
            "detected": starting(truth.event_starts[outcome.detected]),
            "false_alarms": starting(outcome.false_alarms.starts),
            "alarmed_nominal_seconds": (time_in(alarms) - time_in(alarms.intersection(truth.labelled))) / 1e9,
            "nominal_seconds": (np.diff(edges) - time_in(truth.labelled)) / 1e9,
        }
        return pd.DataFrame(columns)

    def interval(self, draws: np.ndarray) -> list[float] | list[None]:
        """Return the two ends of the central interval that holds `level` of the draws; Nones if there is no draw."""
        if not len(draws):
            return [None, None]
        return np.quantile(draws, [0.5 - self.level / 2, 0.5 + self.level / 2]).tolist()

    def intervals(self, counts: Sequence[pd.DataFrame], beta: float) -> Metrics:
        """Return `event_f_low`, `event_f_high` and the same for precision and recall, for the mean of some runs."""
        ends: Metrics = {}
        for name, draws in zip(("precision", "recall", "f"), self._draws(counts, beta)):
            ends[f"event_{name}_low"], ends[f"event_{name}_high"] = self.interval(draws)
        return ends

    def lead(
        self, first: Sequence[pd.DataFrame], second: Sequence[pd.DataFrame], beta: float
    ) -> list[float] | list[None]:
        """Return the interval of the difference in F between two detectors, each the mean of its runs."""
        _, _, first_f = self._draws(first, beta)
        _, _, second_f = self._draws(second, beta)
        return self.interval(first_f - second_f)

    def resampled(self, counts: Sequence[pd.DataFrame], beta: float) -> Resampled:
        """Return a detector's resampled counts, averaged over its runs, for comparing it with other detectors."""
        amounts = np.mean([_amounts(each) for each in counts], axis=0)
        exchanged = _swaps(self.blocks, self.seed) @ amounts
        _, _, f = self._draws(counts, beta)
        return Resampled(f, amounts.sum(axis=0) - exchanged, exchanged)

    def _draws(self, counts: Sequence[pd.DataFrame], beta: float) -> np.ndarray:
        """Return rows of precision, recall and F, averaged over runs. A column is a resample that holds an event."""
        sums_by_run = (_weights(self.blocks, self.resamples, self.seed) @ _amounts(each) for each in counts)
        return np.mean([_scores(sums[sums[:, 0] > 0], beta) for sums in sums_by_run], axis=0)


def swap_test(first: Resampled, second: Resampled, beta: float) -> float:
    """Return the two-sided p of a paired permutation test of the difference in F between two detectors.

    If the two are alike, each block's counts could as well be the other's. p is the share of such exchanges that leave
    at least the difference that was seen.
    """
    _, _, first_f = _scores(first.kept + second.exchanged, beta)
    _, _, second_f = _scores(second.kept + first.exchanged, beta)
    gaps = np.abs(first_f - second_f)
    return float(np.mean(gaps >= gaps[0] - 1e-12))  # Rounding noise must not break a tie.


def _amounts(counts: pd.DataFrame) -> np.ndarray:
    """Return the table of `Bootstrap.count` as an array, without the blocks' starts."""
    return counts.iloc[:, 1:].to_numpy(np.float64)


def _scores(sums: np.ndarray, beta: float) -> np.ndarray:
    """Return rows of precision, recall and F, with a column for each row of summed `_amounts`."""
    events, detected, false_alarms, alarmed_nominal_time, nominal_time = sums.T
    precision = corrected_precision(detected, false_alarms, alarmed_nominal_time, nominal_time)
    recall = detected / events
    return np.stack([precision, recall, f_score(precision, recall, beta)])


@lru_cache(maxsize=1)
def _swaps(blocks: int, seed: int) -> np.ndarray:
    """Return SWAPS x blocks, with 1 where a block is exchanged. The first row exchanges none."""
    swaps = np.random.default_rng(seed).integers(0, 2, (SWAPS, blocks)).astype(np.float64)
    swaps[0] = 0
    return swaps


@lru_cache(maxsize=1)
def _weights(blocks: int, resamples: int, seed: int) -> np.ndarray:
    """Return resamples x blocks: how often each resample draws each block."""
    return np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), resamples).astype(np.float64)
