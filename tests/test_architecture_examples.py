"""The metric and the detector that docs/architecture.md adds."""

import re

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.samples import SampleSettings, ScoredRows
from tests.helpers import ROOT, telemetry, waves


def example(name):
    names = {}
    for source in re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.DOTALL):
        exec(source, names)
    return names[name]


def test_the_metric_gives_the_jaccard_index():
    samples = ScoredRows(10, Intervals.of([2], [6]), Intervals.of([4], [7]), np.empty(0), SampleSettings())
    assert example("jaccard")(samples) == {"jaccard": 2 / 5}


def test_the_detector_scores_a_spike_highest():
    model, values = example("MeanDistance")(), waves(200, 1)
    values[120, 1] += 50
    model.fit(telemetry(waves(500)))
    scores = model.score(telemetry(values, train=False))
    assert np.unravel_index(scores.argmax(), scores.shape) == (120, 1)
