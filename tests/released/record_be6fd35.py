"""Records what commit be6fd35 stores, keeps and offers, for test_be6fd35.py.

Run it from the repository's root, with that commit's code and an empty folder to work in:

    PYTHONPATH=RELEASE/src python -m tests.released.record_be6fd35 WORK tests/released/be6fd35
"""

import contextlib
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import esabench
from esabench.cli import main
from esabench.conf_files import CONF
from tests.released import record
from tests.released.record import COMMON, MISSION

NETWORKS = record.NETWORKS
ENSEMBLE = ["run", *COMMON, "detector=ensemble", "detector.model.members=[hbos,global_std5]", "post.merge_gap=5min"]
PLUG_IN = ["run", *COMMON, "detector=jumps"]
FAILING = ["run", *COMMON, "detector=timeeval", "detector.model.command=[python,absent.py]"]
COLLECTION = ["collection=folder", "collection.path=pumps", "collection.workers=1"]
ON_COLLECTION = ["benchmark", *COLLECTION, "detectors=[global_std3,hbos]", "chance=false"]
COLLECTION_STUDY = ["tune", *COLLECTION, "detector=global_std5", "trials=2"]

PLANT = ["mission=custom", "mission.path=plant", "mission.period=60s", "mission.test_start=2020-01-02", "device=cpu"]
BUDGET = ["max_epochs=2", "max_steps=3"]
WAVES = "channels=[a,b]"
KEPT = {
    **{
        name: [name, WAVES]
        for name in (
            *("always_on", "ensemble", "global_std3", "hbos", "iforest", "input_norm", "knn", "missing_samples"),
            *("outlier_model", "pcc", "random", "recommended", "robust_limits", "untrained", "windowed_iforest"),
            "jumps",
        )
    },
    "sliding_distance": ["sliding_distance", WAVES, "detector.model.window=20", "detector.model.history=200"],
    "dc_vae": ["dc_vae_esa_std3", WAVES, *BUDGET, "detector.model.units=4"],
    "telemanom": ["telemanom_esa", WAVES, *BUDGET, "detector.model.units=4", "detector.model.window=20"],
    "next_row": ["next_row", WAVES, *BUDGET, "detector.model.units=4"],
    "timeeval": ["timeeval", WAVES, "detector.model.command=[python,plugs/timeeval_limits.py]"],
    "pyod": [
        *("outlier_model", WAVES, "detector.model.estimator._target_=pyod.models.knn.KNN"),
        "detector.model.window=3",
    ],
    "ensemble_with_network": [
        *("ensemble", WAVES, *BUDGET),
        *("detector.model.members=[hbos,next_row]", "detector.model.votes=all"),
    ],
    "calibrated": ["global_std3", WAVES, "threshold=calibrated", "threshold.per=2h"],
    "calibrated_per_channel": [
        *("global_std3", WAVES, "threshold=calibrated"),
        *("threshold.per=2h", "threshold.per_channel=true"),
    ],
    "per_channel": ["global_std3", WAVES, "threshold=per_channel"],
    "pot": ["knn", WAVES, "threshold=pot"],
    "memory": ["global_std3", WAVES, "post.memory=true", "post.memory_delay=5min"],
    "post": ["global_std3", WAVES, "post.merge_gap=30min", "post.min_length=2min", "post.hold=3min", "post.lead=1min"],
    "counter": ["global_std5", "channels=[count]", "mission.monotonic=[count]"],
    "causal_counter": ["global_std5", "channels=[count]", "mission.monotonic=[count]", "mission.causal=true"],
    "text": ["global_std3", "channels=[mode]"],
    "offset": ["global_std5", "channels=[far]"],
}
"""The arguments of `esabench.run` for each kept detector."""

KEYED = [
    ["global_std5"],
    ["global_std5", "split=validation", "mission.validation_start=2020-01-01T12:00"],
    ["global_std5", "mission.monotonic=[count]", "channels=[count,a]", "score_channels=[a]"],
    ["global_std5", "mission.period=120s", "mission.start=2020-01-01T01:00", "mission.end=2020-01-02T12:00"],
    ["global_std5", "events=anomalies", "beta=1", "metrics.vus_window=10", "bootstrap.blocks=10"],
    ["global_std5", "edge_events=clip", "mission.test_start=2020-01-01T12:45"],
    ["global_std5", "mission.test_start=2020-01-01T12:45", "silence_always_on=true"],
    ["global_std3", "post.memory=true", "post.merge_gap=5min", "post.min_length=2min", "post.hold=1min"],
    ["global_std3", "post.lead=1min", "threshold=per_channel"],
    ["hbos", "detector.model.n_bins=7", "threshold=pot"],
    ["random", "seed=3"],
    ["ensemble", "detector.model.members=[pcc,global_std5]"],
    ["jumps"],
]
"""The arguments of `esabench.run` whose keys are recorded."""


def copy_plug_ins():
    Path("plugs/detector").mkdir(parents=True, exist_ok=True)
    for name in ("next_row.py", "detector/next_row.yaml", "jumps.py", "detector/jumps.yaml", "timeeval_limits.py"):
        shutil.copy(CONF.parent / "examples" / name, Path("plugs", name))


def pack(archive):
    for name in (".locks", ".hydra", "__pycache__"):
        for folder in list(Path().rglob(name)):
            shutil.rmtree(folder)
    shutil.make_archive(str(archive), "xztar")


def write_collection():
    Path("pumps").mkdir()
    for number in range(3):
        times = pd.date_range("2020-01-01", periods=300, freq="60s", name="timestamp")
        pump = pd.DataFrame({"flow": np.random.default_rng(number).normal(size=300).round(2), "anomaly": 0}, times)
        for row, size in [(60, 9), (200, 9), (250, 2 + number)]:
            pump.iloc[row : row + 5] += [size, 1]
        pump.to_csv(f"pumps/pump_{number}.csv")


def record_store(out):
    record.write_inputs()
    copy_plug_ins()
    write_collection()
    assert main(FAILING) != 0
    lines = [*NETWORKS, record.CLASSICAL, ENSEMBLE, PLUG_IN, record.STUDY, record.SCORED]
    for arguments in [*lines, ON_COLLECTION, COLLECTION_STUDY]:
        assert main(arguments) == 0, arguments
    esabench.run(record.Distance(), *MISSION, threshold=esabench.thresholds.Fixed(3))
    assert main(["report"]) == 0
    Path("results/report_tables").rename("tables")
    Path("results/report.html").unlink()
    shutil.rmtree("results/reports")
    write_answers()
    pack(out / "store")


def write_answers():
    runs, answers = esabench.results(), {}
    for folder in runs.loc[runs["status"] == "ok", "folder"]:
        run = esabench.open_run(folder, config_dir="plugs")
        answers[str(Path(folder).absolute().relative_to(Path.cwd()))] = {
            "metrics": run.metrics,
            "detected": run.events()["detected"].tolist(),
            "mean_score": None if run.detector == "theirs" else float(np.nanmean(run.scores().to_numpy(float))),
        }
    Path("answers.yaml").write_text(yaml.safe_dump(answers))


def plant(start, rows, seed):
    """Return two waves, a counter, a text channel and a channel far from zero, with one sample a minute."""
    rng = np.random.default_rng(seed)
    waves = np.sin(np.arange(rows)[:, None] / 8 + [0, 1]) + rng.normal(0, 0.1, (rows, 2))
    table = pd.DataFrame(waves.round(2), pd.date_range(start, periods=rows, freq="60s", name="timestamp"), ["a", "b"])
    table["count"] = rng.integers(0, 4, rows).cumsum()
    table["mode"] = np.where(np.arange(rows) % 400 >= 395, "SAFE", "RUN")
    table["far"] = 1e9 + rng.normal(0, 0.1, rows).round(2)
    return table


def write_plant():
    """Write a labelled mission, and later telemetry in which every kept detector has something to find."""
    table, labels = plant("2020-01-01", 2400, 0), []
    events = [(300, "a", 9, "Rare Event"), (760, "b", 9, "Anomaly"), (1800, "b", 9, "Anomaly")]
    for number, (row, channel, size, _) in enumerate(events):
        table.loc[table.index[row : row + 10], channel] += size
        labels.append((f"id_{number}", channel, table.index[row], table.index[row + 9]))
    Path("plant").mkdir()
    table.to_csv("plant/telemetry.csv")
    pd.DataFrame(labels, columns=["ID", "Channel", "StartTime", "EndTime"]).to_csv("plant/labels.csv", index=False)
    kinds = pd.DataFrame({"ID": [label[0] for label in labels], "Category": [event[3] for event in events]})
    kinds.to_csv("plant/anomaly_types.csv", index=False)
    pd.DataFrame({"Channel": table.columns, "Subsystem": "pump", "Target": "YES"}).to_csv(
        "plant/channels.csv", index=False
    )
    copy_plug_ins()

    new = plant("2020-02-01", 2600, 1)
    new.loc[new.index[900:910], "a"] += 9  # Like the rare event.
    new.loc[new.index[2300:2320], ["a", "b"]] -= 40
    new.loc[new.index[1200:], "count"] += 500
    new.loc[new.index[1400:1405], "far"] += 3
    new.loc[new.index[:3], "mode"] = "SAFE"  # The states come in another order than in training.
    new.drop(new.index[1600:1630]).to_csv("new.csv")


def record_kept(out):
    write_plant()
    for folder in ("kept", "alarms"):
        Path(folder).mkdir()
    for name, (detector, *keys) in KEPT.items():
        run = esabench.run(detector, *PLANT, *keys, "keep_model=true", config_dir="plugs")
        shutil.copytree(run.folder, Path("kept", name))
        alarms = esabench.open_run(Path("kept", name), config_dir="plugs", trust=name == "timeeval").apply("new.csv")
        assert len(alarms), name
        alarms.to_csv(f"alarms/{name}.csv", index=False)
    for folder in ("data", "results"):
        shutil.rmtree(folder)
    pack(out / "kept")


def keys_of(detector, *keys):
    """Return a run's keys, its folder, and the cache entries that it makes. The cache must start empty."""
    run = esabench.run(detector, *PLANT, *keys, config_dir="plugs")
    return {
        "run": run.record["key"],
        "comparable": run.record["comparable"],
        "fingerprint": run.record["fingerprint"],
        "folder": "/".join(run.folder.parts[-4:]),
        "entries": sorted(
            f"{stage}/{entry.name}"
            for stage in ("grids", "models", "scores", "alarms")
            for entry in Path("data/cache", stage).glob("[!.]*")
        ),
    }


def record_keys(out):
    write_plant()
    found = {}
    for arguments in KEYED:
        found[" ".join(arguments)] = keys_of(*arguments)
        for folder in ("data", "results"):
            shutil.rmtree(folder)
    (out / "keys.yaml").write_text(yaml.safe_dump(found, width=200))


if __name__ == "__main__":
    from esabench.config.composing import Configs

    work, out = (Path(argument).absolute() for argument in sys.argv[1:3])
    out.mkdir(exist_ok=True)
    for step in (record_kept, record_keys, record_store):
        (work / step.__name__).mkdir(parents=True)
        with contextlib.chdir(work / step.__name__):
            step(out)
    record.record_names(out, Configs().resolve)
    shutil.copy(CONF.parent / "docs/tutorial.md", out)
