"""From a channel's statistics to its scores: how far they leave the ranges seen so far, and when that is an alarm."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numba import njit

from esabench.detectors.recommended.statistics import RANKING, STATISTICS

BLOCK = 64
"""Ranges are renewed once in this many samples."""
_EVIDENCE = 1.5  # The evidence that makes a score of 1.
_SETTLED = 4096  # After fewer samples than this, a range is likely to be incomplete, and counts as wider in proportion,
_MOST_DOUBT = 4.0  # by up to this factor.
_EVIDENCE_LASTS = 64  # In samples, so that statistics of different windows add up.
_HOLD = 16  # For how many samples an alarm outlasts its evidence.
_EPISODE = 256  # For how many samples after an alarm a new one must be stronger,
_STRONGER = 2.0  # and by what factor.
_QUIET = 0.1  # The highest score of a sample without evidence.
_BLOCKS_KEPT = 256
_ALARMED_BLOCKS_KEPT = 6  # Soon forgotten, so that an anomaly does not hide its own repetition.

# Records that compiled code can change in place.
_PEAK = np.dtype([("evidence", np.float64), ("until", np.int64)])
"""A statistic's latest peak of evidence, and the sample until which it lasts."""
_ALARM = np.dtype([("raised", np.float64), ("score", np.float64), ("highest", np.float64)])
"""The latest sample that raised the alarm, that sample's score, and the alarm's highest score."""


class _Rules(NamedTuple):
    """The number of training samples, and arrays with an entry for each statistic."""

    trained_samples: int
    trained_low: np.ndarray
    trained_high: np.ndarray
    weight: np.ndarray
    """0 if its part is switched off."""
    two_sided: np.ndarray
    least_width: np.ndarray
    delay: np.ndarray
    """In blocks."""


class _Past(NamedTuple):
    """The latest blocks, in a ring: blocks x statistics, and each block's number and for how many blocks it counts."""

    low: np.ndarray
    high: np.ndarray
    number: np.ndarray
    kept: np.ndarray


class Watch:
    """One pass over one channel's test samples. `low` and `high` are the ranges over `trained_samples` samples."""

    def __init__(self, low: np.ndarray, high: np.ndarray, trained_samples: int, parts: Collection[str]) -> None:
        self._rules = _Rules(
            trained_samples,
            low,
            high,
            np.array([own.weight if own.part in parts else 0.0 for own in STATISTICS]),
            np.array([own.two_sided for own in STATISTICS]),
            np.array([own.least_width for own in STATISTICS]),
            np.array([own.delay // BLOCK for own in STATISTICS]),
        )
        self._adapts, self._joins_episodes = "adaptation" in parts, "episodes" in parts
        ranges = np.zeros((2, _BLOCKS_KEPT, len(STATISTICS)), np.float32)
        self._past = _Past(ranges[0], ranges[1], np.zeros(_BLOCKS_KEPT, np.int64), np.zeros(_BLOCKS_KEPT, np.int64))
        self._held = np.zeros(len(STATISTICS), _PEAK)
        self._alarm = np.array([(-np.inf, 0, 0)], _ALARM)[0]
        self._seen = 0

    def scores(self, statistics: np.ndarray) -> np.ndarray:
        """Return the scores of the next samples. Every call but the last must bring whole blocks."""
        first = self._seen
        self._seen += statistics.shape[1]
        scores = _scores(
            statistics, first, self._rules, self._past, self._held, self._alarm, self._adapts, self._joins_episodes
        )
        # Most samples have no evidence at all. Their forecast error ranks them, for curves and for other thresholds.
        largest = max(self._rules.trained_high[RANKING], STATISTICS[RANKING].least_width)
        return np.fmax(scores, _QUIET * np.minimum(statistics[RANKING] / largest, 1))


@njit(cache=True, nogil=True)
def _scores(
    statistics: np.ndarray,
    first: int,
    rules: _Rules,
    past: _Past,
    held: np.ndarray,
    alarm: np.void,
    adapts: bool,
    joins_episodes: bool,
) -> np.ndarray:
    """Return the scores of the samples from number `first` on, and bring `past`, `held` and `alarm` up to date."""
    scores = np.zeros(statistics.shape[1], np.float32)
    for offset in range(0, len(scores), BLOCK):
        start = first + offset
        block, own = statistics[:, offset : offset + BLOCK], scores[offset : offset + BLOCK]
        low, high = _ranges(rules, past, start // BLOCK)
        _add_evidence(own, block, start, low, high, rules, held)
        _follow_alarm(own, start, alarm, joins_episodes)
        if adapts:
            in_episode = start - alarm["raised"] <= _EPISODE
            _remember(past, block, start // BLOCK, _ALARMED_BLOCKS_KEPT if in_episode else _BLOCKS_KEPT)
    return scores


@njit(cache=True, nogil=True)
def _ranges(rules: _Rules, past: _Past, number: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each statistic's lowest and highest value in training and in the blocks that count for block `number`."""
    low, high = rules.trained_low.copy(), rules.trained_high.copy()
    for slot in range(_BLOCKS_KEPT):
        age = number - past.number[slot]
        for which in range(len(low)):
            if 0 < age - rules.delay[which] <= past.kept[slot]:
                low[which] = min(low[which], past.low[slot, which])
                high[which] = max(high[which], past.high[slot, which])
    return low, high


@njit(cache=True, nogil=True)
def _add_evidence(
    scores: np.ndarray,
    block: np.ndarray,
    start: int,
    low: np.ndarray,
    high: np.ndarray,
    rules: _Rules,
    held: np.ndarray,
) -> None:
    """Add each statistic's evidence: log(1 + its distance beyond its range, in widths of that range)."""
    value_range = max(high[0] - low[0], 1.0)
    doubt = min(max(_SETTLED / (rules.trained_samples + start), 1.0), _MOST_DOUBT)
    for which in range(len(low)):
        has_range = low[which] <= high[which]
        if not (rules.weight[which] > 0 and has_range):
            continue
        width = doubt * max(high[which] - low[which], rules.least_width[which] * value_range)
        peak, until = held[which]["evidence"], held[which]["until"]
        for position in range(len(scores)):
            beyond = block[which, position] - high[which]
            if rules.two_sided[which] and block[which, position] < low[which]:
                beyond = low[which] - block[which, position]
            evidence = np.log1p(beyond / width) if beyond > 0 else 0.0
            if evidence >= peak or start + position >= until:
                peak, until = evidence, start + position + _EVIDENCE_LASTS
            scores[position] += rules.weight[which] * peak / _EVIDENCE
        held[which]["evidence"], held[which]["until"] = peak, until


@njit(cache=True, nogil=True)
def _follow_alarm(scores: np.ndarray, start: int, alarm: np.void, joins_episodes: bool) -> None:
    """Keep an alarm's scores above 1 through short lulls, and cut its echoes to 1, for one alarm an episode."""
    for position in range(len(scores)):
        since, score = start + position - alarm["raised"], scores[position]
        is_on = since <= _HOLD
        if score <= 1:
            if is_on and joins_episodes:
                scores[position] = alarm["score"]
        elif joins_episodes and not is_on and since <= _EPISODE and score <= _STRONGER * alarm["highest"]:
            scores[position] = 1
        else:
            alarm["raised"], alarm["score"] = start + position, score
            alarm["highest"] = max(alarm["highest"], score) if is_on else score


@njit(cache=True, nogil=True)
def _remember(past: _Past, block: np.ndarray, number: int, kept: int) -> None:
    """Store a block's ranges in the ring. NaN takes no part in them."""
    slot = number % _BLOCKS_KEPT
    past.number[slot], past.kept[slot] = number, kept
    for which in range(block.shape[0]):
        low, high = np.inf, -np.inf
        for value in block[which]:
            if value < low:
                low = value
            if value > high:
                high = value
        past.low[slot, which], past.high[slot, which] = low, high
