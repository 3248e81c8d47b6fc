"""How long jobs will take on this machine, projected from a short timing on made-up rows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from esabench.data.resample import Grid
from esabench.data.telemetry import Telemetry
from esabench.detectors.network import Network
from esabench.detectors.nn.repeatable import repeatable
from esabench.detectors.nn.training import Training, validation_count
from esabench.detectors.nn.windows import WindowSource
from esabench.errors import EsabenchError
from esabench.experiments.cost_estimate import JobSize, job_size, model_of, rough_cost
from esabench.files import digest
from esabench.pipeline.job import Job
from esabench.plug_in_calls import scores_of
from esabench.protocols import EstimatesCost, Model, uses_training_scores

_ENOUGH_SECONDS = 0.08  # For one timing.
_FEWEST_ROWS, _MOST_VALUES = 2000, 4_000_000


@dataclass(frozen=True)
class TimeEstimate:
    """Seconds. The two differ only where early stopping decides how long a network trains."""

    least: float
    most: float


def estimate_times(jobs: Sequence[Job], device: str, deadline: float) -> dict[Job, TimeEstimate | None]:
    """Return an estimate for one job of each model. It is None if the detector could not be timed by `deadline`."""
    first_of_model = {model_of(job): job for job in reversed(jobs)}
    paces: dict[str, Callable[[JobSize], TimeEstimate] | None] = {}
    found: dict[Job, TimeEstimate | None] = {}
    for job in sorted(first_of_model.values(), key=rough_cost, reverse=True):
        size = job_size(job)
        kind = digest(job.detector["model"], size.targets, size.columns)
        if kind not in paces:
            paces[kind] = _pace(job, size, device) if time.monotonic() < deadline else None
        pace = paces[kind]
        found[job] = pace(size) if pace else None
    return found


def made_up(rows: int, targets: int, columns: int) -> Telemetry:
    """Return noisy oscillations, with no label."""
    rng = np.random.default_rng(0)
    values = np.sin(np.arange(rows, dtype=np.float32) / 30 + rng.uniform(0, 6, (columns, 1)).astype(np.float32))
    values += 0.3 * rng.standard_normal(values.shape, np.float32)
    names = [f"channel_{number}" for number in range(columns)]
    codes = dict.fromkeys(names, np.zeros(rows, np.uint8))
    return Telemetry(Grid(0, 30 * 10**9, rows), dict(zip(names, values)), names[:targets], codes=codes)


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _largest_timing(work: Callable[[Telemetry], object], size: JobSize, rows: int) -> tuple[float, int]:
    """Time the work on ever more rows until it takes long enough to measure. Return those seconds and rows."""
    work(made_up(rows, size.targets, size.columns))  # Compiling is not part of the pace.
    before = 0.0
    while True:
        data = made_up(rows, size.targets, size.columns)
        seconds = _seconds(partial(work, data))
        has_grown = before > 0 and seconds > max(_ENOUGH_SECONDS, 2 * before)
        if has_grown or seconds > 10 * _ENOUGH_SECONDS or 4 * rows * size.columns > _MOST_VALUES:
            return seconds, rows
        before, rows = seconds, 4 * rows


def _pace(job: Job, size: JobSize, device: str) -> Callable[[JobSize], TimeEstimate] | None:
    if size.targets == 0:
        return None
    model = job.build("model", device)
    try:
        if isinstance(model, Network) and type(model).fit is Network.fit:
            return _network_pace(model, size)
        return _plain_pace(model, uses_training_scores(job.build("threshold", device)), size)
    except (EsabenchError, LookupError):  # It may need the mission's own channels.
        return None


def _plain_pace(model: Model, scores_training: bool, size: JobSize) -> Callable[[JobSize], TimeEstimate]:
    def work(data: Telemetry) -> None:
        model.fit(data)
        if scores_training:
            scores_of("", model, data, training=True)
        model.score(data)

    seconds, rows = _largest_timing(work, size, _FEWEST_ROWS)
    power = model.growth if isinstance(model, EstimatesCost) else 1.0

    def pace(real: JobSize) -> TimeEstimate:
        projected = seconds * max((real.training_rows + real.test_rows) / 2 / rows, 1) ** power
        return TimeEstimate(projected, projected)

    return pace


def _network_pace(model: Network, size: JobSize) -> Callable[[JobSize], TimeEstimate]:
    length = model.training_window
    data = made_up(4 * length + model.batch_size, size.targets, size.columns)
    model.initialize(data)
    with repeatable(model.device, model.seed):
        series = WindowSource(data, model.standardizer, model.device, labelled=model.learns_from_labels)
        starts = np.arange(model.batch_size)
        training = Training(model, series, length)
        training.prepare(starts)
        (batch,) = series.batches(starts, length, len(starts))
        count = 1 if model.device == "cpu" else 20

        def train() -> None:
            for _ in range(count):
                training.step(batch)
            training.step.total.item()

        train()
        a_step = _seconds(train) / count
        many = batch.repeat(1 if model.device == "cpu" else 8, 1, 1)
        model.module.eval()
        with torch.no_grad():
            a_validation_window = min(_seconds(lambda: training.loss(many).item()) for _ in range(2)) / len(many)
    seconds, rows = _largest_timing(model.score, size, length + 64)
    a_row = seconds / (rows - model.window)

    def pace(real: JobSize) -> TimeEstimate:
        steps = min(model.max_steps, real.training_rows // model.batch_size)
        an_epoch = steps * a_step + validation_count(real.validation_rows, model.max_steps) * a_validation_window
        scoring = real.test_rows * a_row
        fewest_epochs = min(model.patience + 1, model.max_epochs)
        return TimeEstimate(fewest_epochs * an_epoch + scoring, model.max_epochs * an_epoch + scoring)

    return pace
