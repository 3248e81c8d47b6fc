"""Calling a model and a threshold, which may be anyone's code, and checking what they return."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from esabench.config.components import blamed_on, class_name
from esabench.data.alarms import as_scores, is_binary
from esabench.data.telemetry import Telemetry
from esabench.errors import EsabenchError, listing, require
from esabench.protocols import (
    CarriesState,
    DecidesLater,
    HasLevels,
    KeepsHistory,
    Model,
    Resumable,
    ScoresItsTraining,
    ScoresSamples,
    Storable,
    Threshold,
    offers,
)

History = list[dict[str, float | None]]
"""A model's losses, with a row for each epoch."""
SampleScores = tuple[np.ndarray, np.ndarray]
"""The times and the scores of a channel's raw samples."""


def fit(model: Model, train: Telemetry, checkpoint: Path | None) -> History:
    """Fit a model, and return its losses if it keeps them."""
    with blamed_on(class_name(model)):
        if checkpoint and offers(model, Resumable):
            model.use_checkpoint(checkpoint)
        model.fit(train)
        rows = model.training_history() if offers(model, KeepsHistory) else []
    return [{name: _json_number(value) for name, value in row.items()} for row in rows]


def _json_number(value: float | None) -> float | None:
    if isinstance(value, int):
        return value
    return None if value is None or not np.isfinite(float(value)) else float(value)


def scores_of(
    name: str, model: Model, data: Telemetry, training: bool = False, allow_all_nan: bool = False
) -> np.ndarray:
    """Return a model's scores, as read-only floats of the shape (rows,) or (rows, targets)."""
    with blamed_on(class_name(model)):
        result = model.training_scores() if training and offers(model, ScoresItsTraining) else model.score(data)
    scores = as_scores(_checked(result, f"The detector '{name}' returned scores", data)).view()
    if not allow_all_nan and np.isnan(scores[-1]).all() and np.isnan(scores).all():  # The last row is the quick test.
        raise EsabenchError(
            f"The detector '{name}' scored none of the {len(data):,} {'training' if training else 'test'} rows: every "
            "score is NaN. Either the rows are too few for its window, or it computes 0 / 0, as from a constant "
            f"channel's std; `esabench check detector={name}` tries it on small data."
        )
    scores.flags.writeable = False
    return scores


def next_scores_of(
    name: str, model: CarriesState, rows: Telemetry, state: dict[str, Any]
) -> tuple[np.ndarray, dict[str, SampleScores]]:
    """Return what a model that carries a state gives the next rows, and their samples."""
    with blamed_on(class_name(model)):
        scores, by_channel = model.score_next(rows, state)
    samples = {channel: _checked_samples(own, model) for channel, own in by_channel.items()}
    return as_scores(_checked(scores, f"The detector '{name}' returned scores", rows)), samples


def sample_scores_of(model: ScoresSamples, data: Telemetry, channel: str) -> SampleScores | None:
    """Return the scores of a channel's raw samples, or None if its alarms are to stay on the grid."""
    with blamed_on(class_name(model)):
        samples = model.sample_scores(data, channel)
    return None if samples is None else _checked_samples(samples, model)


def _checked_samples(samples: SampleScores, model: object) -> SampleScores:
    times, scores = (np.asarray(array) for array in samples)
    require(
        times.ndim == 1 and times.shape == scores.shape and times.dtype == np.int64 and (times[1:] >= times[:-1]).all(),
        f"{class_name(model)}.sample_scores must return ascending int64 times, and a score for each.",
    )
    return times, scores


def fit_threshold(threshold: Threshold, train: Telemetry, training_scores: np.ndarray | None) -> None:
    with blamed_on(class_name(threshold)):
        threshold.fit(train, training_scores)


def levels_of(threshold: Threshold, data: Telemetry) -> list[float]:
    """Return a fitted threshold's one level, or one for each target. The list is empty if it has no level."""
    if not offers(threshold, HasLevels):
        return []
    with blamed_on(class_name(threshold)):
        levels = np.ravel(threshold.alarm_levels()).astype(np.float64)
    require(
        len(levels) in (1, len(data.targets)),
        f"{class_name(threshold)}.alarm_levels must return one number, or one for each target.",
    )
    return levels.tolist() if np.isfinite(levels).all() else []


def flags_of(name: str, threshold: Threshold, test: Telemetry, scores: np.ndarray) -> np.ndarray:
    """Return a fitted threshold's flags, as booleans of the shape (rows,) or (rows, targets)."""
    with blamed_on(class_name(threshold)):
        result = threshold.flags(scores, test)
    flags = _checked(result, f"The threshold of '{name}' returned flags", test)
    require(
        is_binary(flags),
        f"The threshold of '{name}' returned flags other than 0 and 1; compare the scores with a level.",
    )
    return flags.astype(bool, copy=False)


def next_flags_of(
    threshold: DecidesLater, rows: Telemetry, scores: np.ndarray, state: dict[str, Any], undecided: int
) -> np.ndarray:
    """Return the flags that a threshold with a state gives the first of the rows that are `undecided`."""
    with blamed_on(class_name(threshold)):
        flags = np.asarray(threshold.flags_next(scores, rows, state))
    fewest = 0 if rows.grid.goes_on else undecided
    require(
        flags.ndim and fewest <= len(flags) <= undecided and flags.shape[1:] in ((), (len(rows.targets),)),
        f"{class_name(threshold)}.flags_next returned flags of shape {flags.shape}, where {undecided:,} rows await "
        "theirs; return at most one row of flags for each, and all that are left once rows.grid.goes_on is false.",
    )
    require(is_binary(flags), f"{class_name(threshold)}.flags_next returned flags other than 0 and 1.")
    return flags.astype(bool, copy=False)


def _checked(result: Any, what: str, data: Telemetry) -> np.ndarray:
    if isinstance(result, pd.DataFrame | pd.Series):
        result = _aligned(result, what, data)
    is_tensor = hasattr(result, "detach")
    array = np.asarray(result.detach().cpu() if is_tensor else result)
    rows, targets = len(data), len(data.targets)
    if array.dtype.kind not in "biuf":
        raise EsabenchError(f"{what} as {type(result).__name__} ({array.dtype}); return an array of numbers.")
    if array.shape not in ((rows,), (rows, targets)):
        raise EsabenchError(f"{what} of shape {array.shape}; it must be {(rows,)} or {(rows, targets)}.")
    return array


def _aligned(result: pd.DataFrame | pd.Series, what: str, data: Telemetry) -> pd.DataFrame | pd.Series:
    """Sort a result's rows if its index holds times, and order its columns like the targets if they are named so."""
    if isinstance(result.index, pd.DatetimeIndex) and not result.index.is_monotonic_increasing:
        result = result.sort_index(kind="stable")
    if isinstance(result, pd.Series) or not set(result.columns) & set(data.columns):
        return result
    missing = [name for name in data.targets if name not in result.columns]
    require(not missing, f"{what} with no column for {listing(missing)}; give one for each target, or an array.")
    return result[data.targets]


def save(model: Storable, folder: Path) -> None:
    folder.mkdir()
    with blamed_on(class_name(model)):
        model.save(folder)


def loaded(model: Any, folder: Path) -> Model:
    """Return the stored model. `load` may fill the model that it is called on, or return a new one."""
    with blamed_on(class_name(model)):
        result = model.load(folder)
    return result if isinstance(result, type(model)) else model
