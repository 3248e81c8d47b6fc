"""What is particular to Telemanom and DC-VAE."""

import numpy as np
import pytest
import torch

from esabench.config.composing import Configs
from esabench.detectors.dc_vae import DcVae
from esabench.detectors.global_std import GlobalStd
from esabench.detectors.nn.windows import WindowSource
from esabench.detectors.telemanom import Forecaster, Telemanom
from esabench.thresholds import Dynamic, Fixed
from tests.helpers import CONFORMANCE, telemetry, waves


def untrained(model, values, targets=None):
    model.initialize(telemetry(values, targets=targets))
    model.module.eval()
    return model


def without_standardization(model, values):
    untrained(model, values, targets=3)
    model.standardizer.offset[:], model.standardizer.scale[:] = 0, 1
    return model


def test_telemanom_with_the_official_weights():
    case = np.load(CONFORMANCE / "telemanom_network.npz")
    model = without_standardization(Telemanom(), case["input"])
    model.module = Forecaster(5, 3, (8, 7), 10, 0.3).eval()
    weights = {"head.weight": case["02_dense.kernel"].T, "head.bias": case["02_dense.bias"]}
    for ours, theirs in (("first", "00_lstm"), ("second", "01_lstm")):
        for name, keras in (("weight_ih", "kernel"), ("weight_hh", "recurrent_kernel"), ("bias_ih", "bias")):
            weights[f"{ours}.{name}_l0"] = case[f"{theirs}.{keras}"].T
    model.module.load_state_dict(model.module.state_dict() | {k: torch.tensor(v) for k, v in weights.items()})

    windows = torch.tensor(case["input"]).float().unfold(0, 250, 1).transpose(1, 2)[:50]
    np.testing.assert_allclose(model.module(windows).detach(), case["output"], atol=1e-4)
    errors = np.abs(case["input"][:, :3] - np.pad(case["output"][:, 0], ((250, 0), (0, 0)), "edge"))
    np.testing.assert_allclose(model.score(telemetry(case["input"], targets=3)), errors, atol=1e-4)


def test_dc_vae_with_the_official_weights():
    case = np.load(CONFORMANCE / "dc_vae_network.npz")
    model = without_standardization(DcVae(units=6, latent=2, sample=False), case["input"])
    names = {"kernel": "weight", "gamma": "weight", "beta": "bias", "moving_mean": "running_mean"}
    names |= {"moving_variance": "running_var", "bias": "bias"}
    layers = [f"blocks.{3 * block + layer}" for block in range(5) for layer in (0, 2)] + ["mean", "spread"]
    weights = {
        f"{key[:7]}.{layers[int(key[7:9])]}.{names[key.split('.')[1]]}": torch.tensor(case[key].T)
        for key in case
        if "coder" in key
    }
    model.module.load_state_dict(model.module.state_dict() | weights)

    windows = torch.tensor(case["input"]).float().unfold(0, 256, 1)
    with torch.no_grad():
        m, q, *_ = model.module(windows, 0.0)
        assert float(model.loss(windows.transpose(1, 2))) == pytest.approx(case["loss"], rel=1e-5)
    np.testing.assert_allclose(m[:, :, -1], case["mean"], atol=1e-4)
    np.testing.assert_allclose(q[:, :, -1], case["spread"], atol=1e-4)
    for model.consistent_spread, root in ((False, 2), (True, 1)):
        scores = model.score(telemetry(case["input"], targets=3))
        wanted = np.abs(case["input"][255:, :3] - case["mean"]) / np.exp(case["spread"] / root)
        np.testing.assert_allclose(scores, np.pad(wanted, ((255, 0), (0, 0)), constant_values=np.nan), atol=1e-4)


@pytest.mark.parametrize("chunk", [100, 8192])
def test_dc_vaes_one_pass_equals_window_by_window(monkeypatch, chunk):
    monkeypatch.setattr("esabench.detectors.dc_vae._ROWS_AT_ONCE", {"cpu": chunk})
    monkeypatch.setattr("esabench.detectors.dc_vae._ROWS_OF_NOISE", 128)
    values = waves(600)
    model = untrained(DcVae(units=8), values)
    windows = torch.tensor(model.standardizer.transform(values)).float().unfold(0, 256, 1)
    with torch.no_grad():
        m, q, *_ = model.module(windows, model.noise(slice(0, 600)).unfold(1, 256, 1).transpose(0, 1))
    wanted = ((windows - m).abs() / (q / 2).exp())[:, :, -1]
    np.testing.assert_allclose(model.score(telemetry(values))[255:], wanted, atol=1e-5)


def test_streaming_equals_windowed_at_each_chunks_start_and_is_near_it_elsewhere(monkeypatch):
    monkeypatch.setattr("esabench.detectors.telemanom._ROWS_IN_A_CHUNK", 100)
    monkeypatch.setattr("esabench.detectors.telemanom._CHUNKS_AT_ONCE", {"cpu": 3})
    monkeypatch.setattr("esabench.detectors.telemanom._ROWS_AT_ONCE", {"cpu": 120})
    values = waves(777)
    windowed, streamed = (
        untrained(Telemanom(units=8, window=20, mode=mode), values).score(telemetry(values))
        for mode in ("windowed", "streaming")
    )
    np.testing.assert_allclose(streamed[20::100], windowed[20::100], atol=1e-6)
    assert 1e-5 < np.abs(streamed - windowed).max() < 0.05


def test_windowed_scoring_prints_its_expected_time(capfd):
    untrained(Telemanom(units=4), waves(400)).score(telemetry(waves(400)))
    assert "expected to take" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("model", "threshold"),
    [
        (Telemanom(units=16, window=30, learning_rate=0.01, max_epochs=4, mode="streaming"), Dynamic()),
        (DcVae(units=12, latent=3, window=180, batch_size=8, learning_rate=0.005, max_epochs=2), Fixed(3)),
    ],
)
@pytest.mark.slow
def test_it_learns_and_finds_what_global_std_misses(model, threshold):
    train, values = telemetry(waves(4000)), waves(4000, seed=1)
    values[3000:3060, 1] *= -1
    test, plain = telemetry(values, train=False), GlobalStd()
    model.fit(train), plain.fit(train)
    untrained_loss, *_, trained_loss = (epoch["validation_loss"] for epoch in model.history)
    assert trained_loss < 0.25 * untrained_loss
    flags = threshold.flags(model.score(test), test)
    assert flags[3000:3060, 1].any() and flags[:2800].mean() < 0.01 and plain.score(test).max() < 3


@pytest.mark.parametrize("model", [Telemanom(units=4, window=20, mode="streaming"), DcVae(units=4)])
def test_a_series_that_does_not_fit_is_streamed_to_the_same_scores(monkeypatch, model):
    data = telemetry(waves(700))
    resident = untrained(model, waves(700)).score(data)
    starts = np.array([5, 0, 680])
    batches = [
        torch.cat([*WindowSource(data, model.standardizer, "cpu", r).batches(starts, 20, 2)]) for r in (True, False)
    ]
    assert batches[0].shape == (3, 20, 3) and torch.equal(*batches)
    monkeypatch.setattr("esabench.detectors.nn.windows._MOST_BYTES_ON_CPU", 0)
    np.testing.assert_array_equal(model.score(data), resident)


@pytest.mark.parametrize(
    ("keys", "lstm", "vae"),
    [
        ("mission=mission1", 80, 32),
        ("mission=mission1 channels=full phase=3_months", 134, 16),
        ("mission=mission2 channels=full", 147, 32),
        ("mission=mission2 phase=1_months channels=[channel_18]", 80, 16),
        ("mission=custom", 80, 32),
    ],
)
def test_the_papers_settings_are_the_defaults(keys, lstm, vae):
    for name, wanted in (("telemanom_esa_pruned", Telemanom(units=lstm)), ("dc_vae_esa_std5", DcVae(units=vae))):
        config = Configs().resolve("run", [f"detector={name}", *keys.split()])["detector"]["model"]
        assert all(getattr(wanted, key) == value for key, value in config.items() if key != "_target_")
        assert (config["max_epochs"], config["max_steps"], config.get("mode", "windowed")) == (1000, 1000, "windowed")
