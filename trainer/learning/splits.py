"""Folds and test sets that keep each earthquake on one side."""

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from ..datasets.store import Dataset
from ..errors import PierwatchError

TEST_SHARE = 0.2
FEWEST_EARTHQUAKES = 3


def assign_folds(groups: NDArray, count: int) -> NDArray[np.intp]:
    """Each row's fold: up to `count` folds of similar size that split no group."""
    folds = np.zeros(len(groups), np.intp)
    splitter = GroupKFold(min(count, len(np.unique(groups))))
    for fold, (_, held_out) in enumerate(splitter.split(groups, groups=groups)):
        folds[held_out] = fold
    return folds


def random_groups(rows: int, count: int, seed: int) -> NDArray[np.intp]:
    """Groups for rows that have none, as the paper's cross-validation draws them."""
    return np.random.default_rng(seed).permutation(rows) % count


def hold_out_earthquakes(dataset: Dataset, seed: int) -> NDArray[np.bool_]:
    """Which runs are test runs: those of random earthquakes that make up about a fifth of the dataset."""
    names, sizes = np.unique(dataset.earthquakes, return_counts=True)
    if len(names) < FEWEST_EARTHQUAKES:
        raise PierwatchError(
            f"{dataset.path} has {len(names)} earthquake(s); tuning and testing on unseen ones needs at least "
            f"{FEWEST_EARTHQUAKES}, and 20 or more are advisable"
        )
    room = max(TEST_SHARE * len(dataset), sizes.min())
    chosen = []
    for at in np.random.default_rng(seed).permutation(len(names)):
        if sizes[at] <= room:
            chosen.append(names[at])
            room -= sizes[at]
    return np.isin(dataset.earthquakes, chosen)


def hold_out_last_angle(dataset: Dataset) -> NDArray[np.bool_]:
    """The paper's test set: the training records again, at the last angle."""
    angles_deg = np.array([run.angle_deg for run in dataset.runs])
    if np.ptp(angles_deg) == 0:
        raise PierwatchError(f"the paper's split tests on the last angle, but {dataset.path} has only one")
    return angles_deg == angles_deg.max()
