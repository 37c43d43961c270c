"""A reduced set of centres, shared by all heads, that reproduces the exact machines."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..model.svms import Machine, squared_distances
from .regression import drift_weights

_CANDIDATES = 700
_MOST_ROWS = 12_000
_RIDGE = 5e-8  # for each row; it keeps the weights within reach of 16 bits


def compact(machines: Sequence[Machine], features: NDArray[np.floating], centres: int, seed: int) -> Machine:
    """One machine with at most `centres` centres. `machines` share their scales; the last is the regression."""
    random = np.random.default_rng(seed)
    features = features[random.permutation(len(features))[:_MOST_ROWS]]
    targets = np.hstack([machine.decide(features) for machine in machines])
    # An SVM's value matters near zero; further out its sign is enough.
    weights = np.column_stack([1 / (1 + targets[:, :-1] ** 2), drift_weights(targets[:, -1])])
    shared_weights = weights.mean(axis=1)
    count = min(max(_CANDIDATES, 2 * centres), len(features))
    candidates = features[random.choice(len(features), count, replace=False, p=shared_weights / shared_weights.sum())]
    scales = machines[0].scales
    distances = squared_distances(features / scales, candidates / scales)

    typical_gamma = float(np.exp(np.mean([np.log(machine.gamma) for machine in machines])))
    attempts = []
    for gamma in np.clip(typical_gamma * np.array([0.5, 1.0, 2.0]), 0.005, 3):
        kernel = np.exp(-gamma * distances)
        chosen = _select(kernel, targets, shared_weights, centres)
        fits = [_refit(kernel[:, chosen], *head) for head in zip(targets.T, weights.T, strict=True)]
        coefficients, intercepts, errors = (np.array(part) for part in zip(*fits, strict=True))
        attempts.append((errors.sum(), Machine(float(gamma), scales, candidates[chosen], coefficients.T, intercepts)))
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _normal_equations(
    kernel: NDArray[np.floating], targets: NDArray[np.floating], weights: NDArray[np.floating]
) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    root = np.sqrt(weights)[:, None]
    centred = (kernel - np.average(kernel, axis=0, weights=weights)) * root
    gram = centred.T @ centred + _RIDGE * len(kernel) * np.eye(kernel.shape[1])
    return gram, centred.T @ (targets * root)


def _select(
    kernel: NDArray[np.floating], targets: NDArray[np.floating], weights: NDArray[np.floating], count: int
) -> list[int]:
    """Orthogonal least squares: add, one at a time, the column that explains most of what is left."""
    gram, residual_moments = _normal_equations(kernel, targets, weights)
    residual_norms = gram.diagonal().copy()
    factors = np.zeros((min(count, len(gram)), len(gram)))
    chosen: list[int] = []
    for step in range(len(factors)):
        gain = (residual_moments**2).sum(axis=1) / np.maximum(residual_norms, 1e-12)
        gain[chosen] = -1
        best = int(gain.argmax())
        pivot = np.sqrt(residual_norms[best])
        factors[step] = (gram[best] - factors[:step, best] @ factors[:step]) / pivot
        residual_moments -= np.outer(factors[step], residual_moments[best] / pivot)
        residual_norms -= factors[step] ** 2
        chosen.append(best)
    return chosen


def _refit(
    kernel: NDArray[np.floating], target: NDArray[np.floating], weights: NDArray[np.floating]
) -> tuple[NDArray[np.floating], float, float]:
    """One head's coefficients, intercept and weighted squared error."""
    coefficients = np.linalg.solve(*_normal_equations(kernel, target[:, None], weights))[:, 0]
    residual = target - kernel @ coefficients
    intercept = float(np.average(residual, weights=weights))
    return coefficients, intercept, float(weights @ (residual - intercept) ** 2)
