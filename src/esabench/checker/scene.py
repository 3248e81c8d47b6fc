"""The made-up telemetry that detectors are tried on."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid
from esabench.data.telemetry import Telemetry

PERIOD = 30 * 10**9
TARGETS = [f"channel_{n}" for n in range(1, 7)]
COLUMNS = [*TARGETS, "other_channel", "telecommand"]
OTHER, TELECOMMAND = 6, 7
TRAINING_ROWS, TEST_ROWS = 6000, 4800
PLACES = [slice(start, start + 60) for start in (2500, 3300, 4100)]
"""The rows of the test events. They lie past the first window of every built-in detector."""


@dataclass(frozen=True, eq=False)
class Scene:
    values: np.ndarray
    """rows x COLUMNS."""
    codes: np.ndarray
    jitter: int = 0
    """By how much every second raw sample comes before its row."""
    spikes: bool = False
    """Whether raw samples between the rows hold spikes that the grid does not show."""

    @classmethod
    def nominal(cls, rows: int, seed: int) -> "Scene":
        """Return a scene whose targets follow one signal. It is symmetric about 0, so its negative looks normal too."""
        rng = np.random.default_rng(seed)
        drivers = np.tanh(lfilter([0.014], np.poly([0.92, 0.92]), rng.normal(size=(rows, 2)), axis=0) * 3) * 1.5
        values = drivers[:, [0] * len(TARGETS) + [1, 1]] + 0.05 * rng.normal(size=(rows, len(COLUMNS)))
        values[:, TELECOMMAND] = 0
        return cls(values.astype(np.float32), np.zeros(values.shape, np.uint8))

    def shifted(self, places: list[slice], columns: list[int], size: float, code: int = 0) -> "Scene":
        values, codes = self.values.copy(), self.codes.copy()
        for rows in places:
            values[rows, columns] += size
            codes[rows, columns] = code
        return replace(self, values=values, codes=codes)

    def with_anomalies(self, places: list[slice]) -> "Scene":
        return self.shifted(places, [2], 10, code=1)

    def with_rare_events(self, places: list[slice]) -> "Scene":
        """Return the scene with a rare event at each place: a telecommand, after which two channels drop."""
        before = [slice(rows.start - 2, rows.start - 1) for rows in places]
        return self.shifted(before, [TELECOMMAND], 1).shifted(places, [3, 4], -10, code=2)

    def with_column(self, column: int, values: np.ndarray | float) -> "Scene":
        changed = self.values.copy()
        changed[:, column] = values
        return replace(self, values=changed)

    def telemetry(self, labelled: bool) -> Telemetry:
        grid = Grid(0 if labelled else 10**7 * PERIOD, PERIOD, len(self.values))
        columns, codes = dict(zip(COLUMNS, self.values.T.copy())), dict(zip(COLUMNS, self.codes.T.copy()))

        def raw(name: str) -> Samples:
            times, values = grid.times() - np.arange(grid.rows) % 2 * self.jitter, columns[name].copy()
            if self.spikes:
                rows = [place.start for place in PLACES]
                times, values = np.insert(times, rows, times[rows] - PERIOD // 2), np.insert(values, rows, 50)
            return Samples(times, values, codes[name].copy() if labelled else None)

        return Telemetry(grid, columns, TARGETS, COLUMNS[-1:], codes if labelled else None, raw=raw)


def training(rows: int = TRAINING_ROWS, seed: int = 0) -> Scene:
    return Scene.nominal(rows, seed).with_rare_events([slice(1000, 1060), slice(3000, 3060)])


def test(rows: int = TEST_ROWS, seed: int = 1) -> Scene:
    return Scene.nominal(rows, seed)
