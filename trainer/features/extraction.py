"""The features of a whole dataset."""

from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike, NDArray

from ...firmware.pwnode.event import Event
from ..datasets.store import Dataset
from ..progress import progress_bar
from .chain import Chain
from .measuring import Measurements, find_events, measuring_tables
from .sensing import DEFAULT_FAULTS, Faults, run_counts

_RUNS_A_TASK = 64


def measure_dataset(
    dataset: Dataset,
    chain: Chain,
    runs: Sequence[int] | NDArray[np.intp] | None = None,
    noise_ratio: ArrayLike | None = None,
    faults: Faults = DEFAULT_FAULTS,
) -> Measurements:
    """Measure `runs` (default: all) at one noise ratio, or one for each run (default: the dataset's)."""
    chosen = np.arange(len(dataset)) if runs is None else np.asarray(runs)
    ratios = np.broadcast_to(dataset.description.noise_ratio if noise_ratio is None else noise_ratio, len(chosen))
    work = list(zip(chosen.tolist(), ratios.tolist(), strict=True))
    tables = measuring_tables(chain)

    def measure(part: list[tuple[int, float]]) -> list[tuple[int, list[Event]]]:
        return [
            (run, find_events(tables, run_counts(dataset, run, chain.profile, ratio, faults))) for run, ratio in part
        ]

    tasks = (delayed(measure)(work[at : at + _RUNS_A_TASK]) for at in range(0, len(work), _RUNS_A_TASK))
    found: list[tuple[int, list[Event]]] = []
    with progress_bar("measuring", len(work), "run") as bar:
        for part in Parallel(n_jobs=-1, prefer="threads", return_as="generator")(tasks):
            found += part or []
            bar.update(len(found) - bar.n)
    return Measurements.collect(chain, found)
