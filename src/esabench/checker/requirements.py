"""The paper's requirements. R1 to R8 compare the responses to a changed and the usual scene, and R9 is timed."""

import copy
import math
import time
import tracemalloc
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from esabench.checker import scene
from esabench.checker.responses import Finding, FittedCopy
from esabench.checker.scene import PLACES
from esabench.config.components import parameters_of_class
from esabench.console import duration
from esabench.pipeline.detector import Detector

TITLES = {
    "R1": "binary output",
    "R2": "online",
    "R3": "finds a broken relation",
    "R4": "copes with anomalies in training",
    "R5": "names the affected channels",
    "R6": "tells targets from other inputs",
    "R7": "quiet on a known rare event",
    "R8": "uses irregular timestamps",
    "R9": "cost at Mission1's size",
}
_MOST_SECONDS, _MOST_GIGABYTES = 24 * 3600, 32  # What R9 allows on one workstation.
Outcome = tuple[str | None, str]
"""A verdict, or None where this detector cannot be measured; and the evidence."""
_BLIND: Outcome = None, "it misses even a plain anomaly here"
_MISSION1_ROWS = 7_364_161
_SIZES = [6000 * 4**step for step in range(5)]
_ENOUGH_SECONDS, _LONGEST_TIMING = 0.4, 5
_ENOUGH_ROWS = 96_000
"""On fewer, a detector that works in chunks has not filled one, and its memory would seem to grow with the data."""


def findings(detector: Detector, fitted: FittedCopy, declared: Mapping[str, object]) -> Iterator[Finding]:
    tests = _Requirements(detector, fitted)
    repeats = not fitted.responds_otherwise(scene.test())
    checks = {"R2": tests.online, "R3": tests.relation, "R4": tests.contamination, "R5": tests.channels}
    checks |= {"R6": tests.inputs, "R7": tests.rare_events, "R8": tests.raw_samples}
    yield Finding("R1", TITLES["R1"], "yes", f"through the threshold {type(detector.threshold).__name__}")
    for name, check in checks.items():
        verdict, detail = check() if repeats else (None, "its scores do not repeat")
        if name in declared:
            detail += f"; declared: {declared[name]}"
        yield Finding(name, TITLES[name], verdict or ("declared" if name in declared else "unknown"), detail)
    yield _cost(detector, fitted)


def _is_majority(count: int) -> bool:
    return count > len(PLACES) / 2


class _Requirements:
    def __init__(self, detector: Detector, fitted: FittedCopy) -> None:
        self._detector, self._fitted, self._test = detector, fitted, scene.test()
        self._anomalies = fitted.respond(self._test.with_anomalies(PLACES))
        self._finds_anomalies = _is_majority(fitted.alarmed(self._anomalies))

    def online(self) -> Outcome:
        ahead, post = self._fitted.read_ahead.rows, self._detector.post
        if ahead is None:
            return None, "the probe could not tell"
        if ahead >= scene.TEST_ROWS:
            return "no", "a change moves output long before it: it reads the whole test set"
        delay = post.delay + post.lead
        declared = f"; post-processing declares a delay of {duration(delay / 1e9)}" if delay else ""
        if ahead:
            return "delayed", f"it looks {ahead:,} {'row' if ahead == 1 else 'rows'} ahead{declared}"
        return "delayed" if delay else "yes", f"changing the future changes no earlier score or flag{declared}"

    def relation(self) -> Outcome:
        values = self._test.values[:, 1].copy()
        crossings = np.flatnonzero(np.diff(np.sign(self._test.values[:, 0])))
        # Each stretch begins and ends where the channel passes 0, so that mirroring it makes no jump.
        places = [slice(crossings[crossings <= p.start][-1], crossings[crossings >= p.stop][0]) for p in PLACES]
        for rows in places:
            values[rows] *= -1
        found = self._fitted.alarmed(self._fitted.respond(self._test.with_column(1, values)), places)
        return "yes" if _is_majority(found) else "no", f"{found} of {len(places)} mirrored stretches found"

    def contamination(self) -> Outcome:
        if not self._finds_anomalies:
            return _BLIND
        places = [slice(start, start + 60) for start in range(1300, 5800, 900)]
        fitted = FittedCopy(self._detector, scene.training().with_anomalies(places))
        found = fitted.alarmed(fitted.respond(self._test.with_anomalies(PLACES)))
        detail = f"{found} of {len(PLACES)} found with the like labelled in training"
        return "yes" if _is_majority(found) else "no", detail

    def channels(self) -> Outcome:
        if self._anomalies.flags.shape[1] == 1:
            return "no", "its flags name no channel"
        if not self._finds_anomalies:
            return _BLIND
        gains = sum(self._anomalies.flags[rows].sum(0) - self._fitted.usual.flags[rows].sum(0) for rows in PLACES)
        named = np.flatnonzero(gains >= np.max(gains) / 2)
        detail = f"an anomaly on channel_3 raises {', '.join(scene.TARGETS[i] for i in named)}"
        if list(named) == [2]:
            return "yes", detail
        return "partly" if 2 in named else "no", detail

    def inputs(self) -> Outcome:
        moved = self._test.shifted(PLACES, [scene.OTHER], 4)
        first_rows = [slice(rows.start, rows.start + 1) for rows in PLACES]
        response = self._fitted.respond(moved.shifted(first_rows, [scene.TELECOMMAND], 1))
        if not self._fitted.usual.differs(response):
            return "partly", "it neither reads other inputs nor alarms on them"
        if self._fitted.alarmed(response):
            return "no", "it alarms when only other inputs move"
        return "yes", "it reads other inputs, and does not alarm on them"

    def rare_events(self) -> Outcome:
        flags = self._fitted.respond(self._test.with_rare_events(PLACES)).flags
        loud = sum(bool(flags[rows].any(1).sum() > self._fitted.usual.flags[rows].any(1).sum()) for rows in PLACES)
        if not loud and not self._finds_anomalies:
            return _BLIND
        return "no" if loud else "yes", f"it alarms on {loud} of {len(PLACES)} repeats"

    def raw_samples(self) -> Outcome:
        if self._fitted.responds_otherwise(replace(self._test, jitter=scene.PERIOD // 3)):
            return "yes", "its output follows the raw samples' times"
        if self._fitted.responds_otherwise(replace(self._test, spikes=True)):
            return "partly", "it reads the samples between the rows, but not their times"
        return "no", "it reads the grid alone"


def _cost(detector: Detector, fitted: FittedCopy) -> Finding:
    """Return R9: time and memory at Mission1's size. A budget fixes a network's training time, which is left out."""
    has_budget = "max_steps" in parameters_of_class(type(detector.model))

    def cost(rows: int, traced: bool = False, seed: int = 0) -> float:
        train = scene.training(rows, seed).telemetry(labelled=True)
        test = scene.test(rows, seed + 1).telemetry(labelled=False)
        began, was_tracing = time.perf_counter(), tracemalloc.is_tracing()
        if traced:
            tracemalloc.start()
        try:
            timed = fitted.detector if has_budget else copy.deepcopy(detector).fit(train)
            timed.detect(test)
            return tracemalloc.get_traced_memory()[1] if traced else time.perf_counter() - began
        finally:
            if not was_tracing:
                tracemalloc.stop()

    seconds = [cost(_SIZES[0])]
    for rows in _SIZES[1:]:
        enough, taken = _ENOUGH_SECONDS if rows >= _ENOUGH_ROWS else _LONGEST_TIMING, cost(rows)
        if taken > enough:
            # It may have paid a cost that comes only once, such as compiling. Other rows keep a cache from answering.
            taken = min(taken, cost(rows, seed=2))
        seconds.append(taken)
        if taken > enough:
            break
    gigabytes = _projected(cost(rows // 4, traced=True), cost(rows, traced=True), rows) / 1e9
    work = getattr(detector.model, "scoring_verb", "scoring") if has_budget else "fitting and scoring"
    projected = _projected(seconds[-2], seconds[-1], rows)
    detail = (
        f"roughly {duration(projected)} and {gigabytes:.1f} GB of NumPy arrays "
        f"for {work} the lightweight set, from {rows:,} rows"
    )
    is_reasonable = projected <= _MOST_SECONDS and gigabytes <= _MOST_GIGABYTES
    return Finding("R9", TITLES["R9"], "yes" if is_reasonable else "no", detail)


def _projected(quarter: float, whole: float, rows: int) -> float:
    """Return the cost at Mission1's size, from those of `rows` and of a quarter as many."""
    power, factor = min(math.log(whole / quarter, 4), 2), _MISSION1_ROWS / rows
    if power > 1:
        return whole * factor**power
    without_fixed_cost = max(whole - quarter, 0) / 0.75
    return whole + without_fixed_cost * (factor - 1)
