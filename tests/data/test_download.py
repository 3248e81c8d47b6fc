"""The real download code against a loopback server."""

import hashlib
import json
import os
import shutil
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest

from esabench.data import download
from tests.helpers import CONFORMANCE, mini

NAME = "ESA-Mission1.zip"


class Zenodo(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        content, fault = server.content, None
        if self.path.startswith("/api/"):
            link = f"http://127.0.0.1:{server.server_port}/file"
            entry = {"key": server.name, "size": len(content), "checksum": f"md5:{server.md5}", "links": {"self": link}}
            content = json.dumps({"files": [entry], "metadata": {"title": "A record"}}).encode()
        else:
            server.transfers += 1
            fault = server.faults.pop(0) if server.faults else None
        self.send_response(429 if fault == "busy" else 200)
        self.send_header("Retry-After", "0")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(
            {"cut": content[:50000], "ctrl-c": content[:50000], "wrong": content[::-1]}.get(fault, content)
        )
        if fault == "ctrl-c":
            os.kill(os.getpid(), signal.SIGINT)

    def log_message(self, *_):
        pass


@pytest.fixture
def zenodo(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Zenodo)
    server.content = Path(shutil.make_archive("served", "zip", CONFORMANCE / "mini1", "mission")).read_bytes()
    server.name, server.md5, server.faults, server.transfers = NAME, hashlib.md5(server.content).hexdigest(), [], 0
    server.handle_error = lambda *_: None  # The client hangs up on a fault.
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    class Loopback(httpx2.HTTPTransport):
        def handle_request(self, request):
            request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=server.server_port)
            return super().handle_request(request)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(download._zenodo_get().zget, "get_client", lambda: httpx2.Client(transport=Loopback()))
    monkeypatch.setitem(download.RELEASES, (NAME, 2), download.Release("1", len(server.content), server.md5))
    monkeypatch.setattr(download, "PAUSE_SECONDS", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    signal.signal(signal.SIGINT, previous)
    server.shutdown()
    server.server_close()


def files():
    return [file.name for file in Path("data").rglob("*") if file.suffix != ".lock"]


@pytest.mark.parametrize("faults", [[], ["cut"], ["wrong"], ["busy", "busy"]])
def test_a_passing_fault_is_retried(cli, zenodo, faults):
    zenodo.faults = list(faults)
    assert cli("fetch", "mission=mission1").code == cli("fetch", "mission=mission1").code == 0
    assert Path("data", NAME).read_bytes() == zenodo.content
    assert (files(), zenodo.transfers) == ([NAME], len(faults) + 1)


@pytest.mark.parametrize("fault", ["cut", "wrong", "busy"])
def test_a_lasting_fault_leaves_no_file(cli, zenodo, fault):
    zenodo.faults = [fault] * 99
    assert cli("fetch", "mission=mission1").refused(NAME, "mission.path")
    assert files() == []


def test_the_published_checksum_counts_not_the_servers(cli, zenodo):
    zenodo.content = zenodo.content[::-1]
    zenodo.md5 = hashlib.md5(zenodo.content).hexdigest()
    assert cli("fetch", "mission=mission1").refused("md5")
    assert files() == []


def test_ctrl_c(cli, zenodo, tmp_path):
    zenodo.faults = ["ctrl-c"]
    assert cli("fetch", "mission=mission1").code == 130
    assert (files(), zenodo.transfers, Path.cwd()) == ([], 1, tmp_path)


def test_a_record_without_the_file(cli, zenodo):
    zenodo.name = "other.zip"
    assert cli("fetch", "mission=mission1").refused(f"has no {NAME}")


def test_free_disk_is_checked_first(cli, zenodo, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10))
    assert cli("fetch", "mission=mission1").refused("free", "paths.data")
    assert zenodo.transfers == 0


AS_MISSION1 = ["mission=mission1", *mini()[2:], "mission.start=null", "mission.end=null", "channels=full"]


def test_a_run_fetches_what_it_lacks_but_not_for_a_mistake(cli, zenodo):
    assert cli("run", *AS_MISSION1, "+detector.threshold.levle=3").refused("'level'")
    assert zenodo.transfers == 0
    assert cli("run", *AS_MISSION1).code == 0
    assert zenodo.transfers == 1


def test_an_unpacked_folder_is_used_in_place(cli, zenodo):
    shutil.copytree(CONFORMANCE / "mini1" / "mission", "data/ESA-Mission1")
    assert cli("run", *AS_MISSION1).code == 0
    assert zenodo.transfers == 0
