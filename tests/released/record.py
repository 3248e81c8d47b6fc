"""Records what a release stores and offers, for test_released.py to hold every later one to.

Run it with that release's code, in an empty folder:

    PYTHONPATH=RELEASE/src python record.py OUT
"""

import inspect
import pkgutil
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import esabench
from esabench.cli import COMMANDS, main
from esabench.conf_files import CONF

MISSION = [
    "mission=custom",
    "mission.path=mission",
    "mission.period=60s",
    "mission.validation_start=2020-01-01T12:00",
    "mission.test_start=2020-01-02",
]
COMMON = [*MISSION, "--config-dir", "plugs", "device=cpu", "max_epochs=2", "max_steps=3"]
NETWORKS = [
    ["run", *COMMON, "detector=dc_vae_esa_std3", "detector.model.units=4"],
    ["run", *COMMON, "detector=telemanom_esa", "detector.model.units=4", "detector.model.window=20", "seed=1"],
    ["run", *COMMON, "detector=next_row", "detector.model.units=4"],
]
CLASSICAL = ["benchmark", *COMMON, "detectors=[global_std5,iforest]", "seeds=[1,2]", "chance=[random]"]
FAILING = ["run", *COMMON, "detector=sliding_distance", "detector.model.history=5000"]
STUDY = ["tune", *COMMON, "detector=global_std3", "trials=3"]
SCORED = ["score", *MISSION, "alarms=alarms.csv", "name=theirs"]


class Distance:
    def __init__(self, gain=1.0):
        self.gain = gain

    def fit(self, train):
        pass

    def score(self, test):
        return self.gain * np.abs(test.values)


def write_inputs():
    times = pd.date_range("2020-01-01", periods=2400, freq="60s", name="timestamp")
    noise = np.random.default_rng(0).normal(0, 0.1, (len(times), 2))
    values = np.sin(np.arange(len(times))[:, None] / 8 + [0, 1]) + noise
    labels = []
    for number, (row, size) in enumerate([(300, 9), (760, 9), (1400, 3), (1800, 9), (2000, 2), (2200, 5)]):
        values[row : row + 10, number % 2] += size
        labels.append((f"id_{number}", "ab"[number % 2], times[row], times[row + 9]))
    Path("mission").mkdir()
    pd.DataFrame(values.round(2), times, ["a", "b"]).to_csv("mission/telemetry.csv")
    pd.DataFrame(labels, columns=["ID", "Channel", "StartTime", "EndTime"]).to_csv("mission/labels.csv", index=False)
    Path("mission/channels.csv").write_text("Channel,Subsystem,Target\na,power,YES\nb,heat,YES\n")
    Path("alarms.csv").write_text(f"start,end\n{times[1800]},{times[1805]}\n")
    Path("plugs/detector").mkdir(parents=True)
    for name in ("next_row.py", "detector/next_row.yaml"):
        shutil.copy(CONF.parent / "examples" / name, Path("plugs", name))


def record_store(out):
    write_inputs()
    for arguments in [*NETWORKS, CLASSICAL, STUDY, SCORED]:
        assert main(arguments) == 0, arguments
    assert main(FAILING) != 0
    esabench.run(Distance(), *MISSION, threshold=esabench.thresholds.Fixed(3))
    assert main(["report"]) == 0

    Path("results/report_tables").rename("tables")
    Path("results/report.html").unlink()
    for name in (".locks", ".hydra", "__pycache__"):
        for folder in list(Path().rglob(name)):
            shutil.rmtree(folder)
    shutil.make_archive(str(out / "store"), "zip")


def keys_in(config, prefix=""):
    keys = []
    for key, value in config.items():
        keys.append(f"{prefix}{key}")
        if isinstance(value, dict):
            keys += keys_in(value, f"{prefix}{key}.")
    return keys


def parameters_of(function):
    """Return each parameter's name, kind and default, as text."""
    parameters = inspect.signature(function).parameters.values()
    return [f"{each.name} {each.kind.name} {each.default!r}" for each in parameters if each.name != "self"]


def signatures_of(name, thing):
    """Return the parameters of a function, or of a class and each public method. Other attributes have None."""
    if inspect.ismodule(thing) or thing is esabench.EsabenchError:
        return {name: None}
    found = {name: parameters_of(thing)}
    if inspect.isclass(thing):
        for member, value in inspect.getmembers(thing):
            if not member.startswith("_"):
                found[f"{name}.{member}"] = parameters_of(value) if inspect.isfunction(value) else None
    return found


def record_names(out, resolve):
    groups = {
        folder.name: sorted(file.stem for file in folder.iterdir()) for folder in CONF.iterdir() if folder.is_dir()
    }
    keys = {command: keys_in(resolve(command, [])) for command in COMMANDS}
    names = [f"esabench.{name}" for name in esabench.__all__]
    names += [f"esabench.thresholds.{name}" for name in esabench.thresholds.__all__]
    for group, command in (("detector", "run"), ("mission", "run"), ("experiment", "benchmark"), ("search", "tune")):
        for option in groups[group]:
            config = resolve(command, [f"{group}={option}"])
            keys[f"{command} {group}={option}"] = sorted(set(keys_in(config)) - set(keys[command]))
            if group == "detector":
                names.append(config["detector"]["model"]["_target_"])
    signatures = {}
    for name in names:
        signatures |= signatures_of(name, pkgutil.resolve_name(name))
    source = Path(esabench.__file__).parent
    modules = sorted(".".join(file.relative_to(source.parent).with_suffix("").parts) for file in source.rglob("*.py"))
    content = {"keys": keys, "signatures": signatures, "modules": [name for name in modules if "__" not in name]}
    (out / "names.yaml").write_text(yaml.safe_dump(content, default_flow_style=None, width=120))


if __name__ == "__main__":
    from esabench.pipeline.config import Configs

    folder = Path(sys.argv[1]).absolute()
    folder.mkdir(exist_ok=True)
    record_store(folder)
    record_names(folder, Configs().resolve)
