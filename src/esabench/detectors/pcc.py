"""PCC, the principal component classifier, as pyod's weighted PCA scores it."""

from collections.abc import Iterator

import numpy as np
import torch

from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import fill_in_chunks, slices
from esabench.detectors.tensors import standardized


class Pcc:
    """The sum over components j of ||x - v_j|| / (j's share of the variance).

    As in the paper, that is a distance to each eigenvector as a point, not a projection. The covariance
    is summed in chunks because scikit-learn's PCA needs all rows in memory and signs its components otherwise.

    Examples
    --------
    >>> esabench.run("pcc", "mission=demo")
    """

    rows_read_ahead = rows_of_history = 0

    def __init__(self, device: str = "cpu") -> None:
        self.device = device

    def fit(self, train: Telemetry) -> None:
        self._standardizer = standardizer = Standardizer(binary=False).fit(train, train.targets)
        width = len(train.targets)
        means = np.array([[train.column(name).mean(dtype=np.float64) for name in train.targets]])
        mean = torch.from_numpy(standardizer.transform(means)).to(self.device).T

        def centred() -> Iterator[torch.Tensor]:
            for rows in slices(len(train), max(1024, (1 << 20) // width)):
                yield standardized(standardizer, train, rows, self.device).sub_(mean)

        scatter = sum((x @ x.T for x in centred()), mean.new_zeros(width, width))
        variances, vectors = torch.linalg.eigh(scatter.cpu())
        kept = variances > 16 * width * np.finfo(np.float64).eps * variances[-1]
        components = vectors.T[kept].to(self.device)

        # The paper's sign rule: the row that projects farthest on a component projects positively.
        lowest = highest = components.new_zeros(len(components))
        for x in centred():
            projections = components @ x
            lowest = lowest.minimum(projections.amin(1))
            highest = highest.maximum(projections.amax(1))
        self._components = components * torch.where(highest >= -lowest, 1, -1)[:, None]
        self._weights = (variances.sum() / variances[kept]).to(self.device)

    def score(self, test: Telemetry) -> np.ndarray:
        def chunk(rows: slice) -> np.ndarray:
            x = standardized(self._standardizer, test, rows, self.device)
            squares = torch.addmm(x.square().sum(0) + 1, self._components, x, alpha=-2)
            return (self._weights @ squares.clamp_(min=0).sqrt_()).cpu().numpy()

        # float32 drops the last bits, which vary with a row's place in a matrix product: equal rows must tie.
        return fill_in_chunks(np.empty(len(test), np.float32), chunk, len(test.targets), self.device)
