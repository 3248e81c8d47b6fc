import gc
import os
import socket
import sys
from fnmatch import fnmatchcase

# Two test processes share the machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Only the tests of figures wait for them, with figures=true.
os.environ["ESABENCH_FIGURES"] = "false"

import pytest
from hypothesis import settings

from esabench.cli import main
from tests.helpers import Result

gc.set_threshold(50_000)  # As the command does, since each collection walks all of torch.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        quick = item.get_closest_marker("quick_cases")
        if quick and not any(fnmatchcase(item.callspec.id, pattern) for pattern in quick.args):
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test works in a folder of its own, sees its own warnings, and can reach no other host."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("esabench.console._warned", set())
    monkeypatch.setattr(sys, "path", sys.path.copy())
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost", None), f"a test tried to reach {host}"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture
def cli(capfd):
    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return Result(code, *capfd.readouterr())

    return run
