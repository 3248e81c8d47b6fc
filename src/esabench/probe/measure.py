"""Measuring look-ahead: change the rows from some cut on, and find the earliest output before it that moves.

The first rows of the test set nearly always settle it, at the cost of two short calls. Only a component whose output
there is not the run's own, as when it reads further than those rows go, is tried on the whole test set.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from esabench import plug_in_calls
from esabench.config.components import class_name
from esabench.console import quiet, recording, warn
from esabench.data.telemetry import Telemetry
from esabench.errors import first_line
from esabench.identity.importing import files_written
from esabench.probe.changed_future import Change, ChangingTelemetry, limits_of, width_of
from esabench.probe.snapshot import Snapshot, is_built_in
from esabench.protocols import Model, Threshold, rows_read_ahead

_MODEL_ROWS, _THRESHOLD_ROWS = 1024, 8192  # Of a slice, from the first row that has a score.
_MODEL_SIZES, _THRESHOLD_SIZES = (3, 0), (1000, 0)  # Of a change. The second serves what refuses unseen values.
_ROUNDING = 1e-3  # A score that moves by less than this share of the scores' spread has not moved.
_UNSTEADY = "its output does not repeat; seed it."

Respond = Callable[[Change | None], np.ndarray]
"""Returns a component's output on some first rows of the test set, with or without a change to them."""


@dataclass(frozen=True)
class ReadAhead:
    """How many later rows are read to decide on a row. The number of test rows stands for all of them."""

    measured: int | None
    """None if the probe could not tell."""
    rows: int | None
    """What a run shows. A probe can miss the worst case, so this is the declared number where that is larger."""

    @classmethod
    def of(cls, component: object, measured: int | None) -> "ReadAhead":
        """Without a measurement, the declared number is used only for a built-in, whose number is tested."""
        declared = rows_read_ahead(component)
        if measured is None:
            return cls(None, declared if is_built_in(type(component).__module__) else None)
        if declared is not None and measured > declared:
            warn(f"{class_name(component)} sets rows_read_ahead = {declared}, but reads further ahead; correct it.")
        return cls(measured, max(measured, declared or 0))

    @classmethod
    def combined(cls, parts: list["ReadAhead"], by: Callable[[list[int]], int]) -> "ReadAhead":
        """Combine an ensemble's members by `max`, and a model and its threshold by `sum`."""

        def total(numbers: list[int | None]) -> int | None:
            return None if None in numbers else by([number or 0 for number in numbers])

        return cls(total([part.measured for part in parts]), total([part.rows for part in parts]))


def probe_model(model: Model, before: Snapshot[Model], test: Telemetry, scores: np.ndarray) -> ReadAhead:
    """Return a model's look-ahead, given the model as it was `before` it made these scores of the test set."""

    def on_first(rows: int) -> Respond:
        data = ChangingTelemetry(test, rows)

        def respond(change: Change | None) -> np.ndarray:
            with before.restored() as copy:
                return plug_in_calls.scores_of(class_name(model), copy, data.with_change(change))

        return respond

    def measure() -> int:
        first = _first_scored(scores)
        if is_built_in(type(model).__module__):
            return _measure(on_first, scores, first, _MODEL_ROWS, _MODEL_SIZES)
        written = files_written()
        try:
            return _measure_plug_in(on_first, scores, first)
        finally:
            if any(written.get(file) != modified for file, modified in files_written().items() if modified):
                on_first(len(test))(None)  # What its `score` saves must end up being of the real rows.

    return _finding(model, measure)


def _measure_plug_in(on_first: Callable[[int], Respond], own: np.ndarray, first: int) -> int:
    """Return the rows read ahead by a model that may fill its warm-up with zeros, or score most rows alike.

    Such flat scores show nothing, so the probe begins where they first vary.
    """
    onset = _first_change(own, first)
    if onset is None:
        return _measure(on_first, own, first, _MODEL_ROWS, _MODEL_SIZES)
    start = min(onset, max(len(own) - _MODEL_ROWS, first))  # A slice needs rows, even if scores vary only at the end.
    found = _measure(on_first, own, start, _MODEL_ROWS, _MODEL_SIZES, must_respond=True)
    if found or onset == first + 1:
        return found
    # A score that only rises at an event may need that event's later rows. So let a calm follow its first row.
    respond, cut = on_first(min(onset + _MODEL_ROWS, len(own))), onset + 1
    calm = respond(Change(cut, True, None))
    moved = np.flatnonzero(_moved(own[:cut], calm[:cut]))
    if len(moved) and _moved(respond(None), respond(None)).any():
        raise _InconclusiveError(_UNSTEADY)
    return cut - int(moved.min(initial=cut))


def _first_change(scores: np.ndarray, first: int) -> int | None:
    """Return the first row whose scores differ from those of the row `first`. None if there is none."""
    for start in range(first, len(scores), _THRESHOLD_ROWS):
        part = np.nan_to_num(_as_columns(scores[start : start + _THRESHOLD_ROWS]))
        differs = (part != np.nan_to_num(_as_columns(scores)[first])).any(axis=1)
        if differs.any():
            return start + int(differs.argmax())
    return None


def probe_threshold(
    threshold: Threshold, before: Snapshot[Threshold], test: Telemetry, scores: np.ndarray, flags: np.ndarray
) -> ReadAhead:
    """Return a fitted threshold's look-ahead, given the threshold as it was `before` it made these flags.

    Flags move only where scores are near the level, so it is also tried on scores with spikes of every height.
    """
    first = _first_scored(scores)

    def on_first(given: np.ndarray, rows: int) -> Respond:
        data, limits = ChangingTelemetry(test, rows), limits_of(given[:rows])

        def respond(change: Change | None) -> np.ndarray:
            changed = change.applied(given[:rows], limits) if change else given[:rows].copy()
            with before.restored() as copy:
                return plug_in_calls.flags_of(class_name(threshold), copy, data.with_change(change), changed)

        return respond

    def measure() -> int:
        plain = _measure(lambda rows: on_first(scores, rows), flags, first, _THRESHOLD_ROWS, _THRESHOLD_SIZES)
        spiky = _with_spikes(scores[: first + _THRESHOLD_ROWS], first)
        usual = on_first(spiky, len(spiky))(None)
        found = _measure(lambda rows: on_first(spiky, rows), usual, first, _THRESHOLD_ROWS, _THRESHOLD_SIZES)
        return len(test) if found == len(spiky) and not plain else max(plain, found)

    return _finding(threshold, measure)


def _finding(component: object, measure: Callable[[], int]) -> ReadAhead:
    """Whatever a component raises or prints on the probe's made-up rows is no fault of the run."""
    try:
        with quiet(), recording(exclusive=True), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            measured = measure()
    except (Exception, SystemExit) as error:
        finding = ReadAhead.of(component, None)
        if finding.rows is None:
            warn(f"The look-ahead of {class_name(component)} is unknown, since its probe failed: {first_line(error)}")
        return finding
    return ReadAhead.of(component, measured)


class _InconclusiveError(Exception):
    """The component's output shows that no number of rows would settle the probe."""


def _measure(
    on_first: Callable[[int], Respond],
    own: np.ndarray,
    first: int,
    slice_rows: int,
    sizes: tuple[float, float],
    must_respond: bool = False,
) -> int:
    """Return the rows read ahead by what gave the output `own`, which begins at the row `first`."""
    rows = min(first + slice_rows, len(own))
    try:
        found, is_settled = _on_slice(on_first(rows), own[:rows], first, sizes, must_respond)
    except _InconclusiveError:
        raise
    except (Exception, SystemExit):  # It may need more rows.
        if rows == len(own):
            raise
        found, is_settled = 0, False
    if is_settled or rows == len(own):
        return found
    return max(found, _on_slice(on_first(len(own)), own, first, sizes, must_respond, cuts=1)[0])


def _on_slice(
    respond: Respond, own: np.ndarray, first: int, sizes: tuple[float, float], must_respond: bool, cuts: int = 2
) -> tuple[int, bool]:
    """Return the rows read ahead within a slice, and whether that holds for the whole test set."""

    def changed_outputs(size: float) -> dict[int, np.ndarray]:
        changes = [Change(cut, upwards, size) for cut, upwards in zip(_cuts(first, len(own))[:cuts], (True, False))]
        return {change.cut: respond(change) for change in changes}

    try:
        changed = changed_outputs(sizes[0])
    except Exception:
        changed = changed_outputs(sizes[1])
    if not any(_moved(own[:cut], output[:cut]).any() for cut, output in changed.items()):
        is_deaf = must_respond and not any(_moved(own, output).any() for output in changed.values())
        if is_deaf and not _moved(own, respond(Change(min(first, len(own) - 1), True, None))).any():
            raise _InconclusiveError("its scores do not follow the telemetry that it is given.")
        return 0, True

    usual, again = respond(None), respond(None)
    if _moved(usual, again).any():
        if all(_is_within_noise(usual[:cut], again[:cut], output[:cut]) for cut, output in changed.items()):
            return 0, True
        raise _InconclusiveError(_UNSTEADY)
    found = 0
    for cut, output in changed.items():
        moved = np.flatnonzero(_moved(usual[:cut], output[:cut]))
        if len(moved) and moved[0] < first + (cut - first) // 10:
            return len(own), False
        found = max(found, cut - int(moved.min(initial=cut)))
    return found, not _moved(own[: min(changed)], usual[: min(changed)]).any()


def _cuts(first: int, rows: int) -> list[int]:
    """Return two cuts. Each is the last row of a block of the usual lengths, where that block reads furthest."""
    places = [first + (rows - first) * 3 // 4, first + (rows - first) * 3 // 5]
    blocks = (256, 600) if rows - first >= 1000 else (16, 10)
    return [max(place // block * block - 1, (first + place) // 2, 1) for place, block in zip(places, blocks)]


def _first_scored(scores: np.ndarray) -> int:
    """Return the first row that has a score. It is nearly always early, so the rest is searched only then."""
    for part in (scores[:_MODEL_ROWS], scores):
        is_scored = ~np.isnan(_as_columns(part)).all(axis=1)
        if is_scored.any():
            break
    return int(is_scored.argmax())


def _with_spikes(scores: np.ndarray, first: int) -> np.ndarray:
    """Return the scores with spikes from low to very high, and one of the highest just before each cut."""
    limits, spiky = limits_of(scores), scores.copy()
    rows = np.arange(first, len(scores), 37)
    heights = limits[0] + width_of(limits) * np.geomspace(0.5, 100, 12)
    _as_columns(spiky)[rows] = np.resize(heights, len(rows))[:, None]
    spiky[np.array(_cuts(first, len(scores))) - 1] = heights[-1]
    return spiky


def _as_columns(output: np.ndarray) -> np.ndarray:
    return output[:, None] if output.ndim == 1 else output


def _moved(usual: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return a mask of the rows in which two outputs differ by more than rounding."""
    moved = np.zeros(len(usual), bool)
    for one, two in zip(_as_columns(usual).T, _as_columns(other).T, strict=True):
        if not np.array_equal(one, two, equal_nan=True):
            finite = one[np.isfinite(one)].astype(np.float64)
            spread = float(np.abs(finite - np.median(finite)).mean()) if len(finite) else 0.0
            moved |= ~np.isclose(two, one, rtol=1e-5, atol=_ROUNDING * spread, equal_nan=True)
    return moved


def _is_within_noise(usual: np.ndarray, again: np.ndarray, changed: np.ndarray) -> bool:
    """Return whether a change moves a random component's output no more than a second call does."""
    noise, effect = (np.nan_to_num(np.abs(usual.astype(np.float64) - other)) for other in (again, changed))
    return bool(effect.mean() <= 1.5 * noise.mean() and effect.max() <= 3 * noise.max())
