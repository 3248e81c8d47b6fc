"""The windows that networks read: where they lie, and how they reach the device."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from esabench.data.mission.catalog import ANOMALY, CODES
from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import rows_in_a_chunk, slices
from esabench.detectors.gpu_memory import free_bytes
from esabench.detectors.tensors import standardized
from esabench.intervals import Intervals

_VALIDATION_SHARE = 0.2
_MOST_BYTES_ON_CPU = 1 << 30


@dataclass(frozen=True, eq=False)
class Fragments:
    """The runs of training rows that windows are taken from, before and after the validation date."""

    training: Intervals
    validation: Intervals

    @classmethod
    def of(cls, train: Telemetry, length: int = 1, with_labelled: bool = False) -> "Fragments":
        """If no window of `length` rows fits after the validation date, validation windows begin before it."""
        usable = Intervals.from_flags(~train.labelled() | with_labelled)
        if train.validation_start is not None:
            cut = train.grid.row_from(train.validation_start.value)
        else:
            rows = usable.positions()
            validation_rows = max(round(len(rows) * _VALIDATION_SHARE), 1)
            cut = rows[-validation_rows] if len(rows) else 0
        validation = usable.clip(cut, len(train))
        if validation.lengths.max(initial=0) < length:
            validation = usable.clip(cut - length + 1, len(train))
        return cls(usable.clip(0, cut), validation)


def window_starts(fragments: Intervals, length: int) -> np.ndarray:
    """Return the first row of every window that stays inside a fragment."""
    roomy = fragments[fragments.lengths >= length]
    return Intervals(roomy.starts, roomy.ends - length + 1).positions()


class WindowSource:
    """Standardized inputs as float32, rows x columns.

    They live on the device, where batches are gathered by index. If they do not fit, each batch is
    gathered from the cached grid and copied over. With `labelled`, a column for each target follows the inputs,
    which is 1 where that target is labelled as an anomaly.
    """

    def __init__(
        self,
        data: Telemetry,
        standardizer: Standardizer,
        device: str,
        resident: bool | None = None,
        labelled: bool = False,
    ) -> None:
        self._data, self._standardizer, self.device = data, standardizer, device
        self.first_row = data.grid.first_row
        self._labelled = data.targets if labelled else []
        self.width = len(standardizer.columns) + len(self._labelled)
        self._values: torch.Tensor | None = None
        if resident is None:
            resident = fits_on_device(data, standardizer, device)
        if resident:
            values = torch.empty(len(data), self.width, device=device)
            for part in slices(len(data), min(rows_in_a_chunk(self.width, device), (1 << 20) // self.width + 1)):
                values[part] = self.rows(part)
            self._values = values

    def __len__(self) -> int:
        return len(self._data)

    def rows(self, rows: slice) -> torch.Tensor:
        return self._read(rows) if self._values is None else self._values[rows]

    def _read(self, rows: slice | np.ndarray) -> torch.Tensor:
        columns = standardized(self._standardizer, self._data, rows, self.device)
        if self._labelled:
            labels = np.stack([self._data.codes(name)[rows] == CODES[ANOMALY] for name in self._labelled])
            columns = torch.cat([columns, torch.from_numpy(labels).to(columns)])
        return columns.T.float().contiguous()

    def inputs_and_labels(self, batch: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Return a batch's inputs and, with `labelled`, its labels."""
        return batch.split([self.width - len(self._labelled), len(self._labelled)], 2) if self._labelled else (batch,)

    def batches(self, starts: np.ndarray, length: int, size: int) -> Iterator[torch.Tensor]:
        """Yield the windows that begin at `starts`, `size` at a time, as windows x length x columns."""
        if self._values is None:
            for part in slices(len(starts), size):
                rows = (starts[part, None] + np.arange(length)).ravel()
                yield self._read(rows).view(-1, length, self.width)
        elif len(starts):
            windows = self._values.as_strided((len(self) - length + 1, length * self.width), (self.width, 1))
            for chosen in torch.from_numpy(starts).to(self.device).split(size):
                yield windows.index_select(0, chosen).view(-1, length, self.width)


def fits_on_device(data: Telemetry, standardizer: Standardizer, device: str) -> bool:
    """Return whether the standardized inputs take at most half of a GPU's free memory, or little of the CPU's."""
    room = _MOST_BYTES_ON_CPU if device == "cpu" else free_bytes(device) // 2
    return 4 * len(data) * len(standardizer.columns) <= room
