"""The functions that Python programs call. Each imports only what it needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from esabench.data.telemetry import Telemetry
from esabench.data.times import instant
from esabench.metrics.truth import Selection
from esabench.pipeline.scoring import score_against_tables


def load(*overrides: str, config_dir: Path | str | None = None) -> tuple[Telemetry, Telemetry]:
    """The training and the test telemetry for the command line's keys: `load("mission=mission1")`."""
    from esabench.pipeline.config import Configs
    from esabench.pipeline.dataset import Dataset
    from esabench.pipeline.overrides import as_typed

    dataset = Dataset(Configs([config_dir] if config_dir else []).resolve("run", [*map(as_typed, overrides)]))
    return dataset.train, dataset.test


def score(
    alarms: pd.DataFrame | Path | str,
    labels: Path | str,
    start: object,
    end: object,
    channels: Sequence[str] | None = None,
    events: Selection = "all",
    beta: float = 0.5,
) -> dict[str, Any]:
    """The five aspects of alarms (`start`, `end` and, optionally, `channel`) over the span [start, end].

    `labels` is a folder or zip with a mission's tables; `channels` defaults to all of its targets.
    """
    span = instant(start, "start"), instant(end, "end")
    return score_against_tables(alarms, Path(labels).expanduser(), *span, channels, events, beta)
