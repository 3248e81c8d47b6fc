"""Choosing a device, on machines with good, old and broken cards."""

import os
import re
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch

import esabench
from esabench.checker import agreement
from esabench.pipeline.resources import cards, devices
from tests.helpers import command, mini, plug_in, scoring
from tests.pretend.cuda import pretend_cuda


@pytest.fixture
def install(monkeypatch):
    """Give the machine an nvidia-smi that lists a card, and a torch that does not see it."""

    def install(line, build="13.0"):
        program = Path("bin/nvidia-smi")
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\necho '{line}'\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{program.parent.absolute()}:{os.environ['PATH']}")
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(torch.version, "cuda", build)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
        cards.installed_cards.cache_clear()

    yield install
    cards.installed_cards.cache_clear()


@pytest.mark.parametrize(
    ("card", "build", "advice"),
    [
        ("GTX 1080, 580.65, 6.1", "13.0", "TORCH_BUILD=cu126 scripts/setup"),
        ("RTX 3090, 470.1", "13.0", "update the driver to 525 or newer, and install the build for CUDA 12.6"),
        ("RTX 3090, 580.65, 8.6", None, "TORCH_BUILD=default scripts/setup"),
        ("K80, 470.1, 3.7", "13.0", "set device=cpu"),
    ],
)
def test_a_card_that_torch_cannot_use_gets_one_line(cli, install, card, build, advice):
    install(card, build)
    keys = [*mini(), "channels=[channel_18]"]
    (line,) = cli("run", *keys).err.splitlines()
    assert line.startswith("warning: Running on the CPU") and card.partition(",")[0] in line and advice in line
    assert cli("run", *keys, "device=cuda").refused(advice)


@pytest.mark.parametrize(
    ("capability", "driver", "installed", "new_driver", "new_build"),
    [
        (5.0, "580.1", "13.0", None, "cu126"),
        (7.0, "535.1", "13.0", None, "cu126"),
        (7.0, "535.1", "12.8", None, "cu126"),
        (7.0, "535.1", "12.6", None, None),
        (7.5, "580.1", "13.0", None, None),
        (8.6, "550.1", "13.0", None, "cu126"),
        (8.6, "550.1", None, None, "cu126"),
        (8.6, "550.1", "12.8", None, None),
        (8.6, "470.1", "12.6", "525", None),
        (9.0, "580.1", "12.6", None, None),
        (12.0, "570.1", "13.0", "580", None),
        (12.0, "570.1", "12.6", "580", "default"),
        (10.0, "580.1", "12.6", None, "default"),
    ],
)
def test_the_advice_is_a_build_that_serves_the_card(capability, driver, installed, new_driver, new_build):
    advice = cards.remedy(cards.Card("card", driver, capability), installed) or ""
    assert re.findall(r"driver to (\d+)", advice) == ([new_driver] if new_driver else [])
    assert re.findall(r"TORCH_BUILD=(\w+)", advice) == ([new_build] if new_build else [])


def test_the_advised_torch_is_the_locked_one():
    root = Path(__file__).parents[2]
    assert f"torch=={cards.LOCKED_TORCH}" in (root / "requirements.lock").read_text().splitlines()
    assert set(re.findall(r"torch==([\d.]+)", (root / "docs/gpu.md").read_text())) == {cards.LOCKED_TORCH}


def test_who_asks_for_the_cpu_is_not_warned(cli, install, monkeypatch):
    install("GTX 1080, 580.65, 6.1")
    assert cli("run", *mini(), "device=cpu").err == ""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert cli("run", *mini(), "detector=global_std3").err == ""


def without_kernels_on(monkeypatch, broken):
    ones = torch.ones

    def failing(*shape, device=None):
        if device in broken:
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
        return ones(*shape, device=device)

    monkeypatch.setattr(torch, "ones", failing)


def test_auto_tries_a_card_before_it_trusts_it(install, monkeypatch, capfd):
    install("GTX 1080, 580.65, 6.1")
    without_kernels_on(monkeypatch, ["cuda:0"])
    for count, wanted in ((1, "cpu"), (2, "cuda:1")):
        with pretend_cuda(count=count), pytest.MonkeyPatch.context() as patch:
            patch.setattr(torch.cuda, "get_device_capability", lambda _: (6, 1))
            with devices.claim("auto", Path("seats")) as device:
                assert device == wanted and "TORCH_BUILD=cu126" in capfd.readouterr().err
            assert not devices.free_memory()


def test_jobs_are_shared_among_gpus():
    seats = Path("seats")
    with pretend_cuda(count=2), devices.claim("auto", seats) as first:
        with devices.claim("auto", seats) as second, devices.claim("auto", seats) as third:
            assert (first, second, third) == ("cuda:0", "cuda:1", "cuda:0")
        with devices.claim("auto", seats) as freed:
            assert freed == "cuda:1"


@pytest.mark.slow
def test_a_worker_is_not_reused_after_a_cuda_error(cli):
    source = """
        import sys, torch
        class Model:
            def __init__(self, fault): self.fault = fault
            def fit(self, train):
                with open("pids", "a") as file: print(os.getpid(), file=file)
                if self.fault == "raised":
                    raise RuntimeError("CUDA error: device-side assert triggered")
                if self.fault == "swallowed":
                    def fail(): raise RuntimeError("CUDA error: an illegal memory access was encountered")
                    torch.cuda.is_initialized, torch.cuda.empty_cache = lambda: True, fail
            def score(self, test): return np.zeros(len(test))
    """
    keys = [*plug_in("faulty", source), "detector=faulty", "+detector.model.fault=no,raised,swallowed,last"]
    assert cli("run", "-m", *mini(), *keys, "device=cpu").code == 1
    calm, raised, swallowed, last = Path("pids").read_text().split()
    assert calm == raised != swallowed != last


@pytest.mark.parametrize("visible", [None, "1,3"])
@pytest.mark.slow
def test_submitit_local_does_not_hide_the_gpus(visible):
    flags = scoring("looks", "np.full(len(test), open('seen', 'w').write(str(os.getenv('CUDA_VISIBLE_DEVICES'))))")
    environment = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    if visible:
        environment["CUDA_VISIBLE_DEVICES"] = visible
    result = command("run", *mini(), *flags, "detector=looks", "hydra/launcher=submitit_local", env=environment)
    assert result.code == 0 and Path("seen").read_text() == str(visible)


def rows_of(result):
    return {line.split("  ")[0]: line for line in result.out.splitlines()}


@pytest.mark.slow
def test_the_doctor_on_a_good_gpu(cli):
    with pretend_cuda():
        result = cli("doctor", "mission=mission1", "detectors=[hbos,dc_vae_esa_std3]", "chance=false")
    rows = rows_of(result)
    assert result.code == 0 and "can run them" in result.out and not list(Path().iterdir())
    assert torch.__version__ in rows["torch"] and "8.0 GB" in rows["cuda:0"] and "3.8 GB" in rows["mission1"]
    assert all(" ok " in rows[f"{name} on cuda:0"] for name in ("Telemanom", "DC-VAE", "KNN"))
    assert "if no network stops early" in rows["time"] and "dc_vae_esa_std3" in rows["longest job"]


def test_the_doctor_sees_a_gpu_that_computes_wrongly(cli, monkeypatch):
    right = agreement.Knn.training_scores
    monkeypatch.setattr(agreement.Knn, "training_scores", lambda knn: right(knn) * (1.01 if knn.device != "cpu" else 1))
    monkeypatch.setattr(agreement, "DIFFERENCES", {"KNN": agreement.DIFFERENCES["KNN"]})
    with pretend_cuda():
        result = cli("doctor", *mini(), "detector=hbos", "chance=false")
    assert result.code == 1 and "FAILS" in rows_of(result)["KNN on cuda:0"]


def test_the_doctor_names_all_that_is_wrong(cli, install, monkeypatch):
    install("GTX 1080, 535.1, 6.1")
    monkeypatch.setattr(torch.backends.cudnn, "version", lambda: 91000)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10**9))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=2 * 10**9, available=10**9))
    Path("data").mkdir()
    Path("data/ESA-Mission2.zip").write_text("cut off")
    result = cli("doctor", "missions=[mission1,mission2]", "detectors=[hbos]", "chance=false")
    assert result.code == 1 and "see device=auto, mission2, disk, memory." in result.out
    assert "TORCH_BUILD=cu126" in rows_of(result)["device=auto"]


def test_the_doctor_knows_what_is_finished(cli):
    esabench.run("hbos", *mini())
    result = cli("doctor", *mini(), "detectors=[hbos]", "chance=false", "device=cpu")
    assert result.code == 0 and "1 of 1 jobs are finished" in result.out and "scores are stored" in result.out
