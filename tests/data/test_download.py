"""The real download code against a loopback server."""

import hashlib
import json
import shutil
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pandas as pd
import pytest

from esabench.data.mission import download, releases
from tests.helpers import CONFORMANCE, mini

NAME = "ESA-Mission1.zip"


class Zenodo(BaseHTTPRequestHandler):
    """Serves one record and its file. Each request for the file takes the next of the server's `faults`."""

    def do_GET(self):
        server = self.server
        server.agents.add(self.headers["User-Agent"])
        if self.path.startswith("/api/"):
            link = f"http://127.0.0.1:{server.server_port}/file"
            entry = {"key": server.name, "checksum": f"md5:{server.md5}", "links": {"self": link}}
            self.reply(server.record_status, json.dumps({"files": [entry]}).encode())
            return
        fault = server.faults.pop(0) if server.faults else None
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        server.starts.append(start)
        if fault == "busy":
            self.reply(429, b"Slow down", {"Retry-After": "7"})
            return
        start = {"no range": 0, "other range": 5}.get(fault, start)
        content, size = server.content[start:], len(server.content)
        headers = {"Content-Range": f"bytes {start}-{size - 1}/{size}"} if start else {}
        sent = {"cut": size * 4 // 10, "crumb": size // 10, "ctrl-c": size * 4 // 10, "nothing": 0}.get(fault)
        self.reply(206 if start else 200, content[::-1] if fault == "wrong" else content, headers, sent)
        if fault == "ctrl-c":
            while sum(file.stat().st_size for file in Path("data").glob("*.partial")) < sent // 2:
                threading.Event().wait(0.01)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    def reply(self, status, content, headers=None, sent=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[:sent])

    def log_message(self, *_):
        pass


@pytest.fixture
def zenodo(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Zenodo)
    server.content = Path(shutil.make_archive("served", "zip", CONFORMANCE / "mini1", "mission")).read_bytes()
    server.name, server.md5, server.record_status = NAME, hashlib.md5(server.content).hexdigest(), 200
    server.faults, server.starts, server.pauses, server.agents = [], [], [], set()
    server.handle_error = lambda *_: None  # The client hangs up on a fault.
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    class Loopback(httpx2.HTTPTransport):
        def handle_request(self, request):
            request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=server.server_port)
            return super().handle_request(request)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(download._zenodo_get().zget, "get_client", lambda: httpx2.Client(transport=Loopback()))
    monkeypatch.setitem(releases.RELEASES, (NAME, 2), releases.Release("1", len(server.content), server.md5))
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=server.pauses.append))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    signal.signal(signal.SIGINT, previous)
    server.shutdown()
    server.server_close()


def files():
    return [file.name for file in Path("data").iterdir() if file.is_file()]


@pytest.mark.parametrize(
    ("faults", "percents"),
    [
        ([], [0]),
        (["cut"], [0, 40]),
        (["cut", "no range"], [0, 40]),
        (["cut", "other range"], [0, 40, 40]),
        (["cut", "busy", "busy"], [0, 40, 40, 40]),
        (["cut", "wrong"], [0, 40, 0]),
        (["crumb"] * 6, [0, 10, 20, 30, 40, 50, 60]),
    ],
)
def test_a_download_goes_on_from_where_it_stopped(cli, zenodo, faults, percents):
    zenodo.faults = list(faults)
    assert cli("fetch", "mission=mission1").code == cli("fetch", "mission=mission1").code == 0
    assert Path("data", NAME).read_bytes() == zenodo.content and files() == [NAME]
    assert [round(100 * start / len(zenodo.content)) for start in zenodo.starts] == percents
    assert [agent.partition("/")[0] for agent in zenodo.agents] == ["esabench"]


def test_it_waits_as_long_as_the_server_asks(cli, zenodo):
    zenodo.faults = ["busy", "cut"]
    assert cli("fetch", "mission=mission1").code == 0
    assert zenodo.pauses == [7, download.PAUSE_SECONDS]


@pytest.mark.parametrize(("fault", "cause"), [("nothing", "peer closed connection"), ("busy", "429 Too Many Requests")])
def test_a_lasting_fault_names_its_cause_and_the_next_command_goes_on(cli, zenodo, fault, cause):
    zenodo.faults = ["cut"] + [fault] * 99
    assert cli("fetch", "mission=mission1").refused(NAME, cause, "40% that arrived is kept", "mission.path")
    assert NAME not in files()
    zenodo.faults = []
    assert "Going on from 40%" in cli("fetch", "mission=mission1").err
    assert Path("data", NAME).read_bytes() == zenodo.content


def test_a_record_that_cannot_be_read(cli, zenodo):
    zenodo.record_status = 503
    assert cli("fetch", "mission=mission1").refused("503 Service Unavailable")


def test_the_published_checksum_counts_not_the_servers(cli, zenodo):
    zenodo.content = zenodo.content[::-1]
    zenodo.md5 = hashlib.md5(zenodo.content).hexdigest()
    assert cli("fetch", "mission=mission1").refused("md5")
    assert files() == []


def test_ctrl_c_keeps_what_has_arrived(cli, zenodo):
    zenodo.faults = ["ctrl-c"]
    assert cli("fetch", "mission=mission1").code == 130 and NAME not in files()
    assert cli("fetch", "mission=mission1").code == 0 and zenodo.starts[1] > 0
    assert Path("data", NAME).read_bytes() == zenodo.content


def test_a_record_without_the_file(cli, zenodo):
    zenodo.name = "other.zip"
    assert cli("fetch", "mission=mission1").refused(f"has no {NAME}")


def test_free_disk_is_checked_first(cli, zenodo, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10))
    assert cli("fetch", "mission=mission1").refused("free", "paths.data")
    assert len(zenodo.starts) == 0


AS_MISSION1 = ["mission=mission1", *mini()[2:], "mission.start=null", "mission.end=null", "channels=full"]


def test_a_run_fetches_what_it_lacks_but_not_for_a_mistake(cli, zenodo):
    assert cli("run", *AS_MISSION1, "+detector.threshold.levle=3").refused("'level'")
    assert len(zenodo.starts) == 0
    assert cli("run", *AS_MISSION1).code == 0
    assert len(zenodo.starts) == 1


def test_an_unpacked_folder_is_used_in_place(cli, zenodo):
    shutil.copytree(CONFORMANCE / "mini1" / "mission", "data/ESA-Mission1")
    assert cli("run", *AS_MISSION1).code == 0
    assert len(zenodo.starts) == 0


@pytest.mark.parametrize("command", ["fetch", "run", "benchmark"])
@pytest.mark.parametrize("place", [[], [f"mission.path=data/{NAME}"]])
def test_an_archive_on_disk_must_be_the_version_asked_for(cli, zenodo, command, place):
    assert cli("fetch", "mission=mission1").code == 0
    assert cli(command, "mission=mission1", *place, "mission.version=1").refused(
        "is version 2", "set mission.version=2"
    )
    assert Path("data", NAME).read_bytes() == zenodo.content and len(zenodo.starts) == 1


def test_another_missions_archive_is_refused(cli, zenodo):
    assert cli("fetch", "mission=mission2", "mission.path=served.zip").refused(f"is {NAME}", "ESA-Mission2.zip")


def test_an_unpacked_folder_of_the_other_version_gets_a_warning(cli, zenodo):
    table = Path(shutil.copytree(CONFORMANCE / "mini1" / "mission", "data/ESA-Mission1"), "channels.csv")
    pd.read_csv(table).assign(Categorical="NO").to_csv(table, index=False)
    assert "mission.version" not in cli("run", *AS_MISSION1).err
    assert "Set mission.version=2" in cli("run", *AS_MISSION1, "mission.version=1").err
