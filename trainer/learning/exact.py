"""The final SVMs: scikit-learn's exact solver, on all rows."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.svm import SVC

from ..model.svms import Machine

_SCREEN_ABOVE_ROWS = 20_000
_SAFE_MARGIN = 1.5


def fit_all(
    rows: NDArray[np.floating], positives: NDArray[np.bool_], points: Sequence[tuple[float, float]]
) -> list[Machine]:
    """An SVM for each column of `positives`, at its (C, gamma), side by side."""
    fits = (delayed(fit_exact)(rows, positive, *point) for positive, point in zip(positives.T, points, strict=True))
    return cast(list[Machine], Parallel(n_jobs=-1, prefer="threads")(fits))


def fit_exact(rows: NDArray[np.floating], positive: NDArray[np.bool_], cost: float, gamma: float) -> Machine:
    """The soft-margin SVM of these rows, in their own units.

    libsvm's time grows with the square of the rows, so a large problem starts from a sample and takes in
    the rows near its boundary until none outside would change the solution.
    """
    signs = np.where(positive, 1, -1)
    chosen = np.arange(len(rows)) % (len(rows) // _SCREEN_ABOVE_ROWS + 1) == 0
    chosen[[positive.argmin(), positive.argmax()]] = True
    first_round = True
    while True:
        svc = SVC(C=cost, gamma=gamma, cache_size=400)  # pyright: ignore[reportArgumentType]
        machine = from_svc(svc.fit(rows[chosen], signs[chosen]))
        if chosen.all():
            return machine
        margins = signs * machine.decide(rows)[:, 0]
        if (margins[~chosen] >= 1 - svc.tol).all():
            return machine
        chosen = (margins < _SAFE_MARGIN) | (chosen & (not first_round))
        first_round = False


def from_svc(svc: Any) -> Machine:
    """A fitted RBF SVC as a Machine whose heads equal `decision_function` with shape "ovo".

    For two classes the head is positive for the second; for more, each pair's is positive for its first.
    """
    centres, duals = np.asarray(svc.support_vectors_), np.asarray(svc.dual_coef_)
    owner = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
    heads = [
        np.where(owner == first, duals[second - 1], 0) + np.where(owner == second, duals[first], 0)
        for first in range(len(svc.classes_))
        for second in range(first + 1, len(svc.classes_))
    ]
    # `_gamma` is the number that "scale" or "auto" became; scikit-learn has no public name for it.
    return Machine(float(svc._gamma), np.ones(centres.shape[1]), centres, np.column_stack(heads), svc.intercept_.copy())


def in_feature_units(machine: Machine, mean: NDArray[np.floating], scales: NDArray[np.floating]) -> Machine:
    """The machine that takes features x, from one that takes (x - mean) / scales."""
    centres = machine.centres * scales + mean
    return Machine(machine.gamma, machine.scales * scales, centres, machine.coefficients, machine.intercepts)
