"""Chronos: with a stand-in for the library, and with real weights where the extra is installed."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import esabench
from esabench.detectors import chronos
from esabench.detectors.chronos import Chronos
from tests.helpers import plain_mission, plug_in, telemetry, waves

TINY = "amazon/chronos-bolt-tiny"


class MeanForecaster:
    """Forecasts the context's mean, between quantiles that lie as far from it as the number in its folder says."""

    def __init__(self, name, **_):
        self.reach, self.batches = float(Path(name, "model.safetensors").read_text()), []
        self.inner_model = torch.nn.ParameterList([torch.tensor([self.reach])])

    def predict_quantiles(self, inputs, horizon, levels):
        self.batches.append(len(inputs))
        offsets = (torch.tensor(levels) - 0.5) / 0.4 * self.reach
        return torch.stack(inputs).nanmean(1)[:, None, None].expand(-1, horizon, 1) + offsets, None


@pytest.fixture
def weights(monkeypatch):
    library = SimpleNamespace(BaseChronosPipeline=SimpleNamespace(from_pretrained=MeanForecaster))
    monkeypatch.setitem(sys.modules, "chronos", library)
    Path("weights").mkdir()
    Path("weights/model.safetensors").write_text("1")
    return Path("weights/model.safetensors")


def test_a_score_is_the_error_over_the_quantiles_width(weights):
    model = Chronos("weights", context=32, horizon=8, window=1)
    model.fit(telemetry(np.tile([-1, 1], 100)))  # Each error is 1 / (2 + 0.5), so the unit is 0.4 + 0.05.
    scores = model.score(telemetry([0] * 40 + [9], train=False))[:, 0]
    assert np.isnan(scores[:32]).all() and scores[32:] == pytest.approx([0] * 8 + [9 / 2.5 / 0.45])


def depends_on_its_history_alone(model, tolerance):
    model.fit(telemetry(waves(300)))
    test, history = telemetry(waves(700, 1), train=False), model.rows_of_history
    whole = model.score(test)
    for first, stop in [(303, 304), (322, 700), (651, 660)]:
        np.testing.assert_allclose(model.score(test[first - history : stop])[history:], whole[first:stop], tolerance)
    return np.isfinite(whole[100:]).all()


def test_a_score_depends_on_the_stated_history_alone_and_targets_share_batches(weights):
    assert depends_on_its_history_alone(Chronos("weights", context=50, horizon=16, window=4, batch_size=6), 1e-6)
    assert max(chronos._load("weights", "cpu")[0].batches) == 6


def test_other_weights_in_the_folder_are_not_taken_for_the_same(weights):
    keys = [*plain_mission(), "detector.model.name=weights", "detector.model.window=4", "keep_model=true", "device=cpu"]
    run = esabench.run("chronos", *keys)
    assert run.metrics["detected_events"] == 1 and len(esabench.open_run(run.folder).apply("mission"))
    weights.write_text("1000")
    with pytest.raises(esabench.EsabenchError, match="not those that this detector was fitted with"):
        esabench.open_run(run.folder).apply("mission")
    assert esabench.run("chronos", *keys).metrics["detected_events"] == 0


def test_a_wrong_name_or_a_missing_extra_gets_one_line(weights, cli, monkeypatch):
    keys = ["run", *plain_mission(), "detector=chronos"]
    assert cli(*keys, "detector.model.name=absent").refused("name=absent is neither")
    monkeypatch.setitem(sys.modules, "chronos", None)
    assert cli(*keys).refused("pip install 'esabench[chronos]'")


@pytest.fixture
def real_weights():
    """No test reaches the hub, so the weights must be in its cache."""
    pytest.importorskip("chronos")
    if not pytest.importorskip("huggingface_hub").try_to_load_from_cache(TINY, "model.safetensors"):
        pytest.skip(f"needs the weights: hf download {TINY}")


@pytest.mark.slow
def test_real_weights(cli, real_weights):
    assert depends_on_its_history_alone(Chronos(TINY, context=128), 1e-3)
    assert cli("check", "detector=chronos", f"detector.model.name={TINY}", "detector.model.context=64").code == 0
    run = esabench.run("chronos", *plain_mission(), f"detector.model.name={TINY}", "keep_model=true")
    assert run.metrics["detected_events"] == 1 and len(esabench.open_run(run.folder).apply("mission"))


@pytest.mark.slow
def test_a_plug_in_that_holds_a_real_pipeline_is_kept(real_weights):
    source = f"""
        import torch
        from chronos import BaseChronosPipeline
        class Model:
            def fit(self, train):
                self.pipeline = BaseChronosPipeline.from_pretrained("{TINY}")
            def score(self, test):
                median = self.pipeline.predict(torch.tensor(test.column("a")[:20]), 1)[0, 4, 0].item()
                return np.abs(test.column("a") - median) / 20
    """
    plug_in("mine", source)
    run = esabench.run("mine", *plain_mission(), "keep_model=true", config_dir="plugs")
    assert len(esabench.open_run(run.folder, trust=True).apply("mission")) == 2
