"""A dataset's run as imperfect sensors would report it."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..datasets.runs import Response, turn
from ..datasets.store import Dataset, StoredRun
from ..units import STANDARD_GRAVITY_M_S2
from .profile import SensorProfile
from .stream import LEAD_IN_SAMPLES, digitise, sense, tail_samples


@dataclass(frozen=True)
class Faults:
    """Tolerances of an installation. Each run draws its own errors uniformly within them."""

    gain: float = 0.01  # of each channel
    misalignment_deg: float = 2.0  # of the top sensor against the ground one, about the vertical
    skew_samples: float = 1.0  # between the sensors
    offset_drift_g_per_s: float = 2.5e-6  # 0.15 mg/K at 1 K a minute
    noise_floor_factor: float = 2.0  # from the data sheet's noise up to this many times it
    tilt: bool = True  # gravity leaks into the top sensor


DEFAULT_FAULTS = Faults()
NO_FAULTS = Faults(0.0, 0.0, 0.0, 0.0, 1.0, tilt=False)


def run_counts(
    dataset: Dataset,
    index: int,
    profile: SensorProfile,
    noise_ratio: float | None = None,
    faults: Faults = DEFAULT_FAULTS,
) -> NDArray[np.int32]:
    """Counts of shape (samples, 4) for one run, between a lead-in and a tail; the same at every call."""
    ratio = dataset.description.noise_ratio if noise_ratio is None else noise_ratio
    return stored_counts(dataset.stored(index), profile, ratio, faults)


def stored_counts(stored: StoredRun, profile: SensorProfile, noise_ratio: float, faults: Faults) -> NDArray[np.int32]:
    return response_counts(stored.response(), profile, noise_ratio, faults, np.random.default_rng(stored.noise_seed))


def response_counts(
    response: Response,
    profile: SensorProfile,
    noise_ratio: float,
    faults: Faults,
    random: np.random.Generator,
) -> NDArray[np.int32]:
    """Counts for a response with the paper's noise, then the installation's faults."""
    gains, drifts = random.uniform(-1, 1, (2, 4)).astype(np.float32)
    misalignment, skew, floor = random.uniform([-1, -1, 0], 1).tolist()

    acceleration = add_noise(response, noise_ratio, random)
    top = acceleration[:, 2:]
    leaning = np.zeros(2, np.float32)
    if faults.tilt and response.tilt_rad is not None:
        top -= np.asfortranarray(STANDARD_GRAVITY_M_S2 * response.tilt_rad)
        leaning = -STANDARD_GRAVITY_M_S2 * response.tilt_rad[-round(2 / response.dt_s) :].mean(axis=0)
    sensed = sense(acceleration, response.dt_s, profile)

    end = LEAD_IN_SAMPLES + len(sensed)
    counts = np.zeros((end + tail_samples(profile), 4), np.float32, order="F")  # a channel at a time is faster
    counts[LEAD_IN_SAMPLES:end] = sensed
    counts[end:, 2:] = leaning * profile.counts_per_m_s2
    top = counts[:, 2:]
    top[:] = turn(top, misalignment * faults.misalignment_deg)
    top[1:-1] += (top[2:] - top[:-2]) * (skew * faults.skew_samples / 2)
    counts *= 1 + gains * faults.gain
    drift_per_sample = drifts * (faults.offset_drift_g_per_s * profile.counts_per_g * profile.dt_s)
    counts += np.outer(drift_per_sample, np.arange(len(counts), dtype=np.float32)).T
    noise_counts = profile.noise_counts * faults.noise_floor_factor**floor
    counts += _white_noise(random, len(counts)).T * noise_counts
    return digitise(counts, profile)


def add_noise(response: Response, ratio: float, random: np.random.Generator) -> NDArray[np.float32]:
    """Four channels with the noise of the paper's section 4.3: the top has the ground's noise and its own."""
    acceleration = np.empty((len(response.top_m_s2), 4), np.float32, order="F")
    acceleration[:, :2], acceleration[:, 2:] = response.ground_m_s2, response.top_m_s2
    if ratio > 0:
        shaking = acceleration[: response.shaking_samples].T
        noise = _white_noise(random, response.shaking_samples)
        for axis in range(2):
            ground, top = shaking[axis], shaking[axis + 2]
            ground_noise = noise[axis] * (ratio * ground.std())
            ground += ground_noise
            top += ground_noise
            top += noise[axis + 2] * (ratio * top.std())
    return acceleration


def _white_noise(random: np.random.Generator, samples: int) -> NDArray[np.float32]:
    """Shape (4, samples): random stretches of one long Gaussian sequence, which cost far less than new draws."""
    pool = _gaussian_sequence(max(22, samples.bit_length() + 3))
    return np.stack([pool[start : start + samples] for start in random.integers(len(pool) - samples, size=4)])


@cache
def _gaussian_sequence(bits: int) -> NDArray[np.float32]:
    return np.random.default_rng(0).standard_normal(1 << bits, np.float32)
