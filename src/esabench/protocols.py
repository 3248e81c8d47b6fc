"""What a plug-in must offer, and what it may. It need not inherit from any of these."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeGuard, TypeVar, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from esabench.data.collections.series import Files, Series, StoredMission
from esabench.data.telemetry import Telemetry
from esabench.errors import require

Ability = TypeVar("Ability")


@runtime_checkable
class Model(Protocol):
    """Learns from training telemetry, and scores other telemetry.

    Examples
    --------
    >>> class Jumps:
    ...     def fit(self, train):
    ...         self.usual = np.diff(train.values, axis=0).std()
    ...     def score(self, test):
    ...         return np.abs(np.diff(test.values, axis=0, prepend=np.nan)).max(axis=1) / self.usual
    >>> esabench.run(Jumps(), "mission=demo")
    """

    def fit(self, train: Telemetry, /) -> object:
        """Learn from the training rows, which carry their labels. What it returns is ignored."""

    def score(self, test: Telemetry, /) -> ArrayLike:
        """Return (rows,) scores, or (rows, targets) to name channels. Higher is more anomalous, and NaN is no score."""


@runtime_checkable
class Threshold(Protocol):
    """Turns a model's scores into flags.

    Examples
    --------
    >>> class AboveTraining:
    ...     def fit(self, train, training_scores):
    ...         self.level = np.nanmax(training_scores)
    ...     def flags(self, scores, test):
    ...         return scores > self.level
    >>> esabench.run("global_std3", "mission=demo", threshold=AboveTraining())
    """

    def fit(self, train: Telemetry, training_scores: Any, /) -> object:
        """Learn from the scores that the same fitted model gives its training rows. What it returns is ignored."""

    def flags(self, scores: np.ndarray, test: Telemetry, /) -> ArrayLike:
        """Return booleans, as (rows,) or (rows, targets)."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a metric judges. The arrays are read-only, and have one entry for each test row.

    Attributes
    ----------
    times, truth, flags
        The row's time (datetime64[ns], UTC), whether it belongs to a selected event, and whether an alarm on a scored
        channel covers it.
    counted
        False where the row belongs only to an event that is not selected, such as a communication gap.
    scores
        The row's largest score on the scored channels. None for alarms that came without scores.
    events, metrics
        A row for each selected event, as in a run's events.parquet, and the built-in metrics of the same run.

    Examples
    --------
    >>> def recall(evidence):
    ...     return evidence.flags[evidence.truth].mean()
    """

    times: np.ndarray
    truth: np.ndarray
    counted: np.ndarray
    flags: np.ndarray
    scores: np.ndarray | None
    events: pd.DataFrame
    metrics: Mapping[str, Any]


@runtime_checkable
class Metric(Protocol):
    """Judges a detector's output against the test labels.

    Examples
    --------
    >>> class FlaggedShare:  # Name it with +metrics.own.flagged._target_=my_module.FlaggedShare
    ...     def evaluate(self, evidence):
    ...         return evidence.flags[evidence.counted].mean()
    """

    def evaluate(self, evidence: Evidence, /) -> float | Mapping[str, float | None] | None:
        """Return a number, or several by name. None and NaN mean that it is undefined."""


@runtime_checkable
class Reader(Protocol):
    """Reads a collection of series from its publisher's folder or zip.

    Examples
    --------
    >>> class CsvFiles:  # Name it as a collection's reader.
    ...     def names(self, files):
    ...         return files.names
    ...     def read(self, files, name):
    ...         return esabench.Series(files.csv(name, ["volt"]), training_rows=500, events=[(700, 720)])
    """

    def names(self, files: Files, /) -> Sequence[str]:
        """Return the name of each series."""

    def read(self, files: Files, name: str, /) -> Series | StoredMission:
        """Return the series with this name."""


class Storable(Protocol):
    """A model that can save what it has learned. The cache then holds the model as well as its scores."""

    def save(self, folder: Path, /) -> object:
        """Write all that `fit` has learned into an empty folder."""

    def load(self, folder: Path, /) -> object:
        """Read what `save` wrote into this model or, as a class method, return a new one."""


class ScoresItsTraining(Protocol):
    """A model that scores its training rows in a special way. KNN does, since each is its own nearest neighbour."""

    def training_scores(self) -> ArrayLike:
        """Return the scores of the training rows. It is called instead of `score(train)`."""


class Resumable(Protocol):
    """A model that can go on with a training that was cut short."""

    def use_checkpoint(self, file: Path, /) -> object:
        """Called before `fit`, which then resumes from this file if it exists, and writes it as it goes."""


class KeepsHistory(Protocol):
    """A model whose losses the report draws."""

    def training_history(self) -> Sequence[Mapping[str, float | None]]:
        """Return a row for each epoch, with `epoch`, `loss` and, if there is one, `validation_loss`."""


class ScoresSamples(Protocol):
    """A model on raw samples, whose alarms start at a sample's own time and not at the next row."""

    def sample_scores(self, test: Telemetry, channel: str, /) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the times (int64 ns, ascending) and the scores of a target's samples, or None to stay on the grid."""


class CarriesState(Protocol):
    """A model that a monitor gives only the new rows, since it carries what it needs of earlier ones in a state."""

    def score_next(
        self, rows: Telemetry, state: dict[str, Any], /
    ) -> tuple[ArrayLike, Mapping[str, tuple[np.ndarray, np.ndarray]]]:
        """Return the next rows' scores and, by channel, any `sample_scores`. Change `state`, at first empty."""


class DecidesLater(Protocol):
    """A threshold that a monitor gives only the new rows, and that may decide them in a later call."""

    def flags_next(self, scores: np.ndarray, rows: Telemetry, state: dict[str, Any], /) -> ArrayLike:
        """Return the flags of the next rows that are decided: all that are left, unless `rows.grid.goes_on`."""


class HasLevels(Protocol):
    """A threshold whose level the figures draw."""

    def alarm_levels(self) -> ArrayLike:
        """Return, once it is fitted, the level above which it flags: one number, or one for each target."""


@runtime_checkable
class HoldsOut(Protocol):
    """A threshold that is fitted on the last training rows alone, which the model then never sees."""

    @property
    def held_out_share(self) -> float:
        """The share of the training rows, from 0 to below 1."""


@runtime_checkable
class DeclaresLookAhead(Protocol):
    """A model or threshold that says how many later rows it may read. A run shows more if it measures more."""

    @property
    def rows_read_ahead(self) -> int | None:
        """That number, or None if it is not known."""


class DeclaresHistory(Protocol):
    """A model or threshold that says how many earlier rows it reads. A monitor gives any other all rows so far.

    A model on raw samples may also have `samples_of_history`, the number of samples that it reads before those rows.
    """

    @property
    def rows_of_history(self) -> int | None:
        """That number, or None for all."""


@runtime_checkable
class DeclaresSupervision(Protocol):
    """A model or threshold that says whether it learns from labelled anomalies. A run may overrule a False."""

    @property
    def learns_from_labels(self) -> bool:
        """True if it does. Leaving labelled rows out does not count."""


@runtime_checkable
class HasScoringSettings(Protocol):
    """A model with settings that only `score` uses. Changing one of them reuses the fitted model."""

    @property
    def scoring_settings(self) -> Sequence[str]:
        """The names of those settings."""


@runtime_checkable
class DeclaresUnits(Protocol):
    """A model that says whether its scores are errors in each channel's own units, which differ between channels."""

    @property
    def scores_in_raw_units(self) -> bool:
        """True if they are."""


@runtime_checkable
class DeclaresNeeds(Protocol):
    """A threshold that says whether it reads the training scores. If not, they are not computed, and it gets None."""

    @property
    def uses_training_scores(self) -> bool:
        """True if it does."""


@runtime_checkable
class EstimatesCost(Protocol):
    """A model whose cost grows faster than its data. `esabench doctor` uses this to estimate a job's needs."""

    @property
    def growth(self) -> float:
        """The power of the number of rows with which the fitted model's time grows."""

    def working_bytes(self, rows: int, targets: int, /) -> int:
        """Return about how much memory it needs beside its scores, for this many training and test rows together."""


def offers(component: object, ability: type[Ability]) -> TypeGuard[Ability]:
    """Return whether a component has each method of a Protocol, and takes the arguments that it is called with.

    A plain attribute with such a name does not count, and neither does a method that takes other arguments.
    """
    for name, declared in vars(ability).items():
        if name.startswith("_"):
            continue
        arguments = list(inspect.signature(declared).parameters)[1:]
        method = getattr(component, name, None)
        if not callable(method):
            return False
        try:
            inspect.signature(method).bind(*arguments)
        except TypeError:
            return False
    return True


def scoring_settings(model: object) -> tuple[str, ...]:
    if isinstance(model, HasScoringSettings) and isinstance(model.scoring_settings, tuple | list | set):
        return tuple(model.scoring_settings)
    return ()


def scores_in_raw_units(model: object) -> bool:
    return isinstance(model, DeclaresUnits) and bool(model.scores_in_raw_units)


def uses_training_scores(threshold: object) -> bool:
    return not isinstance(threshold, DeclaresNeeds) or bool(threshold.uses_training_scores)


def held_out_share(threshold: object) -> float:
    return float(threshold.held_out_share) if isinstance(threshold, HoldsOut) else 0.0


def learns_from_labels(component: object) -> bool | None:
    """Return whether a model or threshold says that it learns from labelled anomalies, or None if it does not say."""
    return bool(component.learns_from_labels) if isinstance(component, DeclaresSupervision) else None


def rows_read_ahead(component: object) -> int | None:
    """Return how many later rows a model or threshold says that it reads, or None if it does not say."""
    return _declared_count(component, "rows_read_ahead")


def history_of(component: object) -> tuple[int | None, int]:
    """Return how many earlier rows a model or threshold reads, or None for all; and how many samples before those."""
    rows = _declared_count(component, "rows_of_history") if _is_current(component, "rows_of_history") else None
    return rows, _declared_count(component, "samples_of_history") or 0


def carries_state(model: object) -> TypeGuard[CarriesState]:
    return offers(model, CarriesState) and _is_current(model, "score_next")


def decides_later(threshold: object) -> TypeGuard[DecidesLater]:
    return offers(threshold, DecidesLater) and _is_current(threshold, "flags_next")


def _is_current(component: object, name: str) -> bool:
    """Return whether a component has an attribute, and not from a base class whose way of scoring it has replaced."""
    for attributes in (getattr(component, "__dict__", {}), *map(vars, type(component).__mro__)):
        if name in attributes:
            return True
        if any(callable(attributes.get(method)) for method in ("score", "predict", "excess", "flags")):
            return False
    return False


def _declared_count(component: object, name: str) -> int | None:
    count = getattr(component, name, None)
    if count is None:
        return None
    require(
        isinstance(count, int | np.integer) and count >= 0,
        f"{type(component).__name__}.{name} must be a whole number from 0, or None, not {count!r}.",
    )
    return int(count)
