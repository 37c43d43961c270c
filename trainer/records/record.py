"""The two kinds of acceleration history that the rest of the product works with."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

CHANNEL_NAMES = ("ground_x", "ground_y", "top_x", "top_y")


@dataclass(frozen=True)
class Record:
    """Absolute accelerations of one column: shape (samples, 4), in the order of CHANNEL_NAMES."""

    name: str
    dt_s: float
    acceleration_m_s2: NDArray[np.floating]


@dataclass(frozen=True)
class GroundMotion:
    """Two orthogonal horizontal components: shape (samples, 2).

    Motions with the same `earthquake` never straddle a training and a test set.
    """

    name: str
    earthquake: str
    dt_s: float
    acceleration_m_s2: NDArray[np.floating]
