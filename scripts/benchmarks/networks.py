"""The networks' scoring and training step, and the dynamic threshold."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd
import torch

from esabench import Network, Telemetry
from esabench.detectors.dc_vae import DcVae
from esabench.detectors.nn.training import Training
from esabench.detectors.nn.windows import WindowSource
from esabench.detectors.telemanom import Telemanom
from esabench.thresholds import dynamic_threshold
from scripts.benchmarks.inputs import LIGHTWEIGHT, rows, telemetry
from scripts.benchmarks.timing import Options, faster, seconds, within

Model = TypeVar("Model", bound=Network)


def run(options: Options) -> None:
    on_gpu = options.device != "cpu"
    # The slow way costs the same for every row, so it is timed on a part and scaled.
    values, part = rows(options, LIGHTWEIGHT, 7_364_161 if on_gpu else 1 << 19), 200_000 if on_gpu else 4096
    data = telemetry(values)

    vae, few = _ready(DcVae(device=options.device), data), telemetry(values[: part + 255])
    ours, theirs = seconds(lambda: vae.score(data), lambda: _window_by_window(vae, few), repeats=5)
    faster(f"DC-VAE scoring, {len(data):,} rows", ours, "window by window", theirs * len(data) / part, 120)

    streaming, windowed = (_ready(Telemanom(mode=m, device=options.device), data) for m in ("streaming", "windowed"))
    few = telemetry(values[: part + 250])
    ours, theirs = seconds(lambda: streaming.score(data), lambda: windowed.score(few), repeats=5)
    faster(f"Telemanom streaming, {len(data):,} rows", ours, "windowed", theirs * len(data) / part, 200)

    channel = values[:500_000, 0].astype(np.float64)
    errors = pd.Series(np.abs(np.diff(channel, prepend=channel[0])))
    ours, theirs = seconds(lambda: dynamic_threshold(errors, channel), errors.ewm(span=105).mean, repeats=9)
    within("dynamic threshold, 500,000 rows, one thread", ours, "`ewm(span=105).mean()`", theirs, 20)

    for name, model in (("Telemanom", windowed), ("DC-VAE", vae)):
        ours, theirs = _steps(model, data, 200 if on_gpu else 10)
        (faster if on_gpu else within)(f"a training step of {name}", ours, "a bare step", theirs, 2 if on_gpu else 1.1)


def _ready(model: Model, data: Telemetry) -> Model:
    model.initialize(data)
    return model


@torch.no_grad()
def _window_by_window(model: DcVae, data: Telemetry) -> None:
    series = WindowSource(data, model.standardizer, model.device)
    for batch in series.batches(np.arange(len(data) - 255), 256, 32 if model.device == "cpu" else 4096):
        x = batch.transpose(1, 2)
        m, q, *_ = model.module(x, torch.randn(len(x), 2, 256, device=model.device))
        ((x - m).abs() / (q / 2).exp())[:, :, -1].cpu()


def _steps(model: Network, data: Telemetry, count: int) -> list[float]:
    """Seconds a step: ours, gathering its batches, and forward, backward and update on a fixed batch."""
    series, length, size = WindowSource(data, model.standardizer, model.device), model.training_window, model.batch_size
    starts = np.random.default_rng(0).integers(len(data) - length, size=count * size)
    training = Training(model, series, length)
    training.prepare(starts[:size])
    twin, fixed = _ready(replace(model), data), next(series.batches(starts, length, size))
    optimizer = torch.optim.Adam(twin.module.parameters(), eps=1e-7)

    def ours() -> None:
        for batch in series.batches(starts, length, size):
            training.step(batch)
        training.step.total.item()

    def bare() -> None:
        for _ in range(count):
            optimizer.zero_grad()
            loss = twin.loss(fixed)
            loss.backward()
            optimizer.step()
        loss.item()

    return [each / count for each in seconds(ours, bare, repeats=5)]
