"""Fits the unsupervised model of undamaged behaviour."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning

from ..model.novelty import UndamagedDensity

REFERENCE_RUNS = 990
FEWEST_RUNS = 20


def fit_density(eta: float, ratios: NDArray[np.floating], seed: int) -> UndamagedDensity:
    """Independent components of (R_x, R_y) rows, and a kernel density for each (Silverman's bandwidth)."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # near-Gaussian data: any rotation serves
        components = FastICA(2, random_state=seed).fit(ratios)
    sources = np.asarray(components.transform(ratios))
    spread = np.minimum(sources.std(axis=0), np.ptp(np.quantile(sources, [0.25, 0.75], axis=0), axis=0) / 1.34)
    bandwidths = 0.9 * np.maximum(spread, 1e-3) * len(sources) ** -0.2
    density = UndamagedDensity(eta, components.mean_, components.components_, sources, bandwidths, np.zeros(0))
    return replace(density, reference_densities=np.sort(density.density(ratios)))
