"""The density of R_eta over undamaged runs (the paper's section 4.2)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class UndamagedDensity:
    """(R_x, R_y) as two independent components, each with a Gaussian kernel density."""

    eta: float
    mean: NDArray[np.floating]  # (2,)
    unmixing: NDArray[np.floating]  # (2, 2)
    sources: NDArray[np.floating]  # (runs, 2), the reference runs as components
    bandwidths: NDArray[np.floating]  # (2,)
    reference_densities: NDArray[np.floating]  # (runs,), ascending

    def density(self, ratios: NDArray[np.floating]) -> NDArray[np.floating]:
        """The joint density at each row of (R_x, R_y)."""
        components = (ratios - self.mean) @ self.unmixing.T
        density = np.full(len(ratios), abs(np.linalg.det(self.unmixing)))
        for at, sources, width in zip(components.T, self.sources.T, self.bandwidths, strict=True):
            density *= np.exp(-0.5 * ((at[:, None] - sources) / width) ** 2).mean(axis=1)
            density /= width * np.sqrt(2 * np.pi)
        return density

    def novelty(self, ratios: NDArray[np.floating]) -> NDArray[np.floating]:
        """The share of undamaged runs that are more typical: 0 at the mode, 1 beyond them all."""
        less_typical = np.searchsorted(self.reference_densities, self.density(ratios))
        return 1 - less_typical / len(self.reference_densities)
