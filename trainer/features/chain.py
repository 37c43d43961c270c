"""The tables that set up the node's signal chain, and the features that it then gives."""

import math
from array import array
from dataclasses import dataclass

import numpy as np

from ..errors import PierwatchError
from .profile import DEFAULT_PROFILE, FULL_SCALE_COUNTS, SensorProfile

FEATURE_ONE = 1 << 12  # features are log2 values in Q12
LEVELS_PER_COUNT = 8
STEP_SAMPLES = 8
CANDIDATE_ETAS = (0.1, 0.2, 0.5, 1.0, 1.5, 2.0)

# Each band of drift.py: its corner (2**-n radians a step), its delay in steps and its look-ahead gain in
# quarters. At 125 Hz the corners are 0.31, 0.31, 0.16, 0.08 and 0.04 Hz.
_BANDS = ((3, 32, 4), (3, 16, 3), (4, 32, 3), (5, 64, 4), (6, 64, 2))
SWAY_FEATURES = ("sway_fast_m", "sway_prompt_m", "sway_middle_m", "sway_slow_m", "sway_slowest_m")
DRIFT_FEATURES = (*SWAY_FEATURES, "sway_fast_x_m", "sway_fast_y_m", "noise_m_s2")

_SPIKE_FLOOR_G = 0.05
_NOISE_FLOOR_G = 0.01  # less noise than this makes no difference
_FOURTH_DIFFERENCE_GAIN = 2.2  # its median size, for two axes of unit white noise behind the sensor's low-pass
_CLIP_SHARE = 0.98  # real sensors flatten a little short of their last count


def intensity_features(eta: float) -> tuple[str, ...]:
    """The paper's four features for one eta. I is in (m/s^2)^eta * s."""
    return f"I_{eta:g}_x", f"I_{eta:g}_y", f"R_{eta:g}_x", f"R_{eta:g}_y"


@dataclass(frozen=True)
class Chain:
    """What a node measures."""

    profile: SensorProfile = DEFAULT_PROFILE
    etas: tuple[float, ...] = CANDIDATE_ETAS

    def __post_init__(self) -> None:
        distinct = len({f"{eta:g}" for eta in self.etas}) == len(self.etas)
        if not (distinct and 1 <= len(self.etas) <= 8 and all(0.01 <= eta <= 2 for eta in self.etas)):
            raise PierwatchError(f"eta takes 1 to 8 different values from 0.01 to 2, not {list(self.etas)}")

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for eta in self.etas for name in intensity_features(eta)) + DRIFT_FEATURES

    @property
    def levels_per_m_s2(self) -> float:
        return self.profile.counts_per_m_s2 * LEVELS_PER_COUNT

    def tables(self) -> dict[str, array]:
        """The chain's tables, laid out as the modules of firmware/pwnode/chain describe."""
        profile = self.profile
        levels_per_g = profile.counts_per_g * LEVELS_PER_COUNT
        step_s = STEP_SAMPLES * profile.dt_s
        grid = np.linspace(0, 1, 65)
        tables = {
            "WINDOW": [
                profile.ground_trigger_g * levels_per_g,
                profile.top_trigger_g * levels_per_g,
                profile.hold_s / step_s,
            ],
            "HEALTH": [_CLIP_SHARE * FULL_SCALE_COUNTS * LEVELS_PER_COUNT, _SPIKE_FLOOR_G * levels_per_g],
            "DRIFT": self._drift_settings(step_s),
            "ETAS": [word for eta in self.etas for word in self._eta_row(eta)],
            "CURVES": np.concatenate([2.0**-grid, np.log2(1 + grid)]) * 2**20,
        }
        return {name: array("i", [round(word) for word in words]) for name, words in tables.items()}

    def _drift_settings(self, step_s: float) -> list[float]:
        settings = [
            math.log2(2**13 * step_s**2 / self.levels_per_m_s2) * 2**16,
            -math.log2(_FOURTH_DIFFERENCE_GAIN * self.profile.counts_per_m_s2) * 2**16,
            _NOISE_FLOOR_G * _FOURTH_DIFFERENCE_GAIN * self.profile.counts_per_g,
        ]
        for corner, delay, gain in _BANDS:
            settings += [corner, delay, gain, corner + delay.bit_length() - 6]
        return settings

    def _eta_row(self, eta: float) -> list[float]:
        nodes = (1 + np.cos(np.pi * (np.arange(32) + 0.5) / 32)) / 2
        cubic = np.polynomial.polynomial.polyfit(nodes, (1 + nodes) ** eta, 3)
        log_unit = math.log2(self.profile.dt_s) - eta * math.log2(self.levels_per_m_s2)
        return [eta * 2**16, *(cubic * 2**13), log_unit * 2**16]
