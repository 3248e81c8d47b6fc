"""Telemetry as torch tensors."""

import numpy as np
import torch

from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry


def standardized(standardizer: Standardizer, data: Telemetry, rows: slice | np.ndarray, device: str) -> torch.Tensor:
    """Return some rows, standardized on the device: float64, columns x rows."""
    values = torch.from_numpy(data.block(standardizer.columns, rows)).to(device).double()
    offset = torch.from_numpy(standardizer.offset).to(device)[:, None]
    scale = torch.from_numpy(standardizer.scale).to(device)[:, None]
    return values.sub_(offset).div_(scale)
