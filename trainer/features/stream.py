"""A record as the counts that a node's sensors would have given."""

import numpy as np
from numpy.typing import NDArray

from ..errors import PierwatchError
from ..records.record import Record
from ..records.resampling import resample
from ..units import STANDARD_GRAVITY_M_S2
from .profile import FULL_SCALE_COUNTS, SensorProfile

LEAD_IN_SAMPLES = 512
_TAIL_MARGIN_S = 4.0
_LOWEST_RATE_HZ = 20.0


def tail_samples(profile: SensorProfile) -> int:
    """Enough quiet to end any event."""
    return round((profile.hold_s + _TAIL_MARGIN_S) * profile.rate_hz)


def record_counts(record: Record, profile: SensorProfile) -> NDArray[np.int32]:
    """Counts of shape (samples, 4) at the node's rate, between a quiet lead-in and a quiet tail.

    The record starts at sample LEAD_IN_SAMPLES.
    """
    _check(record, profile)
    sensed = sense(record.acceleration_m_s2, record.dt_s, profile)
    second = round(profile.rate_hz)
    mean = sensed.mean(axis=0, dtype=np.float64)
    random = np.random.default_rng(0)

    def quiet(edge: NDArray[np.floating], samples: int) -> NDArray[np.int32]:
        # A quiet edge shows the offset. Otherwise the mean does, since velocity starts and ends near zero.
        at_rest = edge.std(axis=0) < profile.ground_trigger_g * profile.counts_per_g
        level = np.where(at_rest, edge.mean(axis=0, dtype=np.float64), mean)
        return digitise(level + random.normal(0, profile.noise_counts, (samples, 4)), profile)

    lead_in = quiet(sensed[: 2 * second], LEAD_IN_SAMPLES)
    tail = quiet(sensed[-2 * second :], tail_samples(profile))
    return np.concatenate([lead_in, digitise(sensed, profile), tail])


def sense(acceleration_m_s2: NDArray[np.floating], dt_s: float, profile: SensorProfile) -> NDArray[np.floating]:
    """Unrounded counts at the node's rate, behind the sensor's low-pass.

    Samples already at that rate are taken as a node's own, and left as they are.
    """
    resampled = resample(acceleration_m_s2, dt_s, profile.dt_s)
    if resampled is acceleration_m_s2:
        return acceleration_m_s2 * profile.counts_per_m_s2
    # The taps (-1, 4, 10, 4, -1) / 16 fall 2.5 dB at a quarter of the rate.
    resampled[2:-2] -= np.diff(resampled, 4, axis=0) / 16
    resampled *= profile.counts_per_m_s2
    return resampled


def digitise(counts: NDArray[np.floating], profile: SensorProfile) -> NDArray[np.int32]:
    """Round and saturate as the sensor does. Overwrites `counts`."""
    resolution = profile.resolution_counts
    np.clip(counts, -FULL_SCALE_COUNTS, FULL_SCALE_COUNTS - resolution, out=counts)
    counts /= resolution
    digits = np.rint(counts, out=counts).astype(np.int32, order="C")
    digits *= resolution
    return digits


def _check(record: Record, profile: SensorProfile) -> None:
    acceleration = record.acceleration_m_s2
    if acceleration.ndim != 2 or acceleration.shape[1] != 4 or not np.isfinite(acceleration).all():
        raise PierwatchError(f"{record.name}: a record needs four channels of finite numbers")
    if not 0 < record.dt_s <= 1 / _LOWEST_RATE_HZ:
        raise PierwatchError(
            f"{record.name}: a step of {record.dt_s:g} s cannot show a column's response; "
            f"it needs at least {_LOWEST_RATE_HZ:g} samples a second"
        )
    second = round(1 / record.dt_s)
    if len(acceleration) < 2 * second:
        raise PierwatchError(f"{record.name}: under 2 s long, so it is cut off; give the whole event")
    if (acceleration[-1] == acceleration[0]).all() and not np.ptp(acceleration, axis=0).any():
        raise PierwatchError(f"{record.name}: no channel ever changes, so the recorder was dead; inspect the column")
    _check_whole(record, second, 4 * profile.ground_trigger_g)


def _check_whole(record: Record, second: int, strong_g: float) -> None:
    """What is left of a damaging event without its strongest part passes for a mild one."""
    acceleration = record.acceleration_m_s2
    spare = len(acceleration) % second
    seconds = acceleration[spare:].reshape(-1, second, 4)
    shaking_g = np.hypot(*seconds[..., :2].std(axis=1).T) / STANDARD_GRAVITY_M_S2
    first_g = np.hypot(*acceleration[:second, :2].std(axis=0)) / STANDARD_GRAVITY_M_S2
    for edge_g, when in ((shaking_g[-1], "ends while the ground still"), (first_g, "starts while the ground already")):
        if edge_g > max(0.6 * shaking_g.max(), strong_g):
            raise PierwatchError(f"{record.name}: it {when} shakes hard, so it is cut off; give the whole event")
    is_strong = shaking_g > max(0.3 * shaking_g.max(), strong_g)
    after_shaking = np.flatnonzero(np.convolve(is_strong, [0, 1, 1])[:-2])
    held = after_shaking[~np.ptp(seconds[after_shaking], axis=1).any(axis=1)]
    if len(held):
        raise PierwatchError(
            f"{record.name}: all four channels hold one value from about {held[0]} s, straight after strong shaking; "
            "a gap has been filled in, so give a complete record"
        )
