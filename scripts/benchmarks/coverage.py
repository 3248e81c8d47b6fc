"""How often an interval holds a simulated detector's true score."""

import numpy as np
import pandas as pd

from esabench.data.alarms import Alarms
from esabench.data.mission.catalog import Catalog
from esabench.intervals import Intervals
from esabench.metrics.aspects import evaluate
from esabench.metrics.ratios import f_score
from esabench.metrics.truth import Truth
from esabench.metrics.uncertainty import Bootstrap
from esabench.ranking.seeds import widened
from esabench.ranking.statistics import RESAMPLES
from scripts.benchmarks.timing import Options, print_header, print_row

_SPAN = 10**17


def run(options: Options) -> None:
    print_header("events", "recall", "false alarms", "in bursts of", "coverage of the 95% interval")
    for case in ((65, 0.6, 30, 1), (65, 0.6, 1000, 50), (65, 0.4, 3, 1), (350, 0.8, 100, 5), (10, 0.6, 5, 1)):
        print_row(*case, f"{coverage(*case, trials=2000):.1%}")
    print()
    print_header("series", "seeds", "spread over seeds", "from the series alone", "with the seeds")
    for case in ((30, 3, 0.0), (30, 3, 0.02), (30, 3, 0.05), (30, 5, 0.05), (30, 2, 0.05)):
        print_row(*case, *(f"{share:.1%}" for share in coverage_over_seeds(*case, trials=2000)))


def coverage_over_seeds(series: int, seeds: int, seed_spread: float, trials: int) -> tuple[float, float]:
    """Return the coverage of a mean over series, without and with the seeds taken in.

    Series differ with a deviation of 0.15. A seed moves all of them by `seed_spread`, and each by 0.05 of its own.
    """
    rng, held = np.random.default_rng(0), []
    weights = rng.multinomial(series, np.full(series, 1 / series), RESAMPLES) / series
    for _ in range(trials):
        values = rng.normal(0, 0.15, series) + rng.normal(0, seed_spread, (seeds, 1))
        values += rng.normal(0, 0.05, values.shape)
        ends = np.quantile(weights @ values.mean(axis=0), [0.025, 0.975]).tolist()
        with_seeds = widened(values.mean(), ends, [values.mean(axis=1).tolist()], 0.95)
        held.append([low <= 0 <= high for low, high in (ends, with_seeds)])
    return tuple(np.mean(held, axis=0))


def coverage(events: int, recall: float, false_alarms: int, burst: int, trials: int) -> float:
    """Events and bursts of false alarms arrive as Poisson processes with these means, and all are brief."""
    rng, bootstrap, held = np.random.default_rng(0), Bootstrap(), []
    true = f_score(events * recall / (events * recall + false_alarms), recall, 0.5)
    channels = pd.DataFrame({"subsystem": [None], "target": True}, ["a"])
    while len(held) < trials:
        starts = rng.integers(_SPAN - 10, size=rng.poisson(events))
        labels = pd.DataFrame({"event": range(len(starts)), "channel": "a", "start": starts, "end": starts + 10})
        labels["code"] = 1
        catalog = Catalog(channels, {}, pd.DataFrame({"Category": "Anomaly"}, labels["event"]), labels)
        bursts = rng.integers(_SPAN, size=rng.poisson(false_alarms / burst))[:, None] + 10 * np.arange(burst)
        raised = np.append(starts[rng.random(len(starts)) < recall], bursts)
        truth, alarms = Truth(catalog, ["a"], 0, _SPAN, "all"), Intervals.of(raised, raised + 1)
        if len(truth):
            counts = bootstrap.count(truth, alarms, evaluate(truth, Alarms({None: alarms})).outcome)
            ends = bootstrap.intervals([counts], 0.5)
            held.append(ends["event_f_low"] <= true <= ends["event_f_high"])
    return float(np.mean(held))
