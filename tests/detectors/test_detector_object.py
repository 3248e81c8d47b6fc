"""`Detector.fit` and `detect` give what a run gives, which takes the same steps through the cache."""

import copy

import numpy as np
import pytest

from esabench.checker import scene
from esabench.config.composing import Configs
from esabench.pipeline.cached_detection import CachedDetection
from esabench.pipeline.job import Job
from esabench.store.stages import NoCache
from esabench.workbench.recompute import same_alarms


@pytest.mark.parametrize(
    "keys",
    [
        ["detector=global_std3", "post.merge_gap=5min", "post.hold=2min"],
        ["detector=pcc", "threshold=calibrated", "threshold.per=1h"],
        ["detector=robust_limits", "+detector.model.off_grid=true"],
        ["detector=ensemble", "detector.model.members=[pcc,global_std5]", "detector.model.votes=all"],
    ],
)
def test_a_fitted_detector_raises_the_alarms_of_a_run(keys):
    detector = Job(Configs().resolve("run", keys)).detector_on("cpu")
    train = scene.training().telemetry(labelled=True)
    test = scene.test().with_anomalies(scene.PLACES).telemetry(labelled=False)

    of_run, _ = CachedDetection(copy.deepcopy(detector), train, test, NoCache()).run()
    direct = detector.fit(train).detect(test)

    assert len(direct.alarms) and same_alarms(direct.alarms, of_run.alarms)
    np.testing.assert_array_equal(direct.scores, of_run.scores)
