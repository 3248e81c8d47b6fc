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
from esabench.pipeline.scoring import score_against_tables

if TYPE_CHECKING:
    from esabench.config.composing import Configs
    from esabench.store.runs import Run


def load(*overrides: str, config_dir: Path | str | None = None) -> tuple[Telemetry, Telemetry]:
    """The training and the test telemetry for the command line's keys: `load("mission=mission1")`."""
    from esabench.pipeline.dataset import Dataset

    configs, keys = _settings(overrides, config_dir)
    dataset = Dataset(configs.resolve("run", keys))
    return dataset.train, dataset.test


def run(
    detector: Any, *overrides: str, threshold: Any = None, name: str | None = None, config_dir: Path | str | None = None
) -> "Run":
    """Run a model object, or a detector by its name, and store the run: `run(Jumps(), "mission=mission1").metrics`.

    An object is fitted in place, on every call. Its threshold is `Contamination()` unless one is given.
    """
    from esabench.experiments.launch import run_one
    from esabench.pipeline.direct import Detector, run_objects
    from esabench.pipeline.job import Job
    from esabench.pipeline.resources import devices

    configs, keys = _settings(overrides, config_dir, detector, name)
    model = None if isinstance(detector, str) else detector
    if model is None and threshold is None:
        return run_one(configs, keys)
    job = Job(configs.resolve("run", keys))
    with devices.claim(job.device, job.dataset.store.root / "devices") as device:
        return run_objects(job, Detector.of(job, device, model, threshold))


def check(detector: Any, *overrides: str, threshold: Any = None, config_dir: Path | str | None = None) -> pd.DataFrame:
    """The table of `esabench check`, for a model object that is not yet fitted or a detector's name."""
    from esabench.checker import check as checker

    job = checker.job_to_check(*_settings(overrides, config_dir, detector))
    return pd.DataFrame(checker.check(job, None if isinstance(detector, str) else detector, threshold))


def results(folder: Path | str = "results") -> pd.DataFrame:
    """A row for each stored run, with its place in its ranking and all its metrics."""
    from esabench.ranking.standings import in_reading_order, standings
    from esabench.report.tables.frame import results_frame
    from esabench.store.runs import all_runs

    return results_frame(in_reading_order(standings(all_runs(Path(folder).expanduser()))))


def _settings(
    overrides: Sequence[str], config_dir: Path | str | None, detector: Any = None, name: str | None = None
) -> tuple["Configs", list[str]]:
    from esabench.config.composing import Configs
    from esabench.config.overrides import as_typed, override, partition

    keys = [*map(as_typed, overrides)]
    if isinstance(detector, str):
        keys.insert(0, detector if detector.startswith("detector=") else f"detector={detector}")
    elif detector is not None:
        own, _ = partition(keys, ("detector", "seed", "timeout", "max_epochs", "max_steps"))
        require(not own, f"{' '.join(own)} cannot reach an object; give it its settings when you make it.")
        name = name or type(detector).__name__
    return Configs([config_dir] if config_dir else []), keys + [override("++detector.name", name)] * bool(name)


def score(
    alarms: pd.DataFrame | Path | str,
    labels: Path | str,
    start: object,
    end: object,
    channels: Sequence[str] | None = None,
    events: Selection = "all",
    beta: float = 0.5,
    *,
    threshold: float | None = None,
    period: str | None = None,
) -> dict[str, Any]:
    """The five aspects of alarms, in any form that `esabench score` takes, over the span [start, end].

    `labels` is a folder or zip with a mission's tables; `channels` defaults to all of its targets.
    """
    ends, step = (instant(start, "start"), instant(end, "end")), span(period, "period") if period else None
    return score_against_tables(alarms, Path(labels).expanduser(), *ends, channels, events, beta, step, threshold)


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
    """The sample-based metrics of 0/1 `alarms`, of `scores`, or of both, against the 0/1 vector `truth`."""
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

    true, flagged = ranges("truth", truth), None if alarms is None else ranges("alarms", alarms)
    return evaluate_samples(
        length, true, flagged, None if scores is None else as_scores(vector("scores", scores)), settings
    )
