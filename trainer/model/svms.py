"""RBF machines in floating point, as plain data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_ROWS_AT_ONCE = 2048


def squared_distances(rows: NDArray[np.floating], centres: NDArray[np.floating]) -> NDArray[np.floating]:
    """Shape (rows, centres)."""
    squared = rows @ (-2 * centres.T)
    squared += np.einsum("ij,ij->i", rows, rows)[:, None]
    squared += np.einsum("ij,ij->i", centres, centres)
    return np.maximum(squared, 0, out=squared)


@dataclass(frozen=True)
class Machine:
    """Decision values `intercepts + sum(coefficients * exp(-gamma * |(x - centre) / scales|**2))`.

    x and the centres are log2 features. A positive value means the head's own class.
    """

    gamma: float
    scales: NDArray[np.floating]  # (inputs,)
    centres: NDArray[np.floating]  # (centres, inputs)
    coefficients: NDArray[np.floating]  # (centres, heads)
    intercepts: NDArray[np.floating]  # (heads,)

    def kernel(self, features: NDArray[np.floating]) -> NDArray[np.floating]:
        """Shape (rows, centres)."""
        return np.exp(-self.gamma * squared_distances(features / self.scales, self.centres / self.scales))

    def decide(self, features: NDArray[np.floating]) -> NDArray[np.floating]:
        """Shape (rows, heads)."""
        parts = np.array_split(features, len(features) // _ROWS_AT_ONCE + 1)
        return np.concatenate([self.kernel(part) @ self.coefficients for part in parts]) + self.intercepts
