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

# kind, subsystem, group, target, seconds between samples, share of glitches
_CHANNELS = [
    ("continuous", 1, 1, False, 60, 0),
    ("monotonic", 1, 4, False, 120, 0),
    ("binary", 3, 5, False, 30, 0),
    ("categorical", 1, 6, False, 300, 0),
    ("constant", 1, 7, False, 900, 0),
    *[("continuous", 1, 1, True, 30, 0)] * 2,
    ("continuous", 1, 1, True, 30, 1e-4),
    *[("continuous", 2, 2, True, 30, 0)] * 3,
    ("continuous", 3, 3, True, 10, 0),
    ("continuous", 3, 3, True, 30, 1e-4),
    ("continuous", 3, 3, True, 90, 0),
    ("continuous", 3, 3, True, 90, 0),
]
_HEATED_GROUP = 3


@dataclass(frozen=True)
class _Class:
    category: str
    shape: str
    sizes: tuple[float, float] = (0, 0)
    minutes: tuple[int, int] = (20, 80)
    channels: tuple[int, ...] = ()
    """A rare event's own channels; an anomaly strikes some channels of a random group."""
    telecommand: str | None = None


_RARE = [
    _Class(RARE_EVENT, "ring", (6, 7), (40, 50), (6, 7, 8), "telecommand_3"),
    _Class(RARE_EVENT, "shift", (-6.5, -5.5), (20, 30), (9, 10, 12), "telecommand_4"),
]
_CLASSES = [
    *_RARE * 2,
    _Class(ANOMALY, "shift", (5, 10), (0, 0)),
    _Class(ANOMALY, "jump", minutes=(0, 0)),
    _Class(ANOMALY, "shift", (2.5, 8)),
    _Class(ANOMALY, "ramp", (3, 7)),
    _Class(ANOMALY, "stuck", minutes=(50, 100)),
    _Class(ANOMALY, "mirror"),
    _Class(ANOMALY, "noise"),
]
_GAP = _Class("Communication Gap", "gap", minutes=(40, 60), channels=tuple(range(6, 16)))


def invent(seed: int, days: int) -> Blueprint:
    rng = np.random.default_rng([seed, 0])
    end = START + days * DAY
    slots = np.arange(START + DAY // 2, end - DAY // 4, _HOURS_BETWEEN_EVENTS * 60 * _MINUTE)
    executions: dict[str, list[int]] = defaultdict(list)
    effects: dict[str, list[Effect]] = defaultdict(list)
    labels, types = [], []
    order: list[_Class] = []
    for number, slot in enumerate(slots, 1):
        order = order or [_CLASSES[i] for i in rng.permutation(len(_CLASSES))]
        kind = _GAP if number % 24 == 9 else order.pop()
        start = int(slot + rng.integers(-4 * 3600_000, 4 * 3600_000) * 10**6)
        rows = _strike(kind, start, rng)
        for channel, effect in rows.items():
            effects[channel].append(effect)
            labels.append((f"id_{number}", channel, _stamp(effect.start), _stamp(effect.end)))
        types.append((f"id_{number}", *_description(kind, len(rows))))
        if kind.telecommand:
            executions[kind.telecommand].append(start - int(rng.integers(20, 120)) * 10**9)

    heater = np.arange(START + DAY // 8, end - DAY // 8, DAY // 4)
    heater = heater + rng.integers(-7000, 7000, len(heater)) * 10**9
    commands = {
        "telecommand_1": heater[0::2],
        "telecommand_2": heater[1::2],
        **{f"telecommand_{n}": np.array(executions[f"telecommand_{n}"], np.int64) for n in (3, 4)},
        **{f"telecommand_{n}": np.sort(rng.integers(START // 10**9, end // 10**9, days)) * 10**9 for n in (5, 6)},
    }
    tables = {
        "channels.csv": _channel_table(),
        "telecommands.csv": pd.DataFrame({"Telecommand": list(commands), "Priority": [3, 3, 3, 3, 1, 0]}),
        "labels.csv": pd.DataFrame(labels, columns=["ID", "Channel", "StartTime", "EndTime"]),
        "anomaly_types.csv": pd.DataFrame(
            types, columns=["ID", "Class", "Subclass", "Category", "Dimensionality", "Locality", "Length"]
        ),
    }
    channels = [
        ChannelPlan(f"channel_{n}", kind, group, days * 86_400 // seconds, glitches, group == _HEATED_GROUP)
        for n, (kind, _, group, _, seconds, glitches) in enumerate(_CHANNELS, 1)
    ]
    outages = [(int(t) + 480 * _MINUTE, int(t) + 484 * _MINUTE) for t in slots[3:-1:7]]
    files = {name: table.to_csv(index=False, lineterminator="\r\n").encode() for name, table in tables.items()}
    return Blueprint(seed, START, end, channels, files, commands, effects, heater, outages)


def _strike(kind: _Class, start: int, rng: np.random.Generator) -> dict[str, Effect]:
    numbers, sign = kind.channels, 1
    if not numbers:
        group = rng.choice([1, 2, 3], p=[0.4, 0.4, 0.2])
        members = [n for n, channel in enumerate(_CHANNELS, 1) if channel[2] == group and channel[3]]
        numbers = tuple(sorted(rng.choice(members, rng.choice([1, 1, 2, 3]), replace=False)))
        sign = rng.choice([-1, 1])
    end = start + int(rng.uniform(*kind.minutes) * 60) * 10**9
    return {f"channel_{n}": Effect(start, end, kind.shape, sign * rng.uniform(*kind.sizes)) for n in numbers}


def _description(kind: _Class, channels: int) -> tuple[str, ...]:
    name = f"class_{[*_CLASSES, _GAP].index(kind) + 1}"
    if kind is _GAP:
        return name, "subclass_1", kind.category, "", "", ""
    return (
        name,
        "subclass_1",
        kind.category,
        "Multivariate" if channels > 1 else "Univariate",
        "Global" if any(kind.sizes) else "Local",
        "Subsequence" if kind.minutes[1] else "Point",
    )


def _stamp(instant: int) -> str:
    return f"{np.datetime64(instant // 10**6, 'ms')}Z"


def _channel_table() -> pd.DataFrame:
    yes_no = {True: "YES", False: "NO"}
    rows = [
        (
            f"channel_{n}",
            f"subsystem_{subsystem}",
            f"physical_unit_{group}",
            group,
            yes_no[target],
            yes_no[kind == "categorical"],
        )
        for n, (kind, subsystem, group, target, *_) in enumerate(_CHANNELS, 1)
    ]
    return pd.DataFrame(rows, columns=["Channel", "Subsystem", "Physical Unit", "Group", "Target", "Categorical"])
