import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench import Telemetry
from esabench.data.resample import Grid

ROOT = Path(__file__).parents[1]
CONFORMANCE = ROOT / "tests" / "conformance"
EXAMPLES = ROOT / "examples"
SHARED = Path(os.environ.get("ESABENCH_SHARED", ROOT.parent / "shared"))
CLASSICAL = ["global_std3", "global_std5", "pcc", "hbos", "iforest", "windowed_iforest", "knn"]
OFFICIAL = ["mission.causal=false", "edge_events=drop"]
SECOND = 10**9
T0 = pd.Timestamp("2020-01-01")

needs_real_data = pytest.mark.skipif(not (SHARED / "real").is_dir(), reason="needs data that is not ours to ship")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def page(self):
        """The report's page that the command named."""
        return Path(self.out.rpartition("Report: ")[2].strip())

    def refused(self, *phrases):
        """Whether it failed with one line that holds all the phrases."""
        errors = [line for line in self.err.splitlines() if line.startswith("error:")]
        assert self.code != 0 and len(errors) == 1 and "Traceback" not in self.err, self
        assert all(phrase in errors[0] for phrase in phrases), errors[0]
        return True


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def command(*arguments, prefix=(), **options):
    """The command line in a process of its own."""
    done = subprocess.run(
        [*prefix, sys.executable, "-m", "esabench", *map(str, arguments)], capture_output=True, text=True, **options
    )
    return Result(done.returncode, done.stdout, done.stderr)


def expected(name):
    return json.loads((CONFORMANCE / name / "expected.json").read_text())


def mini(name="mini1", path=None):
    """The keys that open a conformance mission, under the official rules."""
    settings = expected(name)["settings"]
    return [
        "mission=custom",
        f"mission.path={path or CONFORMANCE / name / 'mission'}",
        *(f"mission.{key}={settings[key]}" for key in ("period", "test_start", "validation_start")),
        f"mission.monotonic=[{settings['monotonic'][0]}]",
        *OFFICIAL,
    ]


def copy_of_mini(name="mini1"):
    return Path(shutil.copytree(CONFORMANCE / name / "mission", "copy")).absolute()


def stored(pattern="[!.]*", file="metrics.json"):
    return [json.loads(path.read_text()) for path in sorted(Path("results").glob(f"*/*/*/{pattern}-*/{file}"))]


def agree(actual, wanted, tolerance=1e-6):
    assert {name: actual[name] for name in wanted} == pytest.approx(wanted, abs=tolerance)
    return True


def telemetry(values, codes=None, targets=None, train=True, validation_start=None, telecommands=()):
    """Telemetry on a 1 s grid, with columns c0, c1, ..."""
    values = np.asarray(values, np.float32).reshape(len(values), -1)
    codes = np.zeros(values.shape, np.uint8) if codes is None else np.asarray(codes, np.uint8).reshape(values.shape)
    names = [f"c{i}" for i in range(values.shape[1])]
    return Telemetry(
        Grid(0, SECOND, len(values)),
        dict(zip(names, values.T.copy())),
        names[:targets],
        telecommands,
        dict(zip(names, codes.T.copy())) if train else None,
        validation_start and validation_start * SECOND,
    )


def at(seconds):
    return (T0 + pd.to_timedelta(seconds, unit="s")).isoformat()


def write_tables(folder, labels=(), channels=("a", "b"), categories=None, subsystems=None):
    """Label rows are (event, channel, start, end), in seconds from T0."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    table = pd.DataFrame({"Channel": list(channels), "Subsystem": subsystems or "s", "Target": "YES"})
    table.to_csv(folder / "channels.csv", index=False)
    rows = [(event, channel, at(start), at(end)) for event, channel, start, end in labels]
    pd.DataFrame(rows, columns=["ID", "Channel", "StartTime", "EndTime"]).to_csv(folder / "labels.csv", index=False)
    if categories:
        pd.DataFrame(categories.items(), columns=["ID", "Category"]).to_csv(folder / "anomaly_types.csv", index=False)
    return folder


def write_mission(columns, labels=(), folder="mission", test_start=None, categories=None):
    """A custom mission with one sample a second; returns the keys that open it."""
    frame = pd.DataFrame(columns)
    write_tables(folder, labels, frame.columns, categories)
    frame.insert(0, "timestamp", T0 + pd.to_timedelta(frame.index, unit="s"))
    frame.to_csv(Path(folder) / "telemetry.csv", index=False)
    start = at(len(frame) // 2 if test_start is None else test_start)
    return ["mission=custom", f"mission.path={folder}", "mission.period=1s", f"mission.test_start={start}"]


def waves(rows, seed=0):
    """Three noisy channels that follow one oscillation."""
    angle = np.arange(rows)[:, None] / 8 + [0, 0.3, 1]
    return (np.sin(angle) + 0.05 * np.random.default_rng(seed).normal(size=angle.shape)).astype(np.float32)


def plug_in(name, source, threshold="{_target_: esabench.thresholds.Fixed, level: 0.5}"):
    """Write a module with a class Model, and its config; returns the flags that find them."""
    Path("plugs/detector").mkdir(parents=True, exist_ok=True)
    Path(f"plugs/{name}.py").write_text("import os, time\nimport numpy as np\n" + textwrap.dedent(source))
    Path(f"plugs/detector/{name}.yaml").write_text(f"model: {{_target_: {name}.Model}}\nthreshold: {threshold}\n")
    return ["--config-dir", "plugs"]


def scoring(name, expression):
    """A plug-in whose scores are an expression of `test`."""
    methods = f"    def fit(self, train): pass\n    def score(self, test): return {expression}\n"
    return plug_in(name, "class Model:\n" + methods)


def entries(stage):
    return sorted(Path("data/cache", stage).glob("[!.]*"))


def plain_mission():
    """Write a mission with one plain anomaly on `a` in each half, and return its keys."""
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 600))
    a[150:160] += 30
    a[450:460] += 30
    return write_mission({"a": a, "b": b}, [("e1", "a", 150, 160), ("e2", "a", 450, 460)])


def ranked(column):
    """Return a column of the ranked runs, best first."""
    return list(esabench.results().round(2).dropna(subset="rank")[column])


def study_goes_on(cli, arguments, pattern):
    """Whether a release's study of three trials opens as it was, and then takes a fourth."""

    def trials():
        (study,) = [study for study in esabench.studies() if not study.study_name.startswith("folder-")]
        return [{"values": trial.params, **trial.user_attrs} for trial in study.trials]

    (file,) = Path("results/studies").glob(pattern)
    before = json.loads(file.read_text())["trials"]
    assert trials() == before and file.exists()
    result = cli(*arguments, "trials=4")
    assert result.code == 0 and "3 trials are already in" in result.err, result
    return len(trials()) == 4 and trials()[:3] == before
