"""Band-limited change of sample rate."""

import math

import numpy as np
import soxr
from numpy.typing import NDArray


def resample(samples: NDArray[np.floating], dt_s: float, new_dt_s: float) -> NDArray[np.floating]:
    """Resample along the first axis, with no aliasing, no delay and no ringing from an offset."""
    if math.isclose(dt_s, new_dt_s, rel_tol=1e-7):
        return samples
    # The resampler sees zeros beyond the ends, so a sensor's offset would look like two steps.
    offset = samples.mean(axis=0, dtype=np.float64).astype(samples.dtype)
    resampled = soxr.resample(samples - offset, 1 / dt_s, 1 / new_dt_s)
    resampled += offset
    return resampled
