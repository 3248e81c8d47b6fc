"""A forecast of each target from all targets, whose errors show what no channel shows by itself."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from esabench.data.telemetry import Telemetry
from esabench.detectors.recommended.channel import CHUNK
from esabench.detectors.recommended.design import Design, Statistic
from esabench.detectors.recommended.statistics import means
from esabench.detectors.recommended.watch import HOLD, SETTLED, Watch, doubt

_MOST_TARGETS = 64  # More are split into groups, since the work grows with the square of a group's size.
_WINDOWS = (1, 4, 16)  # The forecast reads the means of this many rows before,
_BASE = 64  # each less the mean of this many, so that a drift does not spoil it.
_SMOOTHING = 4
_LEAD_IN = _BASE + _SMOOTHING - 1
_RIDGE = 0.01
_FEWEST_ROWS = 256
_STRETCH = 256  # The level is the peak of one of training's stretches of this many rows.
_PASSED_OVER = 4  # The highest stretches may hold anomalies that nobody labelled.
_LOWEST_LEVEL = 4.0  # In usual errors.
_MOST_FROM_ONE = 3.0  # The joint error that one target's largest training error may make.
_MARGIN = 0.05  # An alarm lies this far above the range.
_NAMED_SHARE = 0.5  # An alarm names the targets whose error is at least this share of the largest,
_NAMED_STEP = 2.5  # if their steps are this many times as large as usual.
_LARGEST = 1e9  # In standard deviations.
_DESIGN = Design(
    (Statistic("relations", "error", _SMOOTHING, two_sided=False),),
    float(np.log1p(_MARGIN)),
    evidence_lasts=1,
    episode=64,
)


@dataclass(frozen=True, eq=False)
class Relations:
    targets: list[str]
    centre: np.ndarray
    spread: np.ndarray
    """Each target's mean and standard deviation, as a column. Everything below is in that unit."""
    usual_step: np.ndarray
    """Each target's usual change from row to row, as a column."""
    weights: np.ndarray
    """targets x (_WINDOWS x targets)."""
    usual: np.ndarray
    """Each target's usual error, as a column."""
    level: float
    """The joint error above which there is an alarm, until test rows raise it."""

    @classmethod
    def fit(cls, train: Telemetry, targets: list[str], is_labelled: np.ndarray) -> "Relations | None":
        """Return the relations between those of some targets that move, or None if there is too little to learn."""
        stop = len(train) - int(np.argmin(is_labelled[::-1]))
        latest = slice(max(stop - CHUNK, 0), stop)
        nominal = train.block(targets, latest)[:, ~is_labelled[latest]].astype(np.float64)
        nominal = nominal[:, np.isfinite(nominal).all(axis=0)]
        if nominal.shape[1] < _FEWEST_ROWS:
            return None
        moves = np.ptp(nominal, axis=1) > 0
        targets, nominal = [name for name, own in zip(targets, moves) if own], nominal[moves]
        if len(targets) < 2:
            return None
        centre, spread = nominal.mean(axis=1, keepdims=True), nominal.std(axis=1, keepdims=True)
        usual_step = np.sqrt(np.square(_steps(nominal / spread)).mean(axis=1, keepdims=True))
        unfitted = cls(targets, centre, spread, usual_step, np.empty(0), np.ones_like(centre, np.float32), np.inf)

        values = unfitted.standardized(train, latest, is_labelled)
        inputs, outputs = _inputs_and_outputs(values)
        is_complete = ~np.isnan(means(outputs.sum(axis=0), _SMOOTHING))  # These rows have a smoothed error.
        rows = int(is_complete.sum())
        if rows < _FEWEST_ROWS:
            return None
        complete = _SMOOTHING - 1 + np.flatnonzero(is_complete)
        inputs, outputs = inputs[:, complete].astype(np.float64), outputs[:, complete]
        gram = inputs @ inputs.T + _RIDGE * rows * np.eye(len(inputs))
        weights = np.ascontiguousarray(np.linalg.solve(gram, inputs @ outputs.T).T, np.float32)
        return replace(unfitted, weights=weights)._calibrated(train, is_labelled)

    def _calibrated(self, train: Telemetry, is_labelled: np.ndarray) -> "Relations":
        """Return the relations with the usual errors and the level of all unlabelled training rows."""
        squares, largest, rows = np.zeros(len(self.targets)), np.zeros(len(self.targets)), 0
        for errors in self._training_errors(train, is_labelled):
            squares += np.square(errors, dtype=np.float64).sum(axis=1)
            largest, rows = np.maximum(largest, errors.max(axis=1, initial=0)), rows + errors.shape[1]
        usual = np.sqrt(squares / rows)
        usual += 0.02 * usual.mean() + 1e-3  # A target that is forecast almost exactly must not decide alone.
        # Nor may a rare step that one target took in training reach the level by itself.
        usual = np.maximum(usual, largest / (_MOST_FROM_ONE * np.sqrt(len(usual))))
        scaled = replace(self, usual=usual[:, None].astype(np.float32))
        joint = np.concatenate([_joint(errors) for errors in scaled._training_errors(train, is_labelled)])
        peaks = np.sort(np.maximum.reduceat(joint, np.arange(0, rows, _STRETCH)))[::-1]
        peak = float(peaks[min(_PASSED_OVER, len(peaks) // 4)])
        return replace(scaled, level=max(peak, _LOWEST_LEVEL) * doubt(rows))

    def _training_errors(self, train: Telemetry, is_labelled: np.ndarray) -> Iterator[np.ndarray]:
        """Yield, in chunks, the errors of the rows whose forecast reads no labelled row."""
        for start in range(_LEAD_IN, len(train), CHUNK):
            errors = self.errors(self.standardized(train, slice(start - _LEAD_IN, start + CHUNK), is_labelled))
            yield errors.compress(~np.isnan(errors).any(axis=0), axis=1)

    def standardized(self, data: Telemetry, rows: slice, is_left_out: np.ndarray) -> np.ndarray:
        """Return the values as targets x rows, with NaN on the rows that are left out."""
        values = ((data.block(self.targets, rows) - self.centre) / self.spread).clip(-_LARGEST, _LARGEST)
        values[:, is_left_out[rows]] = np.nan
        return values.astype(np.float32)

    def errors(self, values: np.ndarray) -> np.ndarray:
        """Return each target's recent forecast error, in usual errors, for the rows after the first _LEAD_IN."""
        return means(_errors(*_inputs_and_outputs(values), self.weights), _SMOOTHING) / self.usual


def fit_relations(train: Telemetry) -> list[Relations]:
    """Return the relations within each group of neighbouring targets."""
    targets = train.targets
    if len(targets) < 2:
        return []
    is_labelled = train.labelled()
    groups = np.array_split(np.arange(len(targets)), -(-len(targets) // _MOST_TARGETS))
    fitted = [Relations.fit(train, [targets[position] for position in group], is_labelled) for group in groups]
    return [each for each in fitted if each]


class RelationsPass:
    """One pass over the test rows, which may come in any number of batches."""

    def __init__(self, relations: Relations, parts: Collection[str]) -> None:
        high = np.array([relations.level / (1 + _MARGIN)])
        self._watch = Watch(_DESIGN, np.zeros(1), high, SETTLED, set(parts) - {"episodes"})
        self._values = np.full((len(relations.targets), _LEAD_IN), np.nan, np.float32)
        self._named = np.zeros((len(relations.targets), HOLD - 1), np.float32)

    def advance(
        self, relations: Relations, data: Telemetry, is_rare: np.ndarray, columns: Mapping[str, np.ndarray]
    ) -> None:
        """Raise the `columns`, which hold each target's own scores of a batch, where the joint error is an alarm."""
        for start in range(0, len(data), CHUNK):
            rows = slice(start, start + CHUNK)
            values = np.concatenate([self._values, relations.standardized(data, rows, is_rare)], axis=1)
            errors = relations.errors(values)
            scores = self._watch.advance(_joint(errors)[None])
            named = np.concatenate([self._named, np.zeros_like(errors)], axis=1)
            own_scores = [columns[name][rows] for name in relations.targets]
            if scores.max() > 1:
                is_named = _is_to_blame(errors, _steps(values[:, _BASE - 1 :]) / relations.usual_step, own_scores)
                named[:, HOLD - 1 :] = np.where(is_named & (scores > 1), scores, 0)
            self._values, self._named = values[:, -_LEAD_IN:].copy(), named[:, 1 - HOLD :].copy()
            for position in np.flatnonzero(named.any(axis=1)):
                held = sliding_window_view(named[position], HOLD).max(axis=1)
                np.maximum(own_scores[position], held, out=own_scores[position])


def _is_to_blame(errors: np.ndarray, steps: np.ndarray, own_scores: list[np.ndarray]) -> np.ndarray:
    """Return a mask, targets x rows, of those that an alarm would name.

    One faulty target spoils the forecasts of the others too. So a target must have a large error and take large steps
    itself. If none does, and none alarms by itself, the one with the largest error is named.
    """
    largest = errors.max(axis=0)
    is_named = (errors >= _NAMED_SHARE * largest) & (steps >= _NAMED_STEP)
    is_explained = (is_named | (np.stack(own_scores) > 1)).any(axis=0)
    return is_named | ((errors == largest) & ~is_explained)


def _steps(values: np.ndarray) -> np.ndarray:
    return means(np.abs(np.diff(values)), _SMOOTHING)


def _inputs_and_outputs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what the forecast reads and what it should give, for the rows after the first _BASE."""
    base = means(values[:, :-1], _BASE)
    inputs = [means(values[:, _BASE - window : -1], window) - base for window in _WINDOWS]
    return np.concatenate(inputs), values[:, _BASE:] - base


@njit(cache=True, nogil=True)
def _errors(inputs: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return |outputs - weights @ inputs|. Unlike BLAS, it rounds alike wherever the rows were cut."""
    errors = outputs.copy()
    for start in range(0, errors.shape[1], 1024):  # This many rows stay in the processor's cache.
        for target in range(len(errors)):
            own = errors[target, start : start + 1024]
            for position in range(len(inputs)):
                weight, read = weights[target, position], inputs[position, start : start + 1024]
                for row in range(len(own)):
                    own[row] -= weight * read[row]
    return np.abs(errors)


def _joint(errors: np.ndarray) -> np.ndarray:
    """Return the root mean square over the targets. They are added in order, however few the rows are."""
    return np.sqrt(np.square(errors, dtype=np.float64).cumsum(axis=0)[-1] / len(errors)).astype(np.float32)
