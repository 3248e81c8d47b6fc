"""The functions that Python programs call. Each imports only what it needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from esabench.data.alarms import as_scores, is_binary
from esabench.data.telemetry import Telemetry
from esabench.data.times import instant
from esabench.errors import require
from esabench.intervals import Intervals
from esabench.metrics.sample_based import SampleSettings, evaluate_samples
from esabench.metrics.truth import Selection
from esabench.pipeline.scoring import score_against_tables


def load(*overrides: str, config_dir: Path | str | None = None) -> tuple[Telemetry, Telemetry]:
    """The training and the test telemetry for the command line's keys: `load("mission=mission1")`."""
    from esabench.pipeline.config import Configs
    from esabench.pipeline.dataset import Dataset
    from esabench.pipeline.overrides import as_typed

    dataset = Dataset(Configs([config_dir] if config_dir else []).resolve("run", [*map(as_typed, overrides)]))
    return dataset.train, dataset.test


def score(
    alarms: pd.DataFrame | Path | str,
    labels: Path | str,
    start: object,
    end: object,
    channels: Sequence[str] | None = None,
    events: Selection = "all",
    beta: float = 0.5,
) -> dict[str, Any]:
    """The five aspects of alarms (`start`, `end` and, optionally, `channel`) over the span [start, end].

    `labels` is a folder or zip with a mission's tables; `channels` defaults to all of its targets.
    """
    span = instant(start, "start"), instant(end, "end")
    return score_against_tables(alarms, Path(labels).expanduser(), *span, channels, events, beta)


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
