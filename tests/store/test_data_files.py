"""A data file that a plug-in reads counts like its code."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench import files
from esabench.identity import sources
from tests.helpers import plain_mission, plug_in

SOURCE = """
import pandas as pd, pyarrow.parquet as pq, functools, tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
def read(path=None): return float({read})
limit = {at_import}
class Model:
    def __init__(self, path=None): self.path, self.limit = path, {at_init}
    def fit(self, train): self.limit = {at_fit}
    def score(self, test): return test.column("a") > {at_score}
"""
PLAIN = "Path('limit.txt').read_text()"


def write_plug_in(read=PLAIN, **when):
    usual = {"at_import": "None", "at_init": "limit", "at_fit": "self.limit", "at_score": "self.limit"}
    plug_in("limits", SOURCE.format(read=read, **usual | when))


def write_limit(limit):
    Path("limit.txt").write_text(str(limit))
    np.save("limit.npy", limit)
    for name in ("limit.parquet", "limit.table"):
        pd.DataFrame({"limit": [limit]}).to_parquet(name)


def run(*keys):
    return esabench.run("limits", *keys, config_dir="plugs")


@pytest.mark.parametrize(
    ("read", "when", "keys"),
    [
        *((PLAIN, when, []) for when in ("at_import", "at_init", "at_fit", "at_score")),
        ("np.load('limit.npy')", "at_fit", []),
        ("ThreadPoolExecutor().submit(np.load, 'limit.npy').result()", "at_fit", []),
        ("pd.read_csv('limit.txt').columns[0]", "at_fit", []),
        ("pq.read_table('limit.parquet')['limit'][0].as_py()", "at_fit", []),
        ("pq.read_table(path)['limit'][0].as_py()", "at_fit", ["+detector.model.path=limit.table"]),
    ],
)
@pytest.mark.quick_cases("*keys2", "*keys7")
def test_a_run_follows_its_data_file(read, when, keys):
    keys = [*plain_mission(), *keys]
    write_plug_in(read, **{when: "read(self.path)" if when == "at_fit" else "read()"})
    write_limit(10)
    first = run(*keys)
    assert first.metrics["detected_events"] == 1 and len(first.record["late_code"]) == 1
    assert run(*keys).record["finished"] == first.record["finished"]
    write_limit(99)
    assert run(*keys).metrics["detected_events"] == 0
    assert list(esabench.results()["detected_events"]) == [0]
    write_limit(10)
    assert run(*keys).record["finished"] == first.record["finished"]


def test_a_copy_of_a_project_follows_its_own_file(monkeypatch):
    Path("one").mkdir()
    monkeypatch.chdir("one")
    keys = plain_mission()
    write_plug_in(at_fit="read()")
    write_limit(10)
    run(*keys)
    shutil.copytree(".", "../two")
    monkeypatch.chdir("../two")
    write_limit(99)
    assert run(*keys).metrics["detected_events"] == 0


def test_what_a_plug_in_writes_and_what_is_not_its_own_does_not_count():
    source = """
    from pathlib import Path
    class Model:
        def fit(self, train):
            import scipy.stats
            Path("log.csv").write_text(Path("log.csv").read_text() + "fitted")
            Path("/proc/self/status").read_text(), Path(np.__file__).with_name("py.typed").read_text(), train.raw("a")
        def score(self, test): return test.column("a") > 10
        def save(self, folder): (folder / "weights").write_text("1")
        def load(self, folder): (folder / "weights").read_text()
    """
    keys = plain_mission()
    plug_in("limits", source)
    Path("log.csv").touch()
    assert run(*keys).record["late_code"] == {}
    shutil.rmtree("data/cache/scores")
    Path("log.csv").unlink()  # Fitting again would fail.
    assert run(*keys, "keep_model=true").record["late_code"] == {}


def test_a_large_file_is_read_once_until_it_changes():
    file = Path("weights")
    file.write_bytes(bytes(1 << 22))
    before = files._remembered.cache_info().misses
    first = sources.content_hash(file)
    assert sources.content_hash(file) == first and files._remembered.cache_info().misses == before + 1
    file.write_bytes(bytes(1 << 22) + b"1")
    assert sources.content_hash(file) != first


@pytest.mark.parametrize(
    "files",
    ["Path('lim').glob('*.txt')", "Path().rglob('?.txt')", "(Path('lim', n) for n in __import__('os').listdir('lim'))"],
)
@pytest.mark.quick_cases("*.glob*")
def test_a_run_follows_a_folder_that_it_lists(files):
    keys = plain_mission()
    write_plug_in(f"max({files}).read_text()", at_fit="read()")
    Path("lim").mkdir()
    Path("lim/1.txt").write_text("10")
    first = run(*keys)
    esabench.run("global_std5", *keys)
    assert first.metrics["detected_events"] == 1 and run(*keys).record["finished"] == first.record["finished"]
    Path("lim/2.txt").write_text("1e9")
    assert run(*keys).metrics["detected_events"] == 0


def test_a_folder_of_the_plug_ins_own_logs_does_not_count():
    keys = plain_mission()
    write_plug_in("Path('logs', str(len(list(Path('logs').iterdir())))).mkdir() or 10", at_fit="read()")
    Path("logs").mkdir()
    assert run(*keys).record["late_code"] == {} and Path("logs/0").is_dir()
