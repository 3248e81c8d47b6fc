"""The blueprint of a replica: another mission's tables and size, with simulated telemetry under its labels."""

import zlib
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from esabench.data.formats.tables import parse_table
from esabench.data.mission.archive import Source, open_source
from esabench.data.mission.catalog import TABLES, Catalog, read_catalog
from esabench.data.simulation.blueprint import Blueprint, ChannelPlan, Effect
from esabench.errors import require

_COUNTS = "sample_counts.csv"
_UNCOUNTED_STEP = 48_700 * 10**6  # Brings Mission1, whose targets alone are counted, to 775 million samples.
_MOST_SAMPLES = 200_000_000
_GLITCHES = 0.007  # Gives GlobalSTD3 over a million false alarms on Mission1's targets, as real rows suggest.
_GROUP_SIZE = 6
# Mission1's channels 41 to 46 are out of phase with each other and noisy, so that 98% of a month's rows are distinct.
# KNN's time depends on that share, since it searches each distinct row once.
_NOISE, _MOST_LAG = 0.42, 2 * np.pi


def replicate(like: Path, seed: int, scale: float, monotonic: Collection[str]) -> Blueprint:
    """Return the blueprint of a replica of the mission at `like`.

    It spans the whole years that the labels touch. `scale` thins the samples, and leaves the dates alone.
    """
    source = open_source(like)
    catalog = read_catalog(source)
    require(len(catalog.labels), f"{like} has no label rows, from which a replica takes its span; add some.")
    start = pd.Timestamp(pd.Timestamp(catalog.labels["start"].min()).year, 1, 1).value
    end = pd.Timestamp(pd.Timestamp(catalog.labels["end"].max()).year + 1, 1, 1).value
    counts = _sample_counts(source, catalog)
    kinds = catalog.channels["categorical"].map({True: "categorical", False: "continuous"})
    channels = [
        ChannelPlan(
            name,
            kind="monotonic" if name in monotonic else kind,
            group=(position + 2) // _GROUP_SIZE,
            samples=max(round(scale * counts.get(name, (end - start) / _UNCOUNTED_STEP)), 2),
            glitches=_GLITCHES,
            noise=_NOISE,
            most_lag=_MOST_LAG,
        )
        for position, (name, kind) in enumerate(kinds.items())
    ]
    require(
        max(plan.samples for plan in channels) <= _MOST_SAMPLES,
        f"A channel would have over {_MOST_SAMPLES:,} samples; lower scale.",
    )
    rng = np.random.default_rng([seed, 0])
    executions = {
        name: np.sort(rng.integers(start // 10**6, end // 10**6, int(scale * rng.integers(10, 4000)) + 1)) * 10**6
        for name in catalog.telecommands
    }
    tables = {member.lower(): source.read(member) for member in source.sizes if member.lower() in TABLES}
    return Blueprint(seed, start, end, channels, tables, executions, _effects(catalog, seed))


def _sample_counts(source: Source, catalog: Catalog) -> dict[str, float]:
    """Return the number of samples of each channel that sample_counts.csv lists, if the mission has that file."""
    if _COUNTS not in source.sizes:
        return {}
    table = parse_table(source.read(_COUNTS), source.describe(_COUNTS), ("Channel", "n_samples"))
    counts = table.numbers("n_samples")
    table.refuse(~(np.isfinite(counts) & (counts > 0)), "n_samples", "is not a count; correct it.")
    return dict(zip(table.names("Channel", list(catalog.channels.index), "channels.csv"), counts.tolist()))


def _effects(catalog: Catalog, seed: int) -> dict[str, list[Effect]]:
    """Return an effect for each label row, by channel.

    Events of one class look alike on a channel, and local ones stay within its nominal range.
    """
    effects = defaultdict(list)
    events = catalog.events.to_dict("index")
    for name, channel, start, end, code in catalog.labels.itertuples(index=False):
        event = events[name]
        rng = np.random.default_rng([seed, 3, zlib.crc32(f"{event.get('Class') or name} {channel}".encode())])
        shapes = ["stuck", "mirror", "noise"] if event.get("Locality") == "Local" else ["shift", "ramp", "ring"]
        shape = "gap" if code > 2 else str(rng.choice(shapes))
        effects[channel].append(Effect(start, end, shape, float(rng.choice([-1, 1]) * rng.uniform(3, 8))))
    return effects
