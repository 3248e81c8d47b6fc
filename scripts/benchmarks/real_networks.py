"""The networks trained on real telemetry, and how far Telemanom's streaming is from its windowed scoring."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

import esabench
from esabench.data.alarms import Alarms
from esabench.detectors.dc_vae import DcVae
from esabench.detectors.nn.windows import WindowSource
from esabench.detectors.telemanom import Telemanom
from esabench.thresholds import Dynamic, Fixed
from scripts.benchmarks.inputs import DECEMBER, LIGHTWEIGHT, OFFICIAL, STREAM, custom_mission
from scripts.benchmarks.timing import Options, print_header, print_row

VARIANTS = {"plain": Dynamic(), "pruned": Dynamic(0.05 / 7, 0)}
MODES = ["forecast difference / std, median", "largest", "flags that differ, plain", "pruned"]


def run(options: Options) -> None:
    _december(options)
    _streams(options)


def _december(options: Options) -> None:
    folder = options.need_real() / "mission1-december-2013"
    train, test = esabench.load(*custom_mission(folder, DECEMBER), *OFFICIAL, f"channels=[{','.join(LIGHTWEIGHT)}]")
    budget = {"max_epochs": 10, "max_steps": 150, "device": options.device}
    lstm, vae = Telemanom(**budget), DcVae(**budget)
    lstm.fit(train), vae.fit(train)
    flags, differences = _both_modes(lstm, test)
    results = {f"Telemanom, {name}": (lstm, own) for name, own in flags.items()}
    results |= {f"DC-VAE, {level}": (vae, Fixed(level).flags(vae.score(test), test)) for level in (3, 5)}
    print_header("December 2013", "validation loss, untrained", "trained", "false alarms", "rows flagged")
    for name, (model, own) in results.items():
        losses = (f"{model.history[epoch]['validation_loss']:.3f}" for epoch in (0, -1))
        print_row(name, *losses, _metrics(own, test, folder)["false_alarms"], f"{own.any(1).mean():.2%}")
    print_header(*MODES)
    print_row(*differences)


def _streams(options: Options) -> None:
    """The first five streams of each spacecraft, in the published order, that vary and are long enough."""
    root = options.need_real() / "smap-msl"
    print_header("stream", "epochs", "published TP/FP/FN", "plain", "pruned", *MODES)
    for _, streams in pd.read_csv(root / "published_telemanom.csv").groupby("spacecraft", sort=False):
        done = 0
        for stream, _, *published in streams.itertuples(index=False):
            if done == 5 or not (root / stream).is_dir():
                continue
            train, test = esabench.load(*custom_mission(root / stream, STREAM), *OFFICIAL)
            if len(train) <= 1300 or not np.ptp(train.column(train.targets[0])[:-1]):
                continue
            model, done = Telemanom(max_epochs=35, device=options.device), done + 1
            model.fit(train)
            flags, differences = _both_modes(model, test)
            metrics = [_metrics(own, test, root / stream) for own in flags.values()]
            counts = [(m["detected_events"], m["false_alarms"], m["events"] - m["detected_events"]) for m in metrics]
            cells = ("/".join(map(str, each)) for each in (published, *counts))
            print_row(stream, len(model.history) - 1, *cells, *differences)


def _both_modes(model: Telemanom, test: esabench.Telemetry) -> tuple[dict[str, np.ndarray], list[str]]:
    """The windowed flags of each variant, and the cells under MODES."""
    forecasts, flags = [], []
    for model.mode in ("windowed", "streaming"):
        model.module.eval()
        with torch.no_grad():
            forecasts.append(model.forecast(WindowSource(test, model.standardizer, model.device)))
        errors = np.abs(forecasts[-1] - test.block(test.targets).T)
        flags.append({name: threshold.flags(errors, test) for name, threshold in VARIANTS.items()})
    gap = np.abs(forecasts[0] - forecasts[1])[model.window :] / model.standardizer.scale[model.targets.tolist()]
    differing = [f"{(flags[0][name] != flags[1][name]).sum()} of {flags[0][name].sum()}" for name in VARIANTS]
    return flags[0], [f"{np.median(gap):.1e}", f"{gap.max():.1e}", *differing]


def _metrics(flags: np.ndarray, test: esabench.Telemetry, folder: Path) -> dict[str, int]:
    alarms = Alarms.from_flags(flags, test.grid, test.targets).union
    table = pd.DataFrame({"start": pd.to_datetime(alarms.starts), "end": pd.to_datetime(alarms.ends)})
    return esabench.score(table, folder, test.times[0], test.times[-1], test.targets)
