"""Turning a monotonic channel, such as a counter, into its steps."""

from dataclasses import dataclass, replace

import numpy as np

from esabench.data.mission.samples import Samples

_USUAL_MODULI = [2.0**bits for bits in (8, 14, 16, 24, 32)]  # 14 is the width of a CCSDS packet's sequence count.


def forward_steps(samples: Samples) -> Samples:
    """Return the official code's steps, x[i + 1] - x[i], which read one sample ahead. The last one is 0."""
    steps = np.zeros_like(samples.values)
    np.subtract(samples.values[1:], samples.values[:-1], out=steps[:-1])
    return replace(samples, values=steps)


@dataclass(frozen=True)
class Counter:
    """The behaviour of a monotonic channel, learned from training samples, so that a step needs only two samples."""

    direction: int = 0
    """1 if it counts up, and -1 if down. With 0, no wrap is undone."""
    usual_step: float = 0.0
    largest_step: float = 0.0
    """The size of the largest step in its direction."""
    highest: float = 0.0

    @classmethod
    def learn(cls, values: np.ndarray) -> "Counter":
        steps = np.diff(values.astype(np.float64))
        if not len(steps):
            return cls(direction=1)
        direction = 1 if np.count_nonzero(steps > 0) >= np.count_nonzero(steps < 0) else -1
        usual = np.quantile(steps, 0.5, method="lower")
        return cls(direction, float(usual), float(max((direction * steps).max(), 0)), float(values.max()))

    def steps(self, samples: Samples) -> Samples:
        """Return x[i] - x[i - 1], with wraps undone. The first sample has none before it, and gets the usual step."""
        values = samples.values.astype(np.float64)
        steps = np.concatenate([[self.usual_step], np.diff(values)])[: len(values)]
        back = np.flatnonzero(self.direction * steps[1:] < 0) + 1
        steps[back] = self._unwrapped(values[back - 1], values[back])
        return replace(samples, values=steps.astype(samples.values.dtype))

    def _unwrapped(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """Return each step back as a step across a power of two, if that is a small one. Otherwise it is a reset."""
        extent = np.maximum(np.maximum(before, after), self.highest) - np.minimum(np.minimum(before, after), 0)
        modulus = 2.0 ** np.ceil(np.log2(extent + 1))
        across = after - before + self.direction * modulus
        # At a register's usual width even a large step is a wrap. At any other, a reset may just happen to lie there.
        least = np.where(np.isin(modulus, _USUAL_MODULI), modulus / 32, 1)
        small = np.clip(2 * self.largest_step, least, modulus / 2)
        is_wrap = (np.abs(across) <= small) & (before % 1 == 0) & (after % 1 == 0)
        return np.where(is_wrap, across, after - before)
