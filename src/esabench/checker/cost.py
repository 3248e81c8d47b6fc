"""R9: time and memory at Mission1's size, projected from made-up telemetry of growing size."""

import copy
import math
import time
import tracemalloc

from esabench.checker import scene
from esabench.checker.requirements import TITLES
from esabench.checker.responses import Finding, FittedCopy
from esabench.config.components import parameters_of_class
from esabench.console import duration
from esabench.pipeline.detector import Detector

_MISSION1_ROWS = 7_364_161
_SIZES = [6000 * 4**step for step in range(5)]
_ENOUGH_SECONDS = 0.4


def finding(detector: Detector, fitted: FittedCopy) -> Finding:
    """Return the finding R9. For a network only scoring is projected, since its budget fixes its training time."""
    has_budget = "max_steps" in parameters_of_class(type(detector.model))

    def cost(rows: int, traced: bool = False) -> float:
        train, test = scene.training(rows).telemetry(labelled=True), scene.test(rows).telemetry(labelled=False)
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
        seconds.append(cost(rows))
        if seconds[-1] > _ENOUGH_SECONDS:
            break
    gigabytes = _projected(cost(rows // 4, traced=True), cost(rows, traced=True), rows) / 1e9
    work = getattr(detector.model, "scoring_verb", "scoring") if has_budget else "fitting and scoring"
    detail = (
        f"roughly {duration(_projected(seconds[-2], seconds[-1], rows))} and {gigabytes:.1f} GB of NumPy arrays "
        f"for {work} the lightweight set, from {rows:,} rows"
    )
    return Finding("R9", TITLES["R9"], "projected", detail)


def _projected(quarter: float, whole: float, rows: int) -> float:
    """Return the cost at Mission1's size, from those of `rows` and of a quarter as many."""
    power, factor = min(math.log(whole / quarter, 4), 2), _MISSION1_ROWS / rows
    if power > 1:
        return whole * factor**power
    without_fixed_cost = max(whole - quarter, 0) / 0.75
    return whole + without_fixed_cost * (factor - 1)
