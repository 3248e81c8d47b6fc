"""Networks compute in float32, whatever precision other code in the process has asked torch for."""

import itertools
from contextlib import suppress

import pytest
import torch
from torch import backends

from esabench.detectors.nn.repeatable import repeatable
from tests.pretend.cuda import pretend_cuda

cudnn, mkldnn = backends.cudnn, backends.mkldnn
OPERATIONS = [backends.cuda.matmul, cudnn.conv, cudnn.rnn, mkldnn.matmul, mkldnn.conv, mkldnn.rnn]
# Each way in which a plug-in may set the precision.
REQUESTS = [
    "pass",
    "backends.fp32_precision = 'tf32'",
    "backends.fp32_precision = 'ieee'",
    "cudnn.fp32_precision = 'tf32'",
    "cudnn.conv.fp32_precision = 'ieee'",
    "cudnn.rnn.fp32_precision = 'tf32'",
    "cudnn.allow_tf32 = False",
    "backends.cuda.matmul.fp32_precision = 'tf32'",
    "backends.cuda.matmul.allow_tf32 = True",
    "mkldnn.conv.fp32_precision = 'bf16'",
    "torch.set_float32_matmul_precision('medium')",
]


def reset():
    torch.set_float32_matmul_precision("highest")
    for owner in (backends, cudnn, *OPERATIONS):
        owner.fp32_precision = "none"
    cudnn.allow_tf32 = True


@pytest.fixture(autouse=True)
def torchs_defaults_afterwards():
    yield
    reset()


def settings():
    """Return the newer settings, and those of the older that torch agrees to tell."""
    older = {}
    for name in ("torch.get_float32_matmul_precision()", "backends.cuda.matmul.allow_tf32", "cudnn.allow_tf32"):
        with suppress(RuntimeError):
            older[name] = eval(name)
    return [operation.fp32_precision for operation in OPERATIONS], list(older.values())


@pytest.mark.parametrize("device", ["cpu", "cuda:0"])
def test_every_pair_of_requests_is_put_aside_and_given_back(device):
    with pretend_cuda():
        for requests in itertools.product(REQUESTS, repeat=2):
            reset()
            exec("\n".join(requests))
            before = settings()
            with repeatable(device, 0):
                assert settings() == (["ieee"] * 6, ["highest", False, False]), requests
            assert settings() == before, requests


def test_operations_follow_the_general_setting_afterwards():
    backends.fp32_precision = "tf32"
    with repeatable("cpu", 0):
        pass
    backends.fp32_precision = "ieee"
    assert settings()[0] == ["ieee"] * 6
