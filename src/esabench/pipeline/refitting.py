"""`refit_every`: fitting a detector again and again through the test span, and joining what each fit finds."""

import copy
import uuid
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from esabench.console import progress, warn
from esabench.data.alarms import Alarms
from esabench.data.formats.times import iso
from esabench.data.resample import Grid
from esabench.data.telemetry import Telemetry
from esabench.errors import EsabenchError, require
from esabench.identity.importing import LateCode
from esabench.intervals import Intervals
from esabench.meter import StageCost
from esabench.pipeline.cached_detection import CachedDetection
from esabench.pipeline.detector import Detector
from esabench.pipeline.job import Job
from esabench.pipeline.outputs import Detection, Scores
from esabench.post.processing import PostProcessing
from esabench.probe.supervision import any_learns
from esabench.protocols import carries_state, history_of
from esabench.store.stages import NoCache

CONTEXT_ROWS = 5000
"""A fit scores at least this many test rows before its own, so that windows and moving thresholds begin filled."""
_CONTEXT_SAMPLES = 1024  # What a model that carries a state gets of each target, however slowly that is sampled.


def detect_with_refits(job: Job, device: str, late: LateCode, keep_model: bool) -> tuple[Detector, Detection, Scores]:
    """Return the last fit's detector, and the alarms and scores of all fits, each on the rows until the next one.

    The first fit is that of a run without refitting, and shares its cache entries. It also measures the look-ahead.
    """
    grid, stretches = job.dataset.test_grid, _stretches(job)
    firsts_read = _first_rows_read(
        job.detector_on(device), job.dataset.test, np.array([own.start for own in stretches])
    )
    # Alarms are merged and held across the fits, so only the memory of rare events belongs to each fit.
    own_post, joint_post = PostProcessing(memory_delay=job.post.memory_delay), replace(job.post, memory_delay=None)
    detections: list[Detection] = []
    with progress(f"Fitting {job.name} {len(stretches):,} times", len(stretches)) as task:
        for own, first_read in zip(stretches, firsts_read):
            is_last, detector = own is stretches[-1], replace(job.detector_on(device), post=own_post)
            if job.objects and not is_last:  # Each fit starts from the user's unfitted object, and the last fits it.
                detector = copy.deepcopy(detector)
            ahead = _rows_read_ahead(detections[0], own_post, grid) if detections else grid.rows
            seen = slice(first_read, min(own.stop + ahead, grid.rows))
            detection, scores = _fit_and_detect(job, detector, late, own, seen, keep_model and is_last)
            if not detections:
                values = np.empty_like(scores.values)
            values[own] = scores.values[own.start - seen.start : own.stop - seen.start]
            raised = _raised_in(detection.alarms, grid.part(own))
            detections.append(replace(detection, alarms=raised, scores=None, threshold=None))
            task.advance()

    alarms = _union([each.alarms for each in detections])
    if joint_post.is_active:
        alarms = joint_post.apply_with(None, alarms, job.dataset.test)
    first, last = detections[0], detections[-1]
    joined = replace(
        last,
        alarms=alarms,
        scores=values,
        costs={
            stage: StageCost.total([each.costs.get(stage, StageCost()) for each in detections]) for stage in first.costs
        },
        levels=first.levels if all(each.levels == first.levels for each in detections) else [],
        read_ahead=first.read_ahead,
        learns_from_labels=any_learns(each.learns_from_labels for each in detections),
        post_delay=job.post.delay if job.post.is_active else None,
    )
    detector.post = job.post
    return detector, joined, replace(scores, values=values, id=uuid.uuid4().hex)


def _stretches(job: Job) -> list[slice]:
    """Return the test rows that each fit judges."""
    assert job.refitting is not None
    grid = job.dataset.test_grid
    for key, length in (("refit_every", job.refitting.every), ("refit_on", job.refitting.on)):
        require(
            length is None or length >= grid.period,
            f"{key} is shorter than the {grid.period / 1e9:g} s from one row to the next; make it longer.",
        )
    firsts = [grid.row_from(instant) for instant in range(grid.start, grid.end + 1, job.refitting.every)]
    if len(firsts) == 1:
        warn(f"refit_every is longer than the test span, so {job.name} is fitted only once; make it shorter.")
    return [slice(first, stop) for first, stop in zip(firsts, [*firsts[1:], grid.rows])]


def _first_rows_read(detector: Detector, test: Telemetry, starts: np.ndarray) -> list[int]:
    """Return the test row from which each fit must score, so as to have its history at the row where it starts."""
    rows, samples = 0, 0
    for each in [detector, *detector.members]:
        model, threshold = history_of(each.model), history_of(each.threshold)
        rows = max(rows, (model[0] or 0) + (threshold[0] or 0))
        samples = max(samples, _CONTEXT_SAMPLES if carries_state(each.model) else model[1], threshold[1])
    firsts = starts - max(rows, CONTEXT_ROWS)
    for name in test.targets if samples else []:
        times = test.raw(name).times
        held = np.searchsorted(times, test.grid.times(starts - rows), "right") - 1
        if len(times):
            firsts = np.minimum(firsts, test.grid.row_until(times[np.maximum(held - samples, 0)]))
    return list(np.maximum(firsts, 0).tolist())


def _rows_read_ahead(first: Detection, post: PostProcessing, grid: Grid) -> int:
    """Return how many rows a fit scores after its own. One is added, since a series' last row is judged differently."""
    ahead = CONTEXT_ROWS if first.read_ahead.rows is None else first.read_ahead.rows
    return ahead + grid.row_from(grid.start + post.delay) + 1


def _fit_and_detect(
    job: Job, detector: Detector, late: LateCode, own: slice, seen: slice, keep_model: bool
) -> tuple[Detection, Scores]:
    """Fit a detector on what was known before its `own` test rows, and run it on those that it has `seen`."""
    assert job.refitting is not None
    dataset, span = job.dataset, job.refitting.on
    if own.start == 0:
        cache = job.store.cached_stages(detector, late) if job.is_built_from_config else NoCache()
        return CachedDetection(detector, dataset.train, dataset.test, cache, keep_model, probe=True).run()
    stop = dataset.test_rows.start + own.start
    fitted = slice(max(stop - span // dataset.test_grid.period, 0) if span else 0, stop)
    cache = job.store.cached_stages(detector, late, (fitted, seen)) if job.is_built_from_config else NoCache()
    train, test = dataset.as_known_after(fitted), dataset.test[seen]
    try:
        # Each refit has more training rows than the last, so their scores would fill the cache quadratically.
        return CachedDetection(detector, train, test, cache, keep_model, caches_training_scores=False).run()
    except EsabenchError as error:
        raise EsabenchError(f"The refit at {iso(dataset.test_grid.times(own.start))} failed: {error}") from error


def _raised_in(alarms: Alarms, rows: Grid) -> Alarms:
    """Return the part of the alarms that these rows raised. That of a raw sample may start before the first row."""
    kept = {}
    for name, every in alarms.by_channel.items():
        own = every[(every.starts <= rows.end) & (every.ends > rows.start)]
        starts = np.where(own.starts > rows.start - rows.period, own.starts, rows.start)
        kept[name] = Intervals(starts, np.minimum(own.ends, rows.end + rows.period))
    return Alarms(kept)


def _union(parts: Sequence[Alarms]) -> Alarms:
    names = dict.fromkeys(name for part in parts for name in part.by_channel)
    return Alarms({name: Intervals.union(p.by_channel[name] for p in parts if name in p.by_channel) for name in names})
