"""Which analyses a campaign runs: each motion at each level and angle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import PierwatchError

ANGLES_DEG = (0.0, 30.0, 60.0, 90.0, 120.0, 150.0)
PAPER_PGV_M_S = tuple(level / 10 for level in range(1, 26))
WEAK_PGV_M_S = (0.002, 0.005, 0.01, 0.02, 0.05)  # from under the node's trigger level
MAX_PGV_M_S = 10.0
MAX_RUNS = 1_000_000


@dataclass(frozen=True)
class Case:
    """Motion number `motion`, times `scale`, turned by `angle_deg`."""

    name: str
    motion: int
    scale: float
    angle_deg: float
    pgv_m_s: float


def plan_cases(
    names: Sequence[str],
    own_pgv_m_s: Sequence[float],
    *,
    angles_deg: Sequence[float] | None,
    pgv_m_s: Sequence[float] | None,
    scales: Sequence[float] | None,
    generated: bool,
) -> list[Case]:
    """The cases in the order of motion, level and angle. None stands for the default."""
    if pgv_m_s is not None and scales is not None:
        raise PierwatchError("give PGV levels or scale factors, not both")
    angles = _distinct("angles", ANGLES_DEG if angles_deg is None else angles_deg, -361, 360)
    if scales is not None:
        levels = _distinct("scale factors", scales, 0, 1000)
    else:
        default = WEAK_PGV_M_S + PAPER_PGV_M_S
        levels = _distinct("PGV levels (in m/s)", default if pgv_m_s is None else pgv_m_s, 0, MAX_PGV_M_S)
    weak_count = len(WEAK_PGV_M_S) if pgv_m_s is None and scales is None else 0

    cases: list[Case] = []
    for motion, (name, own_m_s) in enumerate(zip(names, own_pgv_m_s, strict=True)):
        if not own_m_s > 0:
            raise PierwatchError(f"ground motion {name} has a component that never moves; remove it")
        for rank, level in enumerate(levels):
            # Where more angles would teach little, the levels take them in turn.
            stride = len(angles) if generated and angles_deg is None else 3 if rank < weak_count else 1
            scale, pgv = (level / own_m_s, level) if scales is None else (level, level * own_m_s)
            label = f"{name} {'pgv' if scales is None else 'scale'}={level:g}"
            for angle in angles[(motion + rank) % min(stride, len(angles)) :: stride]:
                cases.append(Case(f"{label} angle={angle:g}", motion, scale, angle, pgv))
            if len(cases) > MAX_RUNS:
                raise PierwatchError(f"that is over {MAX_RUNS:,} analyses; use fewer motions, levels or angles")
    return cases


def _distinct(what: str, values: Sequence[float], above: float, up_to: float) -> list[float]:
    numbers = list(dict.fromkeys(map(float, values)))
    if not numbers:
        raise PierwatchError(f"the list of {what} is empty")
    for number in numbers:
        if not (math.isfinite(number) and above < number <= up_to):
            raise PierwatchError(f"{what} must be above {above:g} and at most {up_to:g}, not {number:g}")
    return numbers
