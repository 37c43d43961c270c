"""Cheap cross-validation of an RBF SVM.

The kernel is replaced by its Nystrom approximation on a few hundred landmarks, whose distances all trials
share, and the hinge's corner is rounded so that Newton's method applies. Each fold starts from the
solution on all rows, and is a few steps from its own.
"""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np
import scipy.linalg
import scipy.optimize
from numpy.typing import NDArray
from sklearn.cluster import kmeans_plusplus

from ..model.svms import squared_distances

_CORNER = 0.25  # half the width of the hinge's rounded corner, in margins
_BIAS_SCALE = 30.0  # a large constant column leaves the bias all but unpenalised
_SETTLED = 0.02  # RMS change of the decision values near the boundary
_MOST_STEPS = 60

Floats = NDArray[np.float32]


class LowRankKernel:
    """Rows as vectors whose inner products approximate the RBF kernel, for any gamma."""

    def __init__(self, rows: NDArray[np.floating], rank: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        sample = rows[random.permutation(len(rows))[: 8 * rank]]
        # Half go where the rows are many, half where they are far apart.
        count = min(rank, len(rows))
        spread, _ = kmeans_plusplus(sample, max(count // 2, 1), random_state=seed, n_local_trials=1)
        self.landmarks = rows if count == len(rows) else np.vstack([sample[: count - len(spread)], spread])
        self._distances = squared_distances(rows, self.landmarks).astype(np.float32)
        self._landmark_distances = squared_distances(self.landmarks, self.landmarks)

    def embed(self, gamma: float, least_eigenvalue: float = 1e-6) -> Floats:
        """Shape (rows, up to rank + 1); the last column is constant."""
        values, vectors = scipy.linalg.eigh(np.exp(-gamma * self._landmark_distances), driver="evd")
        kept = values >= min(least_eigenvalue, values[-1])
        whitening = np.zeros((len(values), kept.sum() + 1), np.float32)
        whitening[:, :-1] = vectors[:, kept] / np.sqrt(values[kept])
        exponents = self._distances * np.float32(-gamma)
        np.maximum(exponents, -20, out=exponents)  # denormal products are a hundred times slower
        kernel = np.exp(exponents, out=exponents)
        kernel -= kernel.mean(axis=0)
        embedded = kernel @ whitening
        embedded[:, -1] = _BIAS_SCALE
        return embedded


class Trial:
    """One (C, gamma): fitted on all rows at once, and on each fold when asked."""

    def __init__(
        self,
        kernel: LowRankKernel,
        positive: NDArray[np.bool_],
        folds: NDArray[np.intp],
        cost: float,
        gamma: float,
    ) -> None:
        # Directions that the penalty would hold at zero anyway are not worth carrying.
        self._rows = kernel.embed(gamma, max(1e-6, 0.01 * len(kernel.landmarks) / (cost * len(positive))))
        self._signs = np.where(positive, 1, -1).astype(np.float32)
        self._folds, self._cost = folds, cost
        everything = np.ones(len(positive), bool)
        self._weights = np.zeros(self._rows.shape[1])
        self.fitted = np.zeros(len(positive), np.float32)
        # A corner that holds every row makes the first step a least-squares fit, whatever C is.
        for corner in (1.5, _CORNER):
            self._weights, self.fitted = self._solve(everything, corner)
        self.held_out = self.fitted.copy()  # until `validate` replaces a fold's values

    def validate(self, folds: Sequence[int], pool: Executor) -> None:
        """Give the rows of these folds the decision values of a machine that has not seen them."""
        masks = [self._folds != fold for fold in folds]
        for used, (_, values) in zip(masks, pool.map(self._solve, masks), strict=True):
            self.held_out[~used] = values[~used]

    def _solve(self, used: NDArray[np.bool_], corner: float = _CORNER) -> tuple[NDArray[np.floating], Floats]:
        rows, weights, values = self._rows, self._weights.copy(), self.fitted.copy()
        signs = self._signs * used
        curvature = self._cost / (2 * corner)
        for _ in range(_MOST_STEPS):
            shortfall = (1 + corner - signs * values) * used
            gradient = weights - curvature * ((np.clip(shortfall, 0, 2 * corner) * signs) @ rows)
            in_corner = rows[(shortfall > 0) & (shortfall < 2 * corner)]
            hessian = (in_corner.T @ in_corner).astype(np.float64) * curvature
            hessian[np.diag_indices_from(hessian)] = hessian.diagonal() * 1.00002 + 1  # covers float32's rounding
            factor = scipy.linalg.cho_factor(hessian, overwrite_a=True, check_finite=False)
            direction = -scipy.linalg.cho_solve(factor, gradient, check_finite=False)
            change = rows @ direction.astype(np.float32)
            length = _line_search(weights, direction, shortfall, signs * change, curvature, corner)
            weights += length * direction
            values += np.float32(length) * change
            near = change[np.abs(values) <= max(1 + corner, np.abs(values).min())]
            if (near @ near) * max(length, 0.5) ** 2 <= _SETTLED**2 * len(near):
                break
        return weights, values


def _line_search(
    weights: NDArray[np.floating],
    direction: NDArray[np.floating],
    shortfall: NDArray[np.floating],
    gain: NDArray[np.floating],
    curvature: float,
    corner: float,
) -> float:
    """A step length near the minimum along `direction`."""

    def slope(length: float) -> float:
        pull = np.clip(shortfall - np.float32(length) * gain, 0, 2 * corner) @ gain
        return float((weights + length * direction) @ direction - curvature * pull)

    if slope(1.0) <= 0 or slope(0.0) >= 0:
        return 1.0
    return float(scipy.optimize.brentq(slope, 0.0, 1.0, xtol=1e-18, rtol=0.05))  # pyright: ignore[reportArgumentType]
