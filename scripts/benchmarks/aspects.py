"""From flags or alarms to the five aspects."""

from functools import partial

import numpy as np

from esabench.data.alarms import Alarms
from esabench.intervals import Intervals
from esabench.metrics.aspects import evaluate
from esabench.metrics.truth import Truth
from scripts.benchmarks.inputs import LIGHTWEIGHT, TARGETS, TEST_GRID, catalog
from scripts.benchmarks.timing import Options, faster, seconds, within


def random_runs(rng: np.random.Generator, count: int) -> Intervals:
    """`count` runs of one or two rows that do not touch."""
    starts = rng.choice(TEST_GRID.rows // 4, count, replace=False) * 4 + rng.integers(2)
    return Intervals.of(starts, starts + rng.integers(1, 3, count))


def run(options: Options) -> None:
    rng, tables = np.random.default_rng(0), catalog(options)

    def five_aspects(alarms: Alarms, channels: list[str]) -> None:
        evaluate(Truth(tables, channels, TEST_GRID.start, TEST_GRID.end, "all"), alarms)

    flags = np.stack([random_runs(rng, 167).to_flags(TEST_GRID.rows) for _ in LIGHTWEIGHT], axis=1)
    ours, theirs = seconds(
        lambda: five_aspects(Alarms.from_flags(flags, TEST_GRID, LIGHTWEIGHT), LIGHTWEIGHT),
        lambda: [np.diff(column) for column in flags.view(np.int8).T],
        repeats=9,
    )
    faster("flags of 7,364,161 x 6 with 1,000 alarms, to five aspects", ours, "`np.diff` per column", theirs, 1)

    def alarms(count: int) -> Alarms:
        runs = {name: random_runs(rng, -(-count // len(TARGETS))) for name in TARGETS}
        return Alarms({name: Intervals(TEST_GRID.times(r.starts), TEST_GRID.times(r.ends)) for name, r in runs.items()})

    few, many, flood = seconds(
        *(partial(five_aspects, alarms(n), TARGETS) for n in (1000, 60_000, 2_500_000)), repeats=9
    )
    within("five aspects, 60,000 alarms on 58 targets", many, "1,000 alarms", few, 15)
    within("five aspects, 2.5 million alarms", flood, "60,000 alarms", many, 60)
