"""The command line: arguments to commands, errors to one line."""

import argparse
import gc
import importlib
import os
import re
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from esabench.conf_files import CONF
from esabench.errors import EsabenchError, explanation, require, require_known
from esabench.processes import Terminated, interrupt_again, on_signal

# What each does, and an example.
COMMANDS = {
    "run": (
        "Run one detector on one mission; with -m, a grid of settings.",
        "run detector=hbos detector.model.n_bins=20",
    ),
    "benchmark": (
        "Run and rank several detectors.",
        "benchmark detectors=[hbos,pcc] channel_sets=[lightweight,full]",
    ),
    "report": (
        "Rank the stored runs, and write the page with its tables and figures.",
        "report missions=[mission1] out=m1.html",
    ),
    "runs": ("List the stored runs, or delete some.", "runs detector=hbos superseded=true delete=true"),
    "rerun": ("Compute a stored run again, and say whether the numbers agree.", "rerun run=FOLDER"),
    "apply": ("Use a run's kept detector on new telemetry.", "apply run=FOLDER data=next_week.csv out=alarms.csv"),
    "tune": ("Search the settings of one or more detectors on the validation split.", "tune detector=hbos trials=20"),
    "check": ("Try a detector on small made-up missions.", "check detector=windowed_iforest"),
    "doctor": ("Say whether this machine can run a benchmark.", "doctor experiment=paper_table2"),
    "export": ("Write data or results in the official harness's formats.", "export format=csv out=preprocessed"),
    "list": ("List detectors, thresholds, missions, experiments or the published rankings.", "list detectors"),
    "cache": ("Show the cache's size, or clear it.", "cache clear=scores"),
    "score": ("Evaluate alarms made elsewhere.", "score alarms=alarms.csv mission=mission1 out=metrics.json"),
    "fetch": ("Download a mission of ESA-AD from Zenodo.", "fetch mission=mission1"),
    "simulate": ("Write a simulated mission in ESA-AD's layout.", "simulate out=simulated seed=1"),
}
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_TAKES_RUN_KEYS = ("benchmark", "doctor", "tune", "export")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise EsabenchError(f"{message}; see esabench --help.")


def main(arguments: Sequence[str] | None = None) -> int:
    # torch's threads spin long for each other by default, which slows an LSTM manyfold once its cores are shared.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    try:
        with on_signal(signal.SIGTERM, _terminate):
            return _dispatch(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt as interruption:
        print("Interrupted. Finished work is kept, and the same command goes on from there.", file=sys.stderr)
        return 143 if isinstance(interruption, Terminated) else 130
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        message = explanation(error)
        if message is None:
            raise
        print("error:", re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", message), file=sys.stderr)
        return 2 if isinstance(error, EsabenchError) else 1


def program() -> int:
    """Run `main` with rare garbage collections, since each one walks every imported library."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.unraisablehook = interrupt_again
    code = main()
    gc.freeze()  # This skips a last collection at exit.
    return code


def _terminate() -> None:
    raise Terminated


def _dispatch(arguments: Sequence[str]) -> int:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", action="append", default=[])
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("--resolve", action="store_true")
    options = parser.parse_intermixed_args(arguments)
    if options.version:
        print(f"esabench {version('esabench')}")
        return 0
    if not options.words:
        print(_overview())
        return 0
    command, *settings = options.words
    require("=" not in command, f"Name a command first, as in: esabench benchmark {command}")
    require_known("command", command, COMMANDS)
    if options.help:
        print(_help(command))
        return 0
    require(not options.multirun or command in ("run", "benchmark"), "-m goes with run and benchmark only.")

    from esabench.config.composing import Configs
    from esabench.config.overrides import read_arguments

    if command == "list":
        settings = [word if "=" in word else f"what={word}" for word in settings]
    configs, overrides = Configs(options.config_dir), read_arguments(settings)
    if options.cfg:
        from esabench.commands.show_config import show_config

        show_config(configs, command, overrides, options.cfg, options.resolve)
        return 0
    if options.multirun and command == "run":
        command = "sweep"
    module = importlib.import_module(f"esabench.commands.{command}")
    return int(module.main(configs, overrides) or 0)


def _overview() -> str:
    lines = [f"  {name:<10} {summary}" for name, (summary, _) in COMMANDS.items()]
    return "\n".join(
        [
            "usage: esabench COMMAND [key=value ...] [-m] [--config-dir DIR] [--cfg job [--resolve]]\n",
            "A fast harness for ESA-ADB, the benchmark for anomaly detection in satellite telemetry.\n",
            *lines,
            "\n`esabench COMMAND --help` shows a command's keys and an example.",
        ]
    )


def _help(command: str) -> str:
    summary, example = COMMANDS[command]
    keys = _keys(command)
    if command in _TAKES_RUN_KEYS:
        keys.append("\nIt also takes the keys of `esabench run`.")
    if command == "check":
        keys.append("\nIt also takes detector, threshold, post, seed and device, as `esabench run` does.")
    return "\n".join([summary, f"\nexample: esabench {example}\n", "keys and their defaults:", *keys])


def _keys(name: str) -> list[str]:
    """Return a config file's own lines, comments included, after those of the files that it builds on."""
    lines = []
    for line in (CONF / f"{name}.yaml").read_text("utf-8").splitlines():
        if line == "hydra:":
            break
        included = re.fullmatch(r"  - ([a-z]+)", line)
        if included:
            lines += _keys(included[1])
        elif line and not re.match(r"defaults:|  - _self_|  - override|.*\?\?\?", line):
            line = re.sub(r"\$\{oc.select:.*\}", "(the mission's)", line)
            lines.append("  " + line.replace("  - ", "", 1))
    return lines
