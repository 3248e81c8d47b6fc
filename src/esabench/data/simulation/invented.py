"""The blueprint of a small, invented mission; the demo is one."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from esabench.data.formats.times import DAY
from esabench.data.mission.catalog import ANOMALY, RARE_EVENT
from esabench.data.simulation.blueprint import Blueprint, ChannelPlan, Effect

START = pd.Timestamp("2020-01-01").value

_MINUTE = 60 * 10**9
_HOURS_BETWEEN_EVENTS = 20


@dataclass(frozen=True)
class _Channel:
    kind: str
    subsystem: int
    group: int
    target: bool
    seconds: int
    """Between samples."""
    glitches: float = 0
    """The share of samples that are nominal outliers."""


_CHANNELS = [
    _Channel("continuous", subsystem=1, group=1, target=False, seconds=60),
    _Channel("monotonic", subsystem=1, group=4, target=False, seconds=120),
    _Channel("binary", subsystem=3, group=5, target=False, seconds=30),
    _Channel("categorical", subsystem=1, group=6, target=False, seconds=300),
    _Channel("constant", subsystem=1, group=7, target=False, seconds=900),
    _Channel("continuous", subsystem=1, group=1, target=True, seconds=30),
    _Channel("continuous", subsystem=1, group=1, target=True, seconds=30),
    _Channel("continuous", subsystem=1, group=1, target=True, seconds=30, glitches=1e-4),
    _Channel("continuous", subsystem=2, group=2, target=True, seconds=30),
    _Channel("continuous", subsystem=2, group=2, target=True, seconds=30),
    _Channel("continuous", subsystem=2, group=2, target=True, seconds=30),
    _Channel("continuous", subsystem=3, group=3, target=True, seconds=10),
    _Channel("continuous", subsystem=3, group=3, target=True, seconds=30, glitches=1e-4),
    _Channel("continuous", subsystem=3, group=3, target=True, seconds=90),
    _Channel("continuous", subsystem=3, group=3, target=True, seconds=90),
]
_HEATED_GROUP = 3


@dataclass(frozen=True)
class _EventClass:
    category: str
    shape: str
    sizes: tuple[float, float] = (0, 0)
    minutes: tuple[int, int] = (20, 80)
    channels: tuple[int, ...] = ()
    """A rare event's own channels; an anomaly strikes some channels of a random group."""
    telecommand: str | None = None


_RARE = [
    _EventClass(RARE_EVENT, "ring", (6, 7), (40, 50), (6, 7, 8), "telecommand_3"),
    _EventClass(RARE_EVENT, "shift", (-6.5, -5.5), (20, 30), (9, 10, 12), "telecommand_4"),
]
_CLASSES = [
    *_RARE,
    *_RARE,  # Listed twice, so that each comes twice as often as a class of anomaly.
    _EventClass(ANOMALY, "shift", (5, 10), (0, 0)),
    _EventClass(ANOMALY, "jump", minutes=(0, 0)),
    _EventClass(ANOMALY, "shift", (2.5, 8)),
    _EventClass(ANOMALY, "ramp", (3, 7)),
    _EventClass(ANOMALY, "stuck", minutes=(50, 100)),
    _EventClass(ANOMALY, "mirror"),
    _EventClass(ANOMALY, "noise"),
]
_GAP = _EventClass("Communication Gap", "gap", minutes=(40, 60), channels=tuple(range(6, 16)))


def invent(seed: int, days: int) -> Blueprint:
    """Return the blueprint of a mission of `days` days, with an event about every 20 hours."""
    rng = np.random.default_rng([seed, 0])
    end = START + days * DAY
    slots = np.arange(START + DAY // 2, end - DAY // 4, _HOURS_BETWEEN_EVENTS * 60 * _MINUTE)
    executions: dict[str, list[int]] = defaultdict(list)
    effects: dict[str, list[Effect]] = defaultdict(list)
    labels, types = [], []
    order: list[_EventClass] = []
    for number, slot in enumerate(slots, 1):
        if not order:
            order = [_CLASSES[i] for i in rng.permutation(len(_CLASSES))]
        kind = _GAP if number % 24 == 9 else order.pop()
        start = int(slot + rng.integers(-4 * 3600_000, 4 * 3600_000) * 10**6)
        rows = _effects_of_event(kind, start, rng)
        for channel, effect in rows.items():
            effects[channel].append(effect)
            labels.append((f"id_{number}", channel, _stamp(effect.start), _stamp(effect.end)))
        types.append({"ID": f"id_{number}", **_description(kind, len(rows))})
        if kind.telecommand:
            executions[kind.telecommand].append(start - int(rng.integers(20, 120)) * 10**9)

    heater = np.arange(START + DAY // 8, end - DAY // 8, DAY // 4)
    heater = heater + rng.integers(-7000, 7000, len(heater)) * 10**9
    commands = {"telecommand_1": heater[0::2], "telecommand_2": heater[1::2]}
    for name in ("telecommand_3", "telecommand_4"):  # These come before rare events.
        commands[name] = np.array(executions[name], np.int64)
    for name in ("telecommand_5", "telecommand_6"):  # These have no effect.
        commands[name] = np.sort(rng.integers(START // 10**9, end // 10**9, days)) * 10**9
    tables = {
        "channels.csv": _channel_table(),
        "telecommands.csv": pd.DataFrame({"Telecommand": list(commands), "Priority": [3, 3, 3, 3, 1, 0]}),
        "labels.csv": pd.DataFrame(labels, columns=["ID", "Channel", "StartTime", "EndTime"]),
        "anomaly_types.csv": pd.DataFrame(
            types, columns=["ID", "Class", "Subclass", "Category", "Dimensionality", "Locality", "Length"]
        ),
    }
    outages = [(int(slot) + 480 * _MINUTE, int(slot) + 484 * _MINUTE) for slot in slots[3:-1:7]]
    files = {name: table.to_csv(index=False, lineterminator="\r\n").encode() for name, table in tables.items()}
    return Blueprint(seed, START, end, _channel_plans(days), files, commands, effects, heater, outages)


def _channel_plans(days: int) -> list[ChannelPlan]:
    return [
        ChannelPlan(
            f"channel_{number}",
            channel.kind,
            channel.group,
            samples=days * 86_400 // channel.seconds,
            glitches=channel.glitches,
            heated=channel.group == _HEATED_GROUP,
        )
        for number, channel in enumerate(_CHANNELS, 1)
    ]


def _effects_of_event(kind: _EventClass, start: int, rng: np.random.Generator) -> dict[str, Effect]:
    """Return one event's effect on each channel that it affects."""
    numbers, sign = kind.channels, 1
    if not numbers:
        group = rng.choice([1, 2, 3], p=[0.4, 0.4, 0.2])
        members = [n for n, channel in enumerate(_CHANNELS, 1) if channel.group == group and channel.target]
        numbers = tuple(sorted(rng.choice(members, rng.choice([1, 1, 2, 3]), replace=False)))
        sign = rng.choice([-1, 1])
    end = start + int(rng.uniform(*kind.minutes) * 60) * 10**9
    return {f"channel_{n}": Effect(start, end, kind.shape, sign * rng.uniform(*kind.sizes)) for n in numbers}


def _description(kind: _EventClass, channels: int) -> dict[str, str]:
    """Return an event's cells in anomaly_types.csv, but for its ID."""
    cells = {"Class": f"class_{[*_CLASSES, _GAP].index(kind) + 1}", "Subclass": "subclass_1", "Category": kind.category}
    if kind is not _GAP:
        cells["Dimensionality"] = "Multivariate" if channels > 1 else "Univariate"
        cells["Locality"] = "Global" if any(kind.sizes) else "Local"
        cells["Length"] = "Subsequence" if kind.minutes[1] else "Point"
    return cells


def _stamp(instant: int) -> str:
    """Return an instant as ESA-AD's labels write it."""
    return f"{np.datetime64(instant // 10**6, 'ms')}Z"


def _channel_table() -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Channel": f"channel_{number}",
            "Subsystem": f"subsystem_{channel.subsystem}",
            "Physical Unit": f"physical_unit_{channel.group}",
            "Group": channel.group,
            "Target": "YES" if channel.target else "NO",
            "Categorical": "YES" if channel.kind == "categorical" else "NO",
        }
        for number, channel in enumerate(_CHANNELS, 1)
    )
