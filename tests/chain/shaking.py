"""Synthetic streams for the signal chain."""

import numpy as np
import scipy.signal

from pierwatch.trainer.features.profile import DEFAULT_PROFILE
from pierwatch.trainer.records.record import Record

RATE_HZ = 125


def shaking_g(seed, peak_g=0.3, seconds=40):
    """Four channels: noise floor, with a burst of band-limited shaking from 6 s to about 25 s."""
    random = np.random.default_rng(seed)
    time_s = np.arange(seconds * RATE_HZ) / RATE_HZ
    band = scipy.signal.butter(2, [1, 8], "bandpass", fs=RATE_HZ, output="sos")
    burst = scipy.signal.sosfilt(band, random.normal(size=(len(time_s), 4)), axis=0)
    burst *= np.exp(-(((time_s - 14) / 3) ** 2))[:, None]
    return burst * (peak_g / np.abs(burst).max(axis=0)) + random.normal(0, 1.4e-4, burst.shape)


def as_counts(acceleration_g):
    return np.rint(acceleration_g * DEFAULT_PROFILE.counts_per_g).clip(-(2**19), 2**19 - 1).astype(np.int32)


def as_record(acceleration_g, dt_s=1 / RATE_HZ):
    return Record("test", dt_s, acceleration_g * 9.80665)
