"""CUDA against the CPU."""

from pathlib import Path

import numpy as np
import pytest
import torch

from esabench.detectors.dc_vae import DcVae
from esabench.detectors.telemanom import Telemanom
from esabench.pipeline import detection
from esabench.pipeline.benchmark import DETECTOR_SETS
from esabench.pipeline.config import Configs
from esabench.pipeline.job import Job
from esabench.pipeline.overrides import as_typed
from tests.helpers import mini, stored, telemetry, waves

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("detector", DETECTOR_SETS["paper"])
def test_cuda_gives_the_cpus_scores_and_flags(detector):
    job = Job(
        Configs().resolve("run", [*map(as_typed, mini()), f"detector={detector}", "max_epochs=1", "max_steps=20"])
    )
    train, test, results = job.dataset.train, job.dataset.test, []
    for device in ("cuda:0", "cpu"):
        model, threshold = job.build("model", device), job.build("threshold", device)
        if Path("network.pt").exists():  # Random draws differ between devices, so both score with the GPU's weights.
            model.load(Path())
        else:
            model.fit(train)
            if detection.can_be_stored(model):
                model.save(Path())
        scores = model.score(test)
        training = (
            detection.scores_of(detector, model, train, True) if detection.uses_training_scores(threshold) else None
        )
        results.append((scores, detection.flags_of(detector, threshold, train, training, test, scores)))
    (scores, flags), (cpu_scores, cpu_flags) = results
    np.testing.assert_allclose(scores, cpu_scores, rtol=1e-3, atol=1e-4 * np.nanmax(cpu_scores))
    assert (flags != cpu_flags).mean() <= (0 if detector in DETECTOR_SETS["classical"] else 0.002)


@pytest.mark.parametrize("make", [lambda **k: Telemanom(dropout=0.0, **k), lambda **k: DcVae(sample=False, **k)])
def test_a_captured_step_trains_as_an_eager_one(make, capfd):
    models = [make(max_epochs=2, max_steps=10, device="cuda:0", cuda_graph=graph) for graph in (True, False)]
    for model in models:
        model.fit(telemetry(waves(3000)))
    captured, eager = ([epoch["validation_loss"] for epoch in model.history] for model in models)
    assert captured == pytest.approx(eager, rel=0.01) and "without a CUDA graph" not in capfd.readouterr().err


def test_streaming_on_cuda():
    model, on_cpu, data = (*(Telemanom(mode="streaming", device=d) for d in ("cuda:0", "cpu")), telemetry(waves(9000)))
    model.initialize(data), on_cpu.initialize(data)
    np.testing.assert_allclose(model.score(data), on_cpu.score(data), atol=1e-4)


def test_auto_picks_cuda(cli):
    assert cli("run", *mini()).code == 0 and torch.cuda.is_initialized()
    assert stored(file="run.json")[0]["device"].startswith("cuda")
