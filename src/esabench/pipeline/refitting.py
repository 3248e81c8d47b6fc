"""`refit_every`: fitting a detector again and again through the test span, and joining what each fit finds."""

import copy
import uuid
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from esabench.console import progress
from esabench.data.alarms import Alarms
from esabench.data.formats.times import iso
from esabench.data.resample import Grid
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
from esabench.store.stages import NoCache

CONTEXT_ROWS = 5000
"""A fit also scores this many test rows before its own, so that windows and moving thresholds begin filled."""


def detect_with_refits(job: Job, device: str, late: LateCode, keep_model: bool) -> tuple[Detector, Detection, Scores]:
    """Return the last fit's detector, and the alarms and scores of all fits, each on the rows until the next one.

    The first fit is that of a run without refitting, and shares its cache entries. It also measures the look-ahead.
    """
    grid, stretches = job.dataset.test_grid, _stretches(job)
    # Alarms are merged and held across the fits, so only the memory of rare events belongs to each fit.
    own_post, joint_post = PostProcessing(memory_delay=job.post.memory_delay), replace(job.post, memory_delay=None)
    detections: list[Detection] = []
    with progress(f"Fitting {job.name} {len(stretches):,} times", len(stretches)) as task:
        for own in stretches:
            is_last, detector = own is stretches[-1], replace(job.detector_on(device), post=own_post)
            if job.objects and not is_last:  # Each fit starts from the user's unfitted object, and the last fits it.
                detector = copy.deepcopy(detector)
            seen = _with_context(own, detections[0], own_post, grid) if detections else slice(0, grid.rows)
            detection, scores = _fit_and_detect(job, detector, late, own, seen, keep_model and is_last)
            if not detections:
                values = np.empty_like(scores.values)
            values[own] = scores.values[own.start - seen.start : own.stop - seen.start]
            detections.append(replace(detection, alarms=_raised_in(detection.alarms, grid.part(own)), scores=None))
            task.advance()

    alarms = _union([each.alarms for each in detections])
    if joint_post.is_active:
        alarms = joint_post.apply_with(None, alarms, job.dataset.test)
    first, last = detections[0], detections[-1]
    joined = replace(
        last,
        alarms=alarms,
        scores=values,
        costs={stage: _total([each.costs[stage] for each in detections]) for stage in first.costs},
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
    return [slice(first, stop) for first, stop in zip(firsts, [*firsts[1:], grid.rows])]


def _with_context(own: slice, first: Detection, post: PostProcessing, grid: Grid) -> slice:
    """Return a fit's own test rows, with those before and after them that it reads to decide on them."""
    ahead = CONTEXT_ROWS if first.read_ahead.rows is None else first.read_ahead.rows
    ahead += grid.row_from(grid.start + post.delay)
    return slice(max(own.start - CONTEXT_ROWS, 0), min(own.stop + ahead, grid.rows))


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
    try:
        return CachedDetection(detector, dataset.as_known_after(fitted), dataset.test[seen], cache, keep_model).run()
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


def _total(costs: Sequence[StageCost]) -> StageCost:
    return StageCost(sum(cost.seconds for cost in costs), max(cost.peak_memory or 0 for cost in costs))
