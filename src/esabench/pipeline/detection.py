"""Calling a model and a threshold, and checking what they return."""

from pathlib import Path
from typing import Any

import numpy as np

from esabench.config.components import blamed_on
from esabench.data.alarms import Alarms, as_scores, is_binary
from esabench.data.telemetry import Telemetry
from esabench.errors import EsabenchError, require
from esabench.pipeline.resources.meter import measured
from esabench.post.processing import PostProcessing


def class_name(component: Any) -> str:
    return f"{type(component).__module__}.{type(component).__qualname__}"


def fit(model: Any, train: Telemetry) -> None:
    with blamed_on(class_name(model)):
        model.fit(train)


def scores_of(name: str, model: Any, data: Telemetry, training: bool = False) -> np.ndarray:
    with blamed_on(class_name(model)):
        result = model.training_scores() if training and hasattr(model, "training_scores") else model.score(data)
    scores = as_scores(_checked(result, f"The detector '{name}' returned scores", data))
    require(
        not np.isnan(scores[-1]).all() or not np.isnan(scores).all(),
        f"The detector '{name}' scored none of the {len(data):,} {'training' if training else 'test'} rows; "
        "they may be too few for its window.",
    )
    return scores


def has_history(model: Any) -> bool:
    """Whether it keeps its losses as our training loop does: a dict for each epoch."""
    history = getattr(model, "history", None)
    return bool(isinstance(history, list) and history and isinstance(history[0], dict) and "epoch" in history[0])


def uses_training_scores(threshold: Any) -> bool:
    return bool(getattr(threshold, "uses_training_scores", True))


def flags_of(
    name: str,
    threshold: Any,
    train: Telemetry,
    training_scores: np.ndarray | None,
    test: Telemetry,
    scores: np.ndarray,
) -> np.ndarray:
    with blamed_on(class_name(threshold)):
        threshold.fit(train, training_scores)
        result = threshold.flags(scores, test)
    flags = _checked(result, f"The threshold of '{name}' returned flags", test)
    require(
        is_binary(flags),
        f"The threshold of '{name}' returned flags other than 0 and 1; compare the scores with a level.",
    )
    return flags.astype(bool, copy=False)


def post_processed(
    post: PostProcessing, alarms: Alarms, train: Telemetry, test: Telemetry, notes: dict[str, Any]
) -> Alarms:
    """It adds its time and its delay to `notes`."""
    if not post.is_active:
        return alarms
    notes["post_delay_seconds"] = post.delay / 1e9
    with measured(notes["stages"], "post"):
        return post.apply(alarms, train, test)


def _checked(result: Any, what: str, data: Telemetry) -> np.ndarray:
    array = np.asarray(result.detach().cpu() if hasattr(result, "detach") else result)
    rows, targets = len(data), len(data.targets)
    if array.dtype.kind not in "biuf":
        raise EsabenchError(f"{what} as {type(result).__name__} ({array.dtype}); return an array of numbers.")
    if array.shape not in ((rows,), (rows, targets)):
        raise EsabenchError(f"{what} of shape {array.shape}; it must be {(rows,)} or {(rows, targets)}.")
    return array


def loaded(model: Any, folder: Path) -> Any:
    """`load` may fill the model that it is called on, or be a class method that returns a new one."""
    with blamed_on(class_name(model)):
        result = model.load(folder)
    return result if isinstance(result, type(model)) else model


def save(model: Any, folder: Path) -> None:
    folder.mkdir()
    with blamed_on(class_name(model)):
        model.save(folder)


def can_be_stored(model: Any) -> bool:
    return hasattr(model, "save") and hasattr(model, "load")
