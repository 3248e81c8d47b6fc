"""One simulated channel's samples."""

import numpy as np
import pandas as pd

from esabench.data.formats.times import DAY
from esabench.data.simulation.blueprint import Blueprint, ChannelPlan, Effect

_MILLISECOND = 10**6
_ORBIT = 101 * 60 * 10**9


def generate(blueprint: Blueprint, index: int) -> pd.DataFrame:
    """Return the samples of the blueprint's channel at `index`, as one column indexed by time."""
    plan = blueprint.channels[index]
    rng = np.random.default_rng([blueprint.seed, 1, index])
    effects = blueprint.effects.get(plan.name, [])
    times = _times(blueprint, plan, effects, rng)
    values: np.ndarray
    if plan.kind == "constant":
        values = np.full(len(times), 0.5, np.float32)
    elif plan.kind == "binary":
        values = _heater(blueprint, times)
    elif plan.kind == "categorical":
        modes = np.array(["SURVEY", "DOWNLINK", "SURVEY", "STANDBY"], object)
        values = modes[times // (DAY // 4) % len(modes)]
    elif plan.kind == "monotonic":
        values = np.cumsum(rng.poisson(0.3, len(times))).astype(np.float32)
    else:
        values = _continuous(blueprint, plan, times, effects, rng)
    return pd.DataFrame({plan.name: values}, pd.DatetimeIndex(times.view("datetime64[ns]")), dtype=values.dtype)


def _times(blueprint: Blueprint, plan: ChannelPlan, effects: list[Effect], rng: np.random.Generator) -> np.ndarray:
    """Return jittered times, with spells at twice and at half the usual rate, and one at each end of an effect."""
    spell = 2000
    steps = np.repeat(rng.choice([0.5, 1, 2], plan.samples // spell + 1, p=[0.1, 0.85, 0.05]), spell)
    position = np.cumsum(steps[: plan.samples] + 0.1 * rng.random(plan.samples, np.float32))
    position -= position[0]
    position *= (blueprint.end - blueprint.start) // _MILLISECOND / position[-1]
    times = np.rint(position, out=position).astype(np.int64) * _MILLISECOND + blueprint.start
    kept = np.ones(len(times), bool)
    gaps = [(effect.start, effect.end) for effect in effects if effect.shape == "gap"]
    for start, end in blueprint.outages + gaps:
        kept[np.searchsorted(times, start) : np.searchsorted(times, end)] = False
    times = times[kept]
    extra = np.unique(np.array([(effect.start, effect.end) for effect in effects], np.int64))
    at = np.searchsorted(times, extra)
    new = times[np.minimum(at, len(times) - 1)] != extra
    return np.insert(times, at[new], extra[new])


def _heater(blueprint: Blueprint, times: np.ndarray) -> np.ndarray:
    """Return 1 at the times when the heater is on, and 0 at the others."""
    return (np.searchsorted(blueprint.heater, times, "right") % 2).astype(np.float32)


def _angle(times: np.ndarray, period: int) -> np.ndarray:
    """Return how far each time is into a cycle of `period`, in radians."""
    return (times % period).astype(np.float32) * np.float32(2 * np.pi / period)


def _driver(blueprint: Blueprint, group: int, times: np.ndarray, lag: float) -> np.ndarray:
    """Return a group's common signal, of about unit variance: the orbit, the day and a slow wander."""
    rng = np.random.default_rng([blueprint.seed, 2, group])
    phases = rng.uniform(0, 2 * np.pi, 3).tolist()
    orbit = _angle(times, _ORBIT) + lag
    signal = 1.15 * np.sin(orbit + phases[0]) + 0.4 * np.sin(2 * orbit + phases[1])
    signal += 0.5 * np.sin(_angle(times, DAY) + phases[2])
    knots = np.arange(blueprint.start, blueprint.end + DAY, DAY // 3)
    signal += np.interp(times, knots, rng.uniform(-0.45, 0.45, len(knots)))
    return signal


def _continuous(
    blueprint: Blueprint,
    plan: ChannelPlan,
    times: np.ndarray,
    effects: list[Effect],
    rng: np.random.Generator,
) -> np.ndarray:
    """Return a continuous channel's values: `x`, in nominal standard deviations, then scaled and quantized."""
    x = _driver(blueprint, plan.group, times, lag=float(rng.uniform(0, plan.most_lag)))
    x += np.linspace(0, rng.uniform(-0.3, 0.3), len(x), dtype=np.float32)
    x += plan.noise * rng.standard_normal(len(x), np.float32)
    if plan.heated:
        x += 1.2 * (_heater(blueprint, times) - 0.3)
    glitches = rng.integers(len(x), size=round(plan.glitches * len(x)))
    x[glitches] = rng.choice([-1, 1], len(glitches)) * rng.uniform(3.2, 4.6, len(glitches))
    for effect in effects:
        inside = slice(np.searchsorted(times, effect.start), np.searchsorted(times, effect.end, "right"))
        progress = (times[inside] - effect.start) / max(effect.end - effect.start, 1)
        x[inside] = _disturbed(x[inside], progress, effect, rng)
    # Mission1's channels take a few dozen levels, about a thousandth apart, inside [0, 1].
    levels_per_std, centre, std = rng.uniform(4, 9), rng.uniform(0.2, 0.9), rng.uniform(0.003, 0.008)
    return (np.rint(x * np.float32(levels_per_std)) * (std / levels_per_std) + centre).astype(np.float32)


def _disturbed(x: np.ndarray, progress: np.ndarray, effect: Effect, rng: np.random.Generator) -> np.ndarray:
    """Return the values `x` under an effect. `progress` runs from 0 at its start to 1 at its end."""
    match effect.shape:
        case "shift":
            return x + effect.size
        case "ramp":
            return x + effect.size * (0.2 + progress)
        case "ring":
            return x + effect.size * np.exp(-2 * progress) * np.cos(6 * np.pi * progress)
        # The rest are local: they stay within the channel's nominal range.
        case "stuck":
            return np.full_like(x, x[0])
        case "mirror":
            return np.clip(-x, -1.7, 1.7)
        case "jump":
            return -1.5 * np.sign(x)
        case "noise":
            return np.clip(x + 0.7 * rng.standard_normal(len(x)), -1.7, 1.7)
    return x
