"""CUDA against the CPU: on a pretend device always, and on a real one where there is one."""

import gc
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch

import esabench
from esabench.conf_files import CONF, options
from esabench.detectors import global_std
from esabench.detectors.dc_vae import DcVae
from esabench.detectors.global_std import GlobalStd
from esabench.detectors.gpu_memory import in_pieces
from esabench.detectors.hbos import Hbos
from esabench.detectors.iforest import IsolationForest
from esabench.detectors.knn import Knn
from esabench.detectors.nn.steps import Step
from esabench.detectors.pcc import Pcc
from esabench.detectors.telemanom import Telemanom
from esabench.errors import BatchTooLargeError, explanation
from tests.helpers import EXAMPLES, stored, telemetry, waves, write_mission
from tests.pretend.cuda import pretend_cuda

DETECTORS = [
    name for name in options("detector", [CONF, EXAMPLES]) if name not in ("timeeval", "series_model", "chronos")
]
BRIEF = {"max_epochs": 2, "max_steps": 3, "units": 4, "batch_size": 8}
NETWORKS = {
    "windowed": lambda **keys: Telemanom(window=20, **BRIEF | keys),
    "streaming": lambda **keys: Telemanom(window=20, mode="streaming", **BRIEF | keys),
    "dc_vae": lambda **keys: DcVae(**BRIEF | keys),
}


@pytest.fixture(params=["pretend", "real"])
def cuda(request):
    if request.param == "pretend":
        with pretend_cuda():
            yield
    elif torch.cuda.is_available():
        yield
    else:
        pytest.skip("needs a CUDA device")


def mission():
    values = waves(3200)
    values[[400, 2500], 0] += 9
    return write_mission(dict(zip("abc", values.T)), [("e1", "a", 400, 400), ("e2", "a", 2500, 2500)], test_start=2200)


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.quick_cases("real-*", "*-telemanom_esa", "*-dc_vae_esa_std3", "*-tcn", "*-knn", "*-next_row")
def test_every_detector_raises_the_cpus_alarms(cuda, detector):
    """Random draws differ between devices, so a network is trained on the GPU and its weights serve both."""
    keys = [*mission(), "max_epochs=1", "max_steps=2"]
    if detector.startswith("telemanom"):
        keys += ["detector.model.units=8", "detector.model.window=30"]
    on_gpu = esabench.run(detector, *keys, config_dir=EXAMPLES)
    Path("data/cache/scores").rename("gpu_scores")
    on_cpu = esabench.run(detector, *keys, "device=cpu", "paths.results=cpu", config_dir=EXAMPLES)
    assert on_gpu.record["device"] == "cuda:0"
    for file in Path("gpu_scores").glob("*/scores.npy"):
        wanted = np.load(Path("data/cache/scores", file.parent.name, file.name))
        np.testing.assert_allclose(np.load(file), wanted, rtol=1e-3, atol=1e-4 * np.nanmax(wanted))
    for count in ("false_alarms", "detected_events"):
        assert on_gpu.metrics[count] == pytest.approx(on_cpu.metrics[count], rel=0.02)


@pytest.mark.parametrize(
    ("mistake", "phrase"),
    [
        (lambda values: values - torch.zeros(len(values), 1), "same device"),
        (lambda values: torch.from_numpy(values.numpy()), "to numpy"),
        (lambda values: torch.ones(2)[(values[0] > 0).long()], "same device"),
    ],
)
def test_a_planted_mistake_is_caught_on_the_device_alone(cuda, monkeypatch, mistake, phrase):
    right, data = global_std.standardized, telemetry(waves(100))
    monkeypatch.setattr(global_std, "standardized", lambda *arguments: mistake(right(*arguments)))
    on_cpu, on_gpu = GlobalStd("cpu"), GlobalStd("cuda:0")
    on_cpu.fit(data), on_gpu.fit(data)
    on_cpu._distances(data, slice(None))
    with pytest.raises((RuntimeError, TypeError), match=phrase):
        on_gpu.score(data)


def losses(model):
    model.fit(telemetry(waves(2000)))
    return [epoch["validation_loss"] for epoch in model.history]


@pytest.mark.parametrize(("name", "keys"), [("windowed", {"dropout": 0.0}), ("dc_vae", {"sample": False})])
def test_a_captured_step_trains_as_an_eager_one(cuda, capfd, name, keys):
    captured, eager = (losses(NETWORKS[name](device="cuda:0", cuda_graph=graph, **keys)) for graph in (True, False))
    assert captured == pytest.approx(eager, rel=1e-3) and captured[0] != captured[-1]
    assert "without a CUDA graph" not in capfd.readouterr().err


@pytest.mark.parametrize("name", ["windowed", "dc_vae"])
def test_one_seed_gives_one_result_also_after_resuming(cuda, name):
    whole, other = (losses(NETWORKS[name](device="cuda:0", seed=seed)) for seed in (1, 2))
    for epochs in (1, 2):
        model = NETWORKS[name](device="cuda:0", seed=1, max_epochs=epochs)
        model.checkpoint = Path("checkpoint.pt")
        resumed = losses(model)
    assert whole == resumed != other


@dataclass(kw_only=True, eq=False)
class Linear(esabench.Network):
    penalty: object = None
    max_epochs: int = 1
    max_steps: int = 2

    def build(self, inputs, targets):
        return torch.nn.Linear(inputs, targets)

    def loss(self, batch):
        return self.module(batch).square().mean() + self.penalty(batch)


def test_training_is_deterministic_and_the_callers_settings_come_back(cuda):
    seen = set()

    def note_settings(_):
        seen.add((torch.backends.cudnn.deterministic, torch.are_deterministic_algorithms_enabled()))
        return 0

    losses(Linear(device="cuda:0", penalty=note_settings))
    assert seen == {(True, True)}
    assert not torch.backends.cudnn.deterministic and not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize("penalty", [lambda x: x.max().item(), lambda x: x[x > 0].sum(), lambda _: np.random.rand()])
def test_a_loss_that_a_graph_cannot_replay_runs_without_one(cuda, capfd, penalty):
    assert len(losses(Linear(device="cuda:0", penalty=penalty))) == 2
    assert "without a CUDA graph" in capfd.readouterr().err


@pytest.mark.parametrize(("channels", "on_gpu"), [(12, False), (13, True)])
def test_knn_keeps_its_tree_for_few_channels(channels, on_gpu):
    data = telemetry(np.random.default_rng(0).normal(size=(300, channels)))
    with pretend_cuda() as device:
        model = Knn(device="cuda:0")
        model.fit(data), model.score(data)
    assert (device.peak > 0) == on_gpu


MODELS = {
    **NETWORKS,
    "global_std": GlobalStd,
    "pcc": Pcc,
    "hbos": Hbos,
    "iforest": lambda **keys: IsolationForest(10, **keys),
    "knn": Knn,
}


@pytest.mark.parametrize("name", MODELS)
def test_a_small_card_gives_the_same_scores(name, monkeypatch):
    """Pieces follow the free memory. If another process then takes most of it, they are tried again smaller."""
    monkeypatch.setattr("esabench.detectors.telemanom._ROWS_IN_A_CHUNK", 50)
    data = telemetry(np.random.default_rng(0).normal(size=(2400, 14)))
    with pretend_cuda() as device:
        model = MODELS[name](device="cuda:0")
        model.fit(data)
        kept = device.peak = device.used
        wanted = model.score(data)
        need = device.peak - kept

        device.memory = kept + need // 2
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (device.memory - device.used, device.memory))
        np.testing.assert_allclose(model.score(data), wanted, rtol=1e-4, atol=1e-6)
        assert name == "knn" or device.refusals == 0  # KNN sizes its blocks when it is fitted.

        device.memory, device.hidden = 10**10, 10**10 - kept - need // 2
        np.testing.assert_allclose(model.score(data), wanted, rtol=1e-4, atol=1e-6)
        assert device.refusals > 0


@pytest.mark.parametrize("memory", [300_000, 700_000, 20_000_000])
def test_knn_with_more_training_rows_than_the_card_holds(memory):
    train, test = (telemetry(np.random.default_rng(rows).normal(size=(rows, 14))) for rows in (5000, 40))
    on_cpu = Knn()
    on_cpu.fit(train)
    with pretend_cuda(memory):
        model = Knn(device="cuda:0")
        model.fit(train)
        np.testing.assert_array_equal(model.score(test), on_cpu.score(test))


def test_training_that_fills_the_card_goes_on_with_the_telemetry_off_it(monkeypatch, capfd):
    with pretend_cuda():
        wanted = losses(NETWORKS["dc_vae"](device="cuda:0"))
        faults, step = [True, False, False], Step.__call__

        def fills_once(*arguments):
            if faults and faults.pop():
                raise torch.OutOfMemoryError("CUDA out of memory.")
            step(*arguments)

        monkeypatch.setattr(Step, "__call__", fills_once)
        assert losses(NETWORKS["dc_vae"](device="cuda:0")) == wanted and "kept off it" in capfd.readouterr().err


def test_the_advice_for_a_full_card_helps(cli):
    keys = ["run", *mission(), "detector=dc_vae_esa_std3", "max_epochs=1", "max_steps=1"]
    keys += ["mission.validation_start=2020-01-01T00:32:10"]
    with pretend_cuda(20_000_000):
        assert cli(*keys, "detector.model.batch_size=512").refused("GPU is full", "detector.model.batch_size")
        assert stored(file="run.json")[0]["status"] == "out_of_memory"
        assert cli(*keys, "detector.model.batch_size=8").code == 0
    with pretend_cuda(1000):
        result = cli("run", *mission(), "detector=hbos")
        assert result.refused("GPU is full", "device=cpu") and "batch_size" not in result.err


def test_a_job_leaves_the_cards_memory_free():
    gc.disable()
    try:
        with pretend_cuda() as device:
            esabench.run("dc_vae_esa_std3", *mission(), "max_epochs=1", "max_steps=1")
            assert device.peak > 0 and device.used == 0 and torch.cuda.empty_cache.called
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("words", "may_be_broken"),
    [
        ("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", False),
        ("cuDNN error: CUDNN_STATUS_ALLOC_FAILED", False),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", False),
        ("cuFFT error: CUFFT_ALLOC_FAILED", False),
        ("CUDA driver error: out of memory", False),
        ("GET was unable to find an engine to execute this computation", True),
        ("FIND was unable to find an engine to execute this computation after trying 5 plans.", True),
    ],
)
def test_each_librarys_words_for_a_full_card_are_known(words, may_be_broken):
    def fits_two(piece):
        if piece.stop - piece.start > 2:
            raise RuntimeError(words)

    def never_fits(_):
        raise RuntimeError(words)

    assert [piece for piece, _ in in_pieces(4, 4, fits_two)] == [slice(0, 2), slice(2, 4)]
    with pytest.raises(BatchTooLargeError, match="batch_size") as in_training:
        losses(Linear(penalty=never_fits))
    for line in (str(in_training.value), explanation(RuntimeError(words))):
        assert "GPU is full" in line and ("cuDNN cannot run" in line) == may_be_broken


def test_cudnns_other_errors_are_not_a_full_card():
    on_the_host = RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED")
    assert explanation(on_the_host).startswith("Out of memory")
    assert explanation(RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR")) is None


@pytest.mark.parametrize(("own", "wanted"), [({}, ":4096:8"), ({"CUBLAS_WORKSPACE_CONFIG": ":16:8"}, ":16:8")])
def test_cublas_gets_its_workspace_before_torch_is_imported(own, wanted):
    code = "import esabench, os, sys; print('torch' in sys.modules, os.environ['CUBLAS_WORKSPACE_CONFIG'])"
    environment = {name: value for name, value in os.environ.items() if name != "CUBLAS_WORKSPACE_CONFIG"} | own
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == f"False {wanted}\n"
