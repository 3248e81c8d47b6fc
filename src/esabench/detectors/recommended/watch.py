"""From statistics to scores: how far they leave the ranges seen so far, and when that is an alarm."""

from collections.abc import Collection

import numpy as np
from numba import njit

from esabench.detectors.recommended.design import Design

BLOCK = 64
"""Ranges are renewed once in this many samples."""
HOLD = 16
"""For how many samples an alarm outlasts its evidence."""
SETTLED = 4096
"""After fewer samples than this, a range is likely to be incomplete."""
_MOST_DOUBT = 4.0
_STRONGER = 2.0  # Within an episode, a new alarm needs this many times the score of the last.
_BLOCKS_KEPT = 256
_ALARMED_BLOCKS_KEPT = 6  # Soon forgotten, so that an anomaly does not hide its own repetition.

# Records that compiled code can change in place.
_WATCHED = np.dtype(
    [
        *[("weight", "f8"), ("two_sided", "i8"), ("least_width", "f8"), ("delay", "i8")],
        *[("trained_low", "f4"), ("trained_high", "f4"), ("low", "f4"), ("high", "f4")],
        *[("peak", "f8"), ("until", "i8")],
    ]
)
"""A statistic's settings, its range in training and now, its latest peak of evidence, and until when that lasts."""
_ALARM = np.dtype([("raised", "f8"), ("score", "f8"), ("highest", "f8")])
"""The latest sample that raised the alarm, that sample's score, and the alarm's highest score."""
_PAST = np.dtype([("low", "f4"), ("high", "f4"), ("first", "i4"), ("last", "i4")])
"""A statistic's range in one block, and the numbers of the first and the last block for which that counts."""


class Watch:
    """One pass over a series of statistics. `low` and `high` are their ranges over `trained_samples` samples."""

    def __init__(
        self, design: Design, low: np.ndarray, high: np.ndarray, trained_samples: int, parts: Collection[str]
    ) -> None:
        self._watched = np.zeros(len(design.statistics), _WATCHED)
        for position, own in enumerate(design.statistics):
            settings = own.weight * (own.part in parts), own.two_sided, own.least_width, own.delay // BLOCK
            self._watched[position] = (*settings, low[position], high[position], 0, 0, 0, 0)
        self._past = np.zeros((_BLOCKS_KEPT, len(design.statistics)), _PAST)
        self._past["last"] = -1
        self._alarm = np.array([(-np.inf, 0, 0)], _ALARM)
        self._design, self._trained_samples, self._seen = design, trained_samples, 0
        self._adapts, self._joins_episodes = "adaptation" in parts, "episodes" in parts

    def advance(self, statistics: np.ndarray) -> np.ndarray:
        """Return the scores of the next samples, given as statistics x samples."""
        first, design = self._seen, self._design
        self._seen += statistics.shape[1]
        rules = self._trained_samples, design.evidence, design.evidence_lasts, design.episode
        return _scores(
            statistics, first, self._watched, self._past, self._alarm, *rules, self._adapts, self._joins_episodes
        )


@njit(cache=True, nogil=True)
def doubt(samples: int) -> float:
    """Return how many times as wide a range counts if it rests on this many samples."""
    return min(max(SETTLED / samples, 1.0), _MOST_DOUBT)


@njit(cache=True, nogil=True)
def _scores(
    statistics: np.ndarray,
    first: int,
    watched: np.ndarray,
    past: np.ndarray,
    alarm: np.ndarray,
    trained_samples: int,
    unit: float,
    lasts: int,
    episode: int,
    adapts: bool,
    joins_episodes: bool,
) -> np.ndarray:
    """Return the scores of the samples from number `first` on, and bring the three record arrays up to date."""
    scores = np.zeros(statistics.shape[1], np.float32)
    start, end = first, first + len(scores)
    while start < end:
        number = start // BLOCK
        stop = min((number + 1) * BLOCK, end)
        piece, own = statistics[:, start - first : stop - first], scores[start - first : stop - first]
        if start % BLOCK == 0:
            _begin_block(watched, past, number)
        _add_evidence(own, piece, start, watched, doubt(trained_samples + number * BLOCK), unit, lasts)
        _follow_alarm(own, start, alarm[0], episode, joins_episodes)
        if adapts:
            in_episode = number * BLOCK - alarm[0]["raised"] <= episode
            _remember(past, watched, piece, number, _ALARMED_BLOCKS_KEPT if in_episode else _BLOCKS_KEPT)
        start = stop
    return scores


@njit(cache=True, nogil=True)
def _begin_block(watched: np.ndarray, past: np.ndarray, number: int) -> None:
    """Set each range to that of training and of the blocks that count now, and clear this block's place in the ring."""
    for which in range(len(watched)):
        low, high = watched[which]["trained_low"], watched[which]["trained_high"]
        for slot in range(_BLOCKS_KEPT):
            block = past[slot, which]
            if block["first"] <= number <= block["last"]:
                low, high = min(low, block["low"]), max(high, block["high"])
        watched[which]["low"], watched[which]["high"] = low, high
        block = past[number % _BLOCKS_KEPT, which]
        block["low"], block["high"] = np.inf, -np.inf


@njit(cache=True, nogil=True)
def _add_evidence(
    scores: np.ndarray, piece: np.ndarray, start: int, watched: np.ndarray, widening: float, unit: float, lasts: int
) -> None:
    """Add each statistic's evidence: log(1 + its distance beyond its range, in widths of that range)."""
    value_range = max(watched[0]["high"] - watched[0]["low"], 1.0)
    for which in range(len(watched)):
        own = watched[which]
        low, high, weight, two_sided = own["low"], own["high"], own["weight"], own["two_sided"]
        if not (weight > 0 and low <= high):
            continue
        width = widening * max(high - low, own["least_width"] * value_range)
        peak, until = own["peak"], own["until"]
        for position in range(len(scores)):
            beyond = piece[which, position] - high
            if two_sided and piece[which, position] < low:
                beyond = low - piece[which, position]
            evidence = np.log1p(beyond / width) if beyond > 0 else 0.0
            if evidence >= peak or start + position >= until:
                peak, until = evidence, start + position + lasts
            if peak > 0:
                scores[position] += weight * peak / unit
        own["peak"], own["until"] = peak, until


@njit(cache=True, nogil=True)
def _follow_alarm(scores: np.ndarray, start: int, alarm: np.void, episode: int, joins_episodes: bool) -> None:
    """Keep an alarm's scores above 1 through short lulls, and cut its echoes to 1, for one alarm an episode."""
    for position in range(len(scores)):
        since, score = start + position - alarm["raised"], scores[position]
        is_on = since <= HOLD
        if score <= 1:
            if is_on and joins_episodes:
                scores[position] = alarm["score"]
        elif joins_episodes and not is_on and since <= episode and score <= _STRONGER * alarm["highest"]:
            scores[position] = 1
        else:
            alarm["raised"], alarm["score"] = start + position, score
            alarm["highest"] = max(alarm["highest"], score) if is_on else score


@njit(cache=True, nogil=True)
def _remember(past: np.ndarray, watched: np.ndarray, piece: np.ndarray, number: int, kept: int) -> None:
    """Widen block `number`'s ranges in the ring by a piece of that block. NaN takes no part in them."""
    for which in range(len(watched)):
        block, delay = past[number % _BLOCKS_KEPT, which], watched[which]["delay"]
        low, high = block["low"], block["high"]
        for value in piece[which]:
            if value < low:
                low = value
            if value > high:
                high = value
        block["low"], block["high"] = low, high
        block["first"], block["last"] = number + delay + 1, number + delay + kept
