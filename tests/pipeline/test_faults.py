import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

import esabench
from esabench.locks import locked
from tests.helpers import EXAMPLES, copy_of_mini, entries, mini, plug_in, scoring, stored, wait_until

NETWORK = ["--config-dir", str(EXAMPLES), "detector=next_row", "max_epochs=3", "max_steps=10", "device=cpu"]
STAGES = ["extents/*", "grids/*", "checkpoints/*", "models/*", "scores/*", "alarms/*", "full/next_row-*"]


def outcome(folder="results"):
    (run,) = Path(folder).glob("*/*/*/[!.]*")
    return [(run / name).read_bytes() for name in ("metrics.json", "alarms.parquet")]


@pytest.mark.slow
def test_a_kill_in_each_stage_changes_no_result(cli):
    killer = [sys.executable, Path(__file__).with_name("killer.py"), ",".join(STAGES), "run", *mini(), *NETWORK]
    killed = subprocess.run(killer, capture_output=True, text=True)
    assert killed.stdout.splitlines() == [f"{stage} -9" for stage in STAGES], killed.stderr
    assert "Resuming after epoch 1" in killed.stderr and not stored()
    assert cli("run", *mini(), *NETWORK).code == 0
    assert cli("run", *mini(), *NETWORK, "paths.data=calm_data", "paths.results=calm").code == 0
    assert outcome() == outcome("calm") and not list(Path().rglob("*.partial"))


@pytest.mark.parametrize("stage", ["grids/*", "scores/*", "alarms/*", "full/hbos-*"])
def test_a_full_disk_loses_no_run(cli, monkeypatch, stage):
    assert cli("run", *mini(), "channels=[channel_18]").code == 0
    rename = Path.replace

    def replace(source, target):
        if Path(target).match(stage):
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        assert cli("run", *mini(), "detector=hbos").refused("disk is full")
    assert len(stored()) == 1 and not list(Path().rglob("*.partial"))
    assert cli("run", *mini(), "detector=hbos").code == 0 and len(stored()) == 2


def truncate(content):
    return content[: len(content) // 2]


def flip(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [truncate, flip])
@pytest.mark.slow
def test_a_damaged_file_is_made_again(cli, damage):
    keys = [*mini(), *NETWORK, "channels=[channel_18]"]
    cli("run", *keys)
    wanted = outcome()
    files = ["grids/*/column.arrow", "extents/*/extent.json", "scores/*/scores.npy", "scores/*/entry.json"]
    for pattern in [*files, "alarms/*/alarms.parquet", "models/*/model/network.pt"]:
        (file,) = Path("data/cache").glob(pattern)
        content = file.read_bytes()
        file.unlink(), file.write_bytes(damage(content))
        shutil.rmtree("results")
        if pattern.startswith("models"):
            shutil.rmtree("data/cache/scores")
        assert cli("run", *keys).code == 0 and outcome() == wanted and file.read_bytes() != damage(content), pattern
    (file,) = Path("results").rglob("metrics.json")
    file.write_bytes(damage(file.read_bytes()))
    assert esabench.results().empty and "damaged" in cli("run", *keys).err and outcome() == wanted


@pytest.mark.parametrize(
    ("number", "code", "launcher"),
    [
        (signal.SIGINT, 130, "basic"),
        (signal.SIGTERM, 143, "basic"),
        (signal.SIGKILL, -9, "basic"),
        (signal.SIGTERM, 143, "joblib"),
        (signal.SIGTERM, 143, "submitit_local"),
    ],
)
@pytest.mark.slow
def test_a_signal_keeps_finished_runs_and_leaves_no_process(number, code, launcher):
    flags = scoring("waits", "os.system('touch started; sleep 100')")
    arguments = ["benchmark", *mini(), *flags, "detectors=[hbos,waits]", "chance=false", f"hydra/launcher={launcher}"]
    process = psutil.Popen(
        [sys.executable, "-m", "esabench", *arguments, "device=cpu"],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_until(lambda: Path("started").exists() and stored())
    started = process.children(recursive=True)
    if number == signal.SIGINT:  # A terminal sends it to the whole group.
        os.killpg(process.pid, number)
    else:
        process.send_signal(number)
    errors = process.communicate(timeout=60)[1].decode()
    assert process.returncode == code and "Traceback" not in errors and len(stored()) == 1, errors
    wait_until(lambda: not [each for each in started if is_alive(each)], seconds=10)


def test_a_signal_that_lands_in_a_finalizer_is_not_lost():
    program = """if True:
        import signal, sys, time
        from esabench import cli
        class Handle:
            def __del__(self): signal.raise_signal(signal.SIGTERM)
        def work(arguments):
            Handle()
            time.sleep(20)
        cli._dispatch = work
        sys.exit(cli.program())
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 143 and done.stderr.startswith("Interrupted.")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_two_processes_on_one_store_work_once():
    source = """
        class Model:
            def fit(self, train):
                print("fitting"), time.sleep(1)
            def score(self, test):
                return np.random.default_rng().random(len(test))
    """
    arguments = [sys.executable, "-m", "esabench", "run", *mini(), *plug_in("slow", source), "detector=slow"]
    processes = [subprocess.Popen([*arguments, "device=cpu"], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    fitter, waiter = sorted((process.communicate()[0] for process in processes), key=len, reverse=True)
    assert fitter == "fitting\n" + waiter and "Run:" in waiter and len(stored()) == 1


def test_changed_data_or_settings_reuse_nothing_stale(cli):
    mission = copy_of_mini()
    keys = [*mini(path=mission), "channels=[channel_18]"]
    seen = [esabench.run("global_std3", *keys).metrics]

    def is_new(*more):
        seen.append(esabench.run("global_std3", *keys, *more).metrics)
        return seen[-1] not in seen[:-1]

    assert not is_new()
    for change in ("mission.period=60s", "mission.monotonic=[channel_18]", "post.hold=5min", "beta=1"):
        assert is_new(change), change
    labels = pd.read_csv(mission / "labels.csv")
    labels[: len(labels) * 3 // 4].to_csv(mission / "labels.csv", index=False)
    assert is_new()
    file = mission / "channels/channel_18.zip"
    before = file.stat()
    (-pd.read_pickle(file).abs().cummax()).to_pickle(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert is_new()


def test_clearing_the_cache_keeps_runs_archives_and_work_in_progress(cli):
    cli("run", *mini())
    Path("data/ESA-Mission1.zip").write_text("precious")
    assert "resampled columns" in cli("cache").out and entries("scores")
    with locked(entries("scores")[0]):
        assert "1 in use" in cli("cache", "clear=all").out
    assert entries("scores") and not entries("grids") and Path("data/ESA-Mission1.zip").exists()
    assert cli("report").code == 0 and cli("cache", "clear=..").refused("Unknown stage")


@pytest.mark.parametrize("pattern", ["results/*/*/*/*/run.json", "data/cache/models/*/entry.json"])
def test_a_newer_format_is_refused_and_kept(cli, pattern):
    cli("run", *mini(), *NETWORK)
    (file,) = Path().glob(pattern)
    file.write_text(newer := json.dumps(json.loads(file.read_text()) | {"format": 99}))
    if "models" in pattern:
        shutil.rmtree("results"), shutil.rmtree("data/cache/scores")
    assert cli("run", *mini(), *NETWORK).refused(str(file), "format 99", "upgrade") and file.read_text() == newer
