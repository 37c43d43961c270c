import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC

from pierwatch.trainer.learning import exact
from pierwatch.trainer.learning.low_rank import LowRankKernel, Trial
from pierwatch.trainer.learning.search import minimise, on_bound
from pierwatch.trainer.learning.splits import assign_folds
from pierwatch.trainer.learning.tuning import Tuner


def test_search_finds_a_minimum_without_repeating_itself():
    tried = minimise(lambda point: float(np.hypot(*(np.log10(point) - [1.5, -1]))) / 10, 2, 25, seed=0)
    points = [point for point, _ in tried]
    assert len(set(points)) == 25
    assert np.min(points) >= 1e-3 * 0.999
    assert np.max(points) <= 1e3 * 1.001
    assert np.log10(min(tried, key=lambda trial: trial[1])[0]) == pytest.approx([1.5, -1], abs=0.35)


def test_optimum_on_a_bound_is_noticed():
    tried = minimise(lambda point: 0.5 - np.log10(point[0]) / 10, 2, 15, seed=0)
    assert on_bound(min(tried, key=lambda trial: trial[1])[0][0])
    assert not on_bound(500)


def test_cheap_cross_validation_agrees_with_scikit_learn_s():
    rows, labels = make_moons(1500, noise=0.3, random_state=0)
    folds = np.arange(len(rows)) % 10
    (best,) = Tuner(rows, folds, seed=0).tune(labels[:, None] == 1, trials=12)
    predicted = cross_val_predict(SVC(C=best.cost, gamma=best.gamma), rows, labels, cv=PredefinedSplit(folds))
    assert best.loss == pytest.approx((predicted != labels).mean(), abs=0.006)
    assert ((best.held_out > 0) == predicted).mean() > 0.99
    assert best.loss < 0.1


def test_cross_validation_gives_no_credit_for_memorising():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(200, 5)), random.random((200, 1)) < 0.5
    (best,) = Tuner(rows, np.arange(200) % 10, seed=0).tune(labels, trials=12)
    assert best.loss > 0.38


def test_folds_never_split_an_earthquake():
    earthquakes = np.random.default_rng(0).choice(list("abcdefghijklmnop"), 500)
    folds = assign_folds(earthquakes, 10)
    assert len(set(folds)) == 10
    assert all(len(set(folds[earthquakes == name])) == 1 for name in set(earthquakes))


def test_screening_many_rows_gives_the_same_svm(monkeypatch):
    rows, labels = make_moons(3000, noise=0.25, random_state=1)
    monkeypatch.setattr(exact, "_SCREEN_ABOVE_ROWS", 400)
    screened = exact.fit_exact(rows, labels == 1, 10.0, 1.0).decide(rows)[:, 0]
    assert screened == pytest.approx(SVC(C=10, gamma=1).fit(rows, labels).decision_function(rows), abs=0.02)


@pytest.mark.parametrize("cost", [1, 30, 1000])
@pytest.mark.parametrize("gamma", [0.003, 0.1, 1])
def test_a_trial_fits_as_the_exact_solver_does_all_over_the_range(cost, gamma):
    rows, labels = make_moons(6000, noise=0.3, random_state=0)
    fitted = Trial(LowRankKernel(rows, 256, 0), labels == 1, np.arange(6000) % 10, cost, gamma).fitted
    assert ((fitted > 0) == SVC(C=cost, gamma=gamma).fit(rows, labels).predict(rows)).mean() > 0.98
