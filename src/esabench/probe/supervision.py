"""Finding out whether a model or a threshold learns from labelled anomalies.

A plug-in whose own code reads no training label does not. One that reads them may only be leaving labelled rows out, so
copies of it are fitted on a few thousand rows with made-up anomalies, to see what difference those make.
"""

import copy
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from esabench import plug_in_calls
from esabench.console import quiet, recording
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid
from esabench.data.telemetry import Telemetry
from esabench.identity.importing import files_written
from esabench.probe.snapshot import Snapshot, is_built_in
from esabench.protocols import learns_from_labels

_ROWS = 4096
_PART, _PLACE = np.divmod(np.arange(_ROWS), 256)
_STRETCHES, _BEFORE_THEM = _PLACE >= 192, (_PLACE >= 64) & (_PLACE < 128)
_LABELLED = _STRETCHES & (_PART % 2 == 0)
_UNLABELLED = _STRETCHES & np.isin(_PART, [3, 9])
_TESTED = _PART % 2 == 1


def any_learns(answers: Iterable[bool | None]) -> bool | None:
    """Return True if any part of a detector learns from labels, or else None if that is unknown of any."""
    found = set(answers)
    return True if True in found else None if None in found else False


def settled(component: object, probed: bool | None) -> bool | None:
    """Return the answer for a component, given the probe's. A declared False counts only where the probe has none."""
    declared = learns_from_labels(component)
    if declared or is_built_in(type(component).__module__):
        return bool(declared)
    return declared if probed is None else probed


class SupervisionProbe:
    """Make it before a component is fitted, fit that on `train`, and then ask `of_model` or `of_threshold`.

    They return None if they cannot tell.
    """

    has_disturbed_model = False
    """Whether fitting the copies changed the fitted model's scores, as through a file or a global that they share."""

    def __init__(self, component: Any, train: Telemetry) -> None:
        self._component, self.train = component, train
        self.unfitted: Any = None
        if not is_built_in(type(component).__module__) and not learns_from_labels(component) and train.labelled().any():
            self.train, self._written = _WatchedTelemetry(train, set()), files_written()
            with suppress(Exception):  # A class may refuse to be copied with any error.
                self.unfitted = copy.deepcopy(component)

    def of_model(self, checkpoint: Path | None) -> bool | None:
        """Return whether a pattern stands out far more once the labelled rows hold it.

        A model that leaves labelled rows out does not notice, and one that takes them as nominal grows used to it.
        """

        def row_scores(model: Any) -> np.ndarray:
            with Snapshot(model).restored() as own:
                scores = plug_in_calls.scores_of("", own, _made_up(self.train, _STRETCHES & _TESTED, None))
            return np.fmax.reduce(scores.reshape(_ROWS, -1), axis=1).astype(float).clip(-1e100, 1e100)

        def contrast(anomalous: np.ndarray) -> float:
            with Snapshot(self.unfitted).restored() as model:
                plug_in_calls.fit(model, _made_up(self.train, anomalous, _LABELLED), None)
                largest = row_scores(model)
            usual = largest[_BEFORE_THEM & _TESTED]
            rise = np.nanmean(largest[_STRETCHES & _TESTED]) - np.nanmean(usual)
            return rise / (np.nanstd(usual) + 0.001 * abs(rise)) if rise else 0.0

        def learns() -> bool:
            before = row_scores(self._component)
            try:  # Some unlabelled rows hold the pattern in both fits, so that neither scores it by guessing.
                untaught, taught = contrast(_UNLABELLED), contrast(_UNLABELLED | _LABELLED)
            finally:
                self.has_disturbed_model = True  # It stays so if the model can no longer score at all.
                self.has_disturbed_model = not np.allclose(before, row_scores(self._component), equal_nan=True)
            return bool(taught > untaught + 0.5 * abs(untaught) + 0.5)

        return self._answer(learns, checkpoint)

    def of_threshold(self, training_scores: np.ndarray | None) -> bool | None:
        """Return whether its flags depend both on the scores of the labelled rows and on which rows are labelled."""

        def learns() -> bool:
            if training_scores is None:
                return False
            known = training_scores[np.isfinite(training_scores)]
            shape, test = (_ROWS, *training_scores.shape[1:]), _made_up(self.train, _UNLABELLED, None)
            usual = np.random.default_rng(0).choice(known, shape)
            width = float(np.ptp(known)) or 1.0
            ramp = np.linspace(known.min(), known.max() + 4 * width, _ROWS)

            def flags(rise: float, labelled: np.ndarray) -> np.ndarray:
                scores = (usual.T + rise * width * _LABELLED).T
                with Snapshot(self.unfitted).restored() as threshold:
                    plug_in_calls.fit_threshold(threshold, _made_up(self.train, _UNLABELLED, labelled), scores)
                    return plug_in_calls.flags_of("", threshold, test, np.broadcast_to(ramp, shape[::-1]).T)

            taught = flags(3, _LABELLED)
            others = flags(0.1, _LABELLED), flags(3, _STRETCHES & ~_LABELLED)
            return not any(np.array_equal(taught, each) for each in others)

        return self._answer(learns, None)

    def _answer(self, learns: Callable[[], bool], checkpoint: Path | None) -> bool | None:
        if not isinstance(self.train, _WatchedTelemetry):
            return False
        kept = getattr(self._component, "__dict__", {}).values()
        may_read_later = any(isinstance(value, Telemetry) for value in kept)
        if not self.train.readers and not may_read_later:
            return False
        written = {file.parent for file, time in files_written().items() if time and time != self._written.get(file)}
        if self.unfitted is None or written - {checkpoint and checkpoint.absolute().parent}:
            return None  # Another fit would change the fitted component, or the files that it wrote.
        try:
            with quiet(), recording(exclusive=True), warnings.catch_warnings(action="ignore"):
                return learns()
        except Exception:  # A plug-in may refuse the made-up rows with any error.
            return None


def _made_up(train: Telemetry, anomalous: np.ndarray, labelled: np.ndarray | None) -> Telemetry:
    """Return the first training rows, repeated if they are few, with every target high and noisy on some of them."""
    columns = {name: np.resize(train.column(name)[:_ROWS], _ROWS) for name in train.columns}
    codes = {name: np.zeros(_ROWS, np.uint8) for name in columns}
    rng = np.random.default_rng(0)
    for name in train.targets:
        columns[name] += anomalous * (columns[name].std() or 1.0) * rng.normal(6, 1.5, _ROWS)
        codes[name][:] = 0 if labelled is None else labelled
    grid = Grid(train.grid.start, train.grid.period, _ROWS)
    if labelled is None:
        return Telemetry(grid, columns, train.targets, train.telecommands)
    validation_start = None if train.validation_start is None else grid.start + _ROWS * 3 // 4 * grid.period
    return Telemetry(grid, columns, train.targets, train.telecommands, codes, validation_start)


class _WatchedTelemetry(Telemetry):
    """Training telemetry that notes in `readers` each module other than esabench's that asks for its labels."""

    def __init__(self, data: Telemetry, readers: set[str]) -> None:
        vars(self).update(vars(data))
        self._plain, self.readers = data, readers

    def __getitem__(self, span: slice) -> Telemetry:
        return _WatchedTelemetry(self._plain[span], self.readers)

    def _read(self) -> Telemetry:
        caller = sys._getframe(2)
        module, users = str(caller.f_globals.get("__name__")), []
        for frame, _ in traceback.walk_stack(caller):
            if str(frame.f_globals.get("__name__")).startswith("esabench.detectors."):
                users.append(frame.f_locals.get("self"))
        # esabench's own code only leaves labelled rows out, unless it serves a supervised model or another program.
        is_ours = module.startswith("esabench.") and module != "esabench.detectors.timeeval"
        if not is_ours or any(map(learns_from_labels, users)):
            self.readers.add(module)
        return self._plain

    @property
    def values(self) -> np.ndarray:
        return self._plain.values

    @property
    def labels(self) -> np.ndarray | None:
        return self._read().labels

    def codes(self, name: str) -> np.ndarray:
        return self._read().codes(name)

    def labelled(self) -> np.ndarray:
        return self._read().labelled()

    def raw(self, name: str) -> Samples:
        return self._read().raw(name)
