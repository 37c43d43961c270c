"""Where a model may be believed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..features.chain import FEATURE_ONE
from ..model.classifier import Input

_MARGIN_DEVIATIONS = 0.5
_MARGIN_OCTAVES = 0.5


def trained_ranges(
    names: Sequence[str], log2_features: NDArray[np.floating], undamaged: NDArray[np.bool_]
) -> list[Input]:
    """Each feature's range over all rows, and its ceiling over the undamaged ones, with room for new earthquakes."""
    margin = _MARGIN_OCTAVES + _MARGIN_DEVIATIONS * log2_features.std(axis=0)
    floors = log2_features.min(axis=0) - margin
    spans = log2_features.max(axis=0) + margin - floors
    undamaged_spans = log2_features[undamaged].max(axis=0) + margin - floors
    words = np.rint(np.column_stack([floors, spans, undamaged_spans]) * FEATURE_ONE).astype(int).tolist()
    return [Input(name, *row) for name, row in zip(names, words, strict=True)]


def harmless_levels(damaging_peaks: NDArray[np.int32]) -> tuple[int, int]:
    """Half the lowest ground peak, and half the lowest top peak, of any run that damaged the column."""
    ground, top = damaging_peaks.reshape(-1, 2, 2).max(axis=2).min(axis=0) // 2
    return int(ground), int(top)
