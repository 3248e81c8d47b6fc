"""The sample-based metrics against one sort of the scores."""

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.sample_based import evaluate_samples
from esabench.metrics.samples import SampleSettings, ScoredRows
from esabench.metrics.truth import Truth
from esabench.metrics.vus import vus
from scripts.benchmarks.aspects import random_runs
from scripts.benchmarks.inputs import LIGHTWEIGHT, TEST_GRID, catalog
from scripts.benchmarks.timing import Options, seconds, within


def run(options: Options) -> None:
    rng, grid = np.random.default_rng(0), TEST_GRID
    rows = Truth(catalog(options), LIGHTWEIGHT, grid.start, grid.end, "all").rows
    truth, alarms = Intervals.of(grid.row_from(rows.start), grid.row_from(rows.end) + 1), random_runs(rng, 60_000)
    scores = rng.random(grid.rows, np.float32)
    volume, flag_based, sort = seconds(
        lambda: vus(ScoredRows(grid.rows, truth, alarms, scores, SampleSettings())),
        lambda: evaluate_samples(grid.rows, truth, alarms, None, SampleSettings()),
        lambda: np.sort(scores),
        repeats=9,
    )
    within("VUS of 7.36 million float32 scores, W = 100", volume, "`np.sort`", sort, 2)
    within("all flag-based sample metrics, 60,000 alarms", flag_based, "`np.sort`", sort, 1)
