"""Chooses C and gamma for one-against-the-rest RBF SVMs, by cross-validated loss."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ..progress import progress_bar
from .low_rank import LowRankKernel, Trial
from .search import Point, minimise, on_bound

RANK = 256
_FOLDS_BETWEEN_CHECKS = 2
_HOPELESS = 1.15  # times the best loss


@dataclass(frozen=True)
class Tuned:
    """The outcome for one machine. `held_out` are its cross-validated decision values."""

    cost: float
    gamma: float
    loss: float
    held_out: NDArray[np.floating]
    trials: list[tuple[Point, float]]

    def record(self) -> dict[str, Any]:
        return {
            "C": self.cost,
            "gamma": self.gamma,
            "cv_loss": self.loss,
            "on_bound": [
                name for name, value in (("C", self.cost), ("gamma", self.gamma)) if on_bound(value)
            ],
            "trials": [{"point": list(point), "cv_loss": loss} for point, loss in self.trials],
        }


class Tuner:
    """Tunes machines on the same rows and folds. `row_weight` is how many rows each one stands for."""

    def __init__(
        self,
        rows: NDArray[np.floating],
        folds: NDArray[np.intp],
        seed: int,
        rank: int = RANK,
        row_weight: float = 1,
    ) -> None:
        self.kernel = LowRankKernel(rows, rank, seed)
        self._folds, self._seed, self._row_weight = folds, seed, row_weight

    def separately(self, positive: NDArray[np.bool_], trials: int) -> Tuned:
        """Tune one machine for its own error."""
        column = positive[:, None]
        (tuned,) = self._search(column, lambda values: (values[:, 0] > 0) != positive, trials, [])
        return tuned

    def jointly(self, positives: NDArray[np.bool_], trials: int, start: list[Tuned]) -> list[Tuned]:
        """Tune one machine for each column at once, for the error of their vote, from their separate optima."""
        labels = positives.argmax(axis=1)
        point = tuple(value for tuned in start for value in (tuned.cost, tuned.gamma))
        return self._search(positives, lambda values: values.argmax(axis=1) != labels, trials, [point])

    def _search(
        self,
        positives: NDArray[np.bool_],
        wrong: Callable[[NDArray[np.floating]], NDArray[np.bool_]],
        trials: int,
        start: list[Point],
    ) -> list[Tuned]:
        best_loss, best_point, best_values = np.inf, (), np.zeros(positives.shape)
        folds = np.unique(self._folds).tolist()

        def loss(point: Point) -> float:
            nonlocal best_loss, best_point, best_values
            bar.update()
            machines = [
                Trial(self.kernel, positive, self._folds, cost * self._row_weight, gamma)
                for positive, cost, gamma in zip(positives.T, point[::2], point[1::2], strict=True)
            ]
            # Folds not yet run count with their training error, which flatters them: so a trial that is
            # hopeless even then can stop.
            for done in range(0, len(folds), _FOLDS_BETWEEN_CHECKS):
                values = np.column_stack([machine.held_out for machine in machines])
                if (so_far := float(wrong(values).mean())) > _HOPELESS * best_loss:
                    return so_far
                for machine in machines:
                    machine.validate(folds[done : done + _FOLDS_BETWEEN_CHECKS], pool)
            values = np.column_stack([machine.held_out for machine in machines])
            if (error := float(wrong(values).mean())) < best_loss:
                best_loss, best_point, best_values = error, point, values
            return error

        with (
            threadpool_limits(1),
            ThreadPoolExecutor(min(joblib.cpu_count(), _FOLDS_BETWEEN_CHECKS)) as pool,
            progress_bar("tuning", trials, "trial") as bar,
        ):
            history = minimise(loss, 2 * positives.shape[1], trials, self._seed, start)
        return [
            Tuned(cost, gamma, best_loss, values, history)
            for cost, gamma, values in zip(best_point[::2], best_point[1::2], best_values.T, strict=True)
        ]
