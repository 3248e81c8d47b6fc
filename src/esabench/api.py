"""The functions that Python programs call. Each imports only what it needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from esabench.data.alarms import as_scores, is_binary
from esabench.data.formats.times import instant, span
from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.intervals import Intervals
from esabench.metrics.sample_based import SampleSettings, evaluate_samples
from esabench.metrics.truth import Selection
from esabench.pipeline.imported_alarms import score_against_tables
from esabench.protocols import Model, Threshold
from esabench.thresholds import Contamination

if TYPE_CHECKING:
    from esabench.config.composing import Configs
    from esabench.workbench.run import Run


def load(*overrides: str, config_dir: Path | str | None = None) -> tuple[Telemetry, Telemetry]:
    """Return the training and the test telemetry for the command line's keys: `load("mission=mission1")`."""
    from esabench.dataset.dataset import Dataset

    configs, keys = _settings(overrides, config_dir)
    return Dataset(configs.resolve("run", keys)).load_telemetry()


def run(
    detector: Model | str,
    *overrides: str,
    threshold: Threshold | str | None = None,
    name: str | None = None,
    config_dir: Path | str | None = None,
) -> "Run":
    """Run a model object, or a detector by its name, and return the stored run: `run(Jumps(), "mission=demo").metrics`.

    An object is fitted in place, on every call. Its threshold is `Contamination()` unless one is given, as an object or
    by its name.
    """
    from esabench.config.overrides import key_of
    from esabench.experiments.launch import run_one
    from esabench.pipeline.job import Job
    from esabench.pipeline.run_job import find_or_run
    from esabench.workbench.run import FittedObject, Run
    from esabench.workbench.settings import LOCAL_KEYS, local_config

    configs, keys = _settings(overrides, config_dir, detector, name, threshold)
    objects = _objects(detector, threshold, configs, keys)
    fitted = FittedObject(objects["model"]) if "model" in objects else None
    stored = find_or_run(Job(configs.resolve("run", keys), objects=objects)) if objects else run_one(configs, keys)
    local = local_config(stored, configs, [text for text in keys if key_of(text) in LOCAL_KEYS])
    return Run(stored.folder, stored.record.to_json(), local, _is_trusted=True, _object=fitted)


def open_run(folder: Path | str, *overrides: str, config_dir: Path | str | None = None, trust: bool = False) -> "Run":
    """Return the finished run in a folder, as `run` returned it. Opening it runs none of the code that it holds.

    `overrides` say where things are on this machine, as `mission.path=` does. To get its model, a plug-in must be
    importable as it was, from `config_dir`; with `trust`, the run's own copy of it is used instead.
    """
    from esabench.config.composing import Configs
    from esabench.config.overrides import as_typed
    from esabench.workbench.run import Run
    from esabench.workbench.settings import finished_run, local_config

    stored = finished_run(Path(folder).expanduser().absolute())
    local = local_config(stored, Configs([config_dir] if config_dir else []), [as_typed(text) for text in overrides])
    return Run(stored.folder, stored.record.to_json(), local, trust)


def check(
    detector: Model | str,
    *overrides: str,
    threshold: Threshold | str | None = None,
    config_dir: Path | str | None = None,
) -> pd.DataFrame:
    """Return the table of `esabench check`, for a model object that is not yet fitted or a detector's name."""
    from esabench.checker import check as checker

    configs, keys = _settings(overrides, config_dir, detector, threshold=threshold)
    return pd.DataFrame(
        checker.check(checker.job_to_check(configs, keys, _objects(detector, threshold, configs, keys)))
    )


def results(folder: Path | str = "results", *, superseded: bool = False) -> pd.DataFrame:
    """Return a row for each current run, with its place in its ranking, all its metrics, and each setting that varies.

    With `superseded`, the runs of older code or data follow, unranked, and a column of that name marks them.
    """
    from esabench.ranking.current import split_superseded
    from esabench.ranking.standings import in_reading_order, standings
    from esabench.report.tables.frame import results_frame
    from esabench.store.runs import all_runs

    runs = all_runs(Path(folder).expanduser())
    return results_frame(in_reading_order(standings(runs)), split_superseded(runs)[1] if superseded else None)


def leaderboard(folder: Path | str = "results", *, by_group: bool = False) -> pd.DataFrame:
    """Return a row for each collection and entry, best first, with its counts and aspects pooled over the series.

    An entry that lacks a series follows the others, with no `rank` and no score. ESA-AD's missions are pooled as
    `esa-ad`, each test set once; any other mission is a leaderboard of its own. With `by_group`, each group of
    series, such as SMAP and MSL, has rows of its own.
    """
    from esabench.ranking.leaderboard import leaderboards
    from esabench.ranking.standings import in_reading_order, standings
    from esabench.report.tables.leaderboard import leaderboard_frame
    from esabench.store.runs import all_runs

    found = in_reading_order(standings(all_runs(Path(folder).expanduser())))
    return leaderboard_frame(leaderboards(found), by_group)


def _objects(
    detector: Model | str, threshold: Threshold | str | None, configs: "Configs", keys: list[str]
) -> dict[str, object]:
    """Return the components that were passed as objects, by their roles. A model object's threshold is one too."""
    from esabench.config.components import build
    from esabench.config.overrides import key_of, partition

    objects: dict[str, object] = {}
    if threshold is not None and not isinstance(threshold, str):
        objects["threshold"] = threshold
    if isinstance(detector, str):
        return objects
    own, _ = partition(keys, ("threshold",))
    if own:
        chosen = own if "threshold" in map(key_of, own) else ["threshold=contamination", *own]
        objects["threshold"] = build("threshold", configs.resolve("run", chosen)["detector"]["threshold"], None, "cpu")
    return {"model": detector, "threshold": Contamination()} | objects


def _settings(
    overrides: Sequence[str],
    config_dir: Path | str | None,
    detector: Model | str | None = None,
    name: str | None = None,
    threshold: Threshold | str | None = None,
) -> tuple["Configs", list[str]]:
    """Return the configs, and the overrides that the command line would be given."""
    from esabench.config.composing import Configs
    from esabench.config.overrides import override, partition, read_arguments

    keys = read_arguments(overrides)
    if isinstance(threshold, str):
        keys.insert(0, f"threshold={threshold}")
    elif threshold is not None:
        own, _ = partition(keys, ("threshold",))
        require(not own, f"{' '.join(own)} cannot reach an object; give it its settings when you make it.")
    if isinstance(detector, str):
        keys.insert(0, detector if detector.startswith("detector=") else f"detector={detector}")
    elif detector is not None:
        own, _ = partition(keys, ("detector", "seed", "timeout", "max_epochs", "max_steps"))
        require(not own, f"{' '.join(own)} cannot reach an object; give it its settings when you make it.")
        name = name or type(detector).__name__
    if name:
        keys.append(override("++detector.name", name))
    return Configs([config_dir] if config_dir else []), keys


def score(
    alarms: pd.DataFrame | pd.Series | Path | str,
    labels: Path | str,
    start: object,
    end: object,
    channels: Sequence[str] | None = None,
    events: Selection = "all",
    beta: float = 0.5,
    *,
    threshold: float | None = None,
    period: str | None = None,
    edge_events: str | None = None,
) -> dict[str, Any]:
    """Return the five aspects of alarms, in any form that `esabench score` takes, over the span [start, end].

    `labels` is a folder or zip with a mission's tables; `channels` defaults to all of its targets.
    A label row that crosses an end of the span is cut to it (`edge_events="clip"`). On ESA-AD's tables it is left out,
    as in the official code (`edge_events="drop"`).
    """
    first, last = instant(start, "start"), instant(end, "end")
    step = span(period, "period") if period else None
    return score_against_tables(
        alarms, Path(labels).expanduser(), first, last, channels, events, beta, step, threshold, edge_events
    )


def score_samples(
    truth: ArrayLike,
    alarms: ArrayLike | None = None,
    scores: ArrayLike | None = None,
    theta: float = 0.5,
    delta: int = 0,
    alpha: float = 0.5,
    vus_window: int = 100,
    *,
    theta_p: float = 0.5,
    theta_r: float = 0.1,
    oracle_tapr: bool = False,
) -> dict[str, Any]:
    """Return the sample-based metrics of 0/1 `alarms`, of `scores`, or of both, against the 0/1 vector `truth`."""
    require(alarms is not None or scores is not None, "There is nothing to score; give alarms=, scores= or both.")
    settings = SampleSettings(theta, delta, alpha, theta_p, theta_r, vus_window, oracle_tapr)
    length = np.size(truth)

    def vector(name: str, values: ArrayLike) -> np.ndarray:
        array = np.asarray(values)
        require(
            array.shape == (length,) and array.dtype.kind in "biuf",
            f"{name} must be a vector of {length:,} numbers, not {array.dtype} of shape {array.shape}.",
        )
        return array

    def ranges(name: str, values: ArrayLike) -> Intervals:
        flags = vector(name, values)
        require(is_binary(flags), f"{name} must hold only 0 and 1; continuous values go in scores=.")
        return Intervals.from_flags(flags)

    true = ranges("truth", truth)
    flagged = None if alarms is None else ranges("alarms", alarms)
    values = None if scores is None else as_scores(vector("scores", scores))
    return evaluate_samples(length, true, flagged, values, settings)
