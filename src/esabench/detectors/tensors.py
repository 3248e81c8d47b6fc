"""Telemetry as torch tensors."""

import numpy as np
import torch

from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry


def standardized(standardizer: Standardizer, data: Telemetry, rows: slice | np.ndarray, device: str) -> torch.Tensor:
    """Some rows, standardized on the device: float64, columns x rows."""
    values = torch.from_numpy(data.block(standardizer.columns, rows)).to(device).double()
    offset, scale = (torch.from_numpy(a).to(device)[:, None] for a in (standardizer.offset, standardizer.scale))
    return values.sub_(offset).div_(scale)
