"""Floating-point machines to the node's integers."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from ..errors import PierwatchError
from ..features.chain import FEATURE_ONE
from .classifier import HEAD_NAMES, HEAD_ONE, Bank, Input, WideBank
from .svms import Machine, squared_distances

_GAIN_ONE = 1 << 14
_KERNEL_ONE = 1 << 15
_LARGEST_SUM = 1 << 28  # of a head's terms, whatever their signs
_RIDGES = (1e-5, 1e-6, 1e-4, 1e-7, 1e-9, 1e-3)
_PROBES = 1000
_TOLERANCE = 0.003  # RMS error of a decision value, where the margin is 1
_WORST_ALLOWED = 0.05
_WIDE_ONE = 1 << 29
_LARGEST_WIDE_VALUE = 30_000  # of a weight or an intercept
_MOST_WIDE_CENTRES = 30_000


def to_banks(
    machines: Sequence[Machine], inputs: Sequence[Input], compact: bool = False
) -> tuple[list[Bank | WideBank], list[int]]:
    """One bank for each machine, feeding the heads in order, and the heads' biases.

    A bank is wide where 16 bits miss the tolerance. With `compact`, size comes first, and they may miss it.
    """
    banks, biases = [], []
    for machine in machines:
        bank, error = _to_bank(machine, inputs, first_head=len(biases))
        is_close = error <= (_WORST_ALLOWED if compact else _TOLERANCE)
        banks.append(bank if is_close else to_wide_bank(machine, inputs, first_head=len(biases)))
        biases += [round(intercept * HEAD_ONE) for intercept in machine.intercepts]
    return banks, biases + [0] * (len(HEAD_NAMES) - len(biases))


def to_wide_bank(machine: Machine, inputs: Sequence[Input], first_head: int) -> WideBank:
    """The machine's own centres and coefficients. Support vectors are measured features, so lose nothing."""
    largest = max(np.abs(machine.coefficients).max(), np.abs(machine.intercepts).max(), 1)
    if largest > _LARGEST_WIDE_VALUE or len(machine.centres) > _MOST_WIDE_CENTRES:
        raise PierwatchError(
            f"this SVM has {len(machine.centres):,} support vectors and coefficients up to {largest:,.0f}, "
            f"and a node takes {_MOST_WIDE_CENTRES:,} up to {_LARGEST_WIDE_VALUE:,}; "
            "fit it with a smaller C or fewer rows"
        )
    centres = np.rint(machine.centres * FEATURE_ONE)
    probes = _probes(machine)
    error = _worst_rms(replace(machine, centres=centres / FEATURE_ONE).decide(probes) - machine.decide(probes))
    if error > _WORST_ALLOWED:
        raise PierwatchError(
            f"in fixed point this SVM's decision values would be off by {error:.2g}; fit it with a smaller C"
        )
    gains_q25 = math.sqrt(machine.gamma * math.log2(math.e)) / machine.scales / FEATURE_ONE * 2**25
    lifts = np.ceil(np.log2(gains_q25.clip(1, 2**28)))  # at the top, any gap already gives a kernel of 0
    weight_shift = min(math.floor(math.log2((_WIDE_ONE - 1) / HEAD_ONE / largest)), 15)
    return WideBank(
        first_head,
        weight_shift,
        lifts.astype(int).tolist(),
        np.rint(np.minimum(gains_q25 / 2**lifts, 1) * _WIDE_ONE).astype(int).tolist(),
        (centres - [feature.floor for feature in inputs]).astype(np.int32),
        np.rint(machine.coefficients * (HEAD_ONE << weight_shift)).astype(np.int32),
    )


def _probes(machine: Machine) -> NDArray[np.floating]:
    """Features near the centres, and not on them."""
    ends = np.random.default_rng(0).integers(len(machine.centres), size=(2, _PROBES))
    return 0.8 * machine.centres[ends[0]] + 0.2 * machine.centres[ends[1]]


def _worst_rms(errors: NDArray[np.floating]) -> float:
    return float(np.sqrt((errors**2).mean(axis=0).max()))


def _to_bank(machine: Machine, inputs: Sequence[Input], first_head: int) -> tuple[Bank | None, float]:
    """The best 16-bit bank, if there is any, and its error."""
    grid = _grid(machine, np.array([feature.span for feature in inputs]))
    if grid is None:
        return None, math.inf
    distance_shift, gains = grid
    floors = np.array([feature.floor for feature in inputs])

    def on_grid(features: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.floor((np.rint(features * FEATURE_ONE) - floors) * gains / _GAIN_ONE)

    def kernel_at(features: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.exp2(-squared_distances(on_grid(features), centres) / 2.0 ** (16 + distance_shift))

    centres = on_grid(machine.centres)
    kernel, at_centres = kernel_at(machine.centres), machine.decide(machine.centres) - machine.intercepts
    probes = _probes(machine)
    probe_kernel = np.floor(kernel_at(probes) * _KERNEL_ONE)
    at_probes = machine.decide(probes) - machine.intercepts

    # An SVM with a large C sums huge terms that nearly cancel, which 16 bits cannot do. Interpolating its
    # values at its own centres gives the same function with small weights, and absorbs the grid's rounding.
    best, least_error = None, math.inf
    for ridge in _RIDGES:
        root = scipy.linalg.cholesky(kernel + ridge * np.eye(len(kernel)), overwrite_a=True)
        rounded = _round_weights(scipy.linalg.cho_solve((root, False), at_centres), root)
        if rounded is None:
            continue
        weights, product_shift = rounded
        errors = probe_kernel @ weights / (HEAD_ONE * 2.0**product_shift) - at_probes
        error = _worst_rms(errors)
        if error < least_error:
            best = Bank(first_head, distance_shift, product_shift, gains.tolist(), centres.astype(np.int16), weights)
            least_error = error
        if error < _TOLERANCE:
            break
    return best, least_error


def _grid(machine: Machine, spans: NDArray[np.int_]) -> tuple[int, NDArray[np.int_]] | None:
    """The finest grid on which a squared distance fits 31 bits and is the kernel's exponent after a shift."""
    for shift in range(30, -1, -1):
        per_unit = math.sqrt(machine.gamma * math.log2(math.e) * 2.0 ** (16 + shift)) / machine.scales
        gains = np.rint(per_unit * _GAIN_ONE / FEATURE_ONE)
        sides = spans * gains / _GAIN_ONE
        if sides.max() < 2**15 and sides @ sides < 2**31:
            return shift, gains.astype(int)
    return None


def _round_weights(weights: NDArray[np.floating], root: NDArray[np.floating]) -> tuple[NDArray[np.int16], int] | None:
    """16-bit weights and the shift that brings their products to Q12, unless their sum could overflow.

    Each weight makes up for the rounding of those before it (Babai's method, on the kernel's Cholesky root).
    """
    if np.abs(weights).sum(axis=0).max() * HEAD_ONE >= _LARGEST_SUM:
        return None
    room = 30000 / max(float(np.abs(weights).max()), 1e-3) * _KERNEL_ONE / HEAD_ONE
    shift = math.floor(math.log2(room))
    if shift < 0:
        return None
    wanted = weights * (HEAD_ONE / _KERNEL_ONE * 2.0**shift)
    rounded, owed = np.zeros(weights.shape, np.int16), np.zeros(weights.shape)
    for at in reversed(range(len(weights))):
        rounded[at] = np.rint(wanted[at] + owed[at] / root[at, at]).clip(-32767, 32767)
        owed[:at] += np.outer(root[:at, at], wanted[at] - rounded[at])
    return rounded, shift
