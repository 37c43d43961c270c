"""A folder of ground motions, paired into two horizontal components each."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from ..errors import PierwatchError
from ..files import PathLike
from ..units import STANDARD_GRAVITY_M_S2
from .record import GroundMotion


def read_ground_motions(folder: PathLike, units: str | None = None) -> list[GroundMotion]:
    """Read every pair of horizontal components in `folder`, sorted by name."""
    pairs = defaultdict(list)
    for path in sorted(Path(folder).glob("*.[aA][tT]2")):
        _, title, _, sizes, body = path.read_text("latin-1").split("\n", 4)
        event, date, _ = title.split(",", 2)
        earthquake = f"{re.sub(r'-[0-9]+$', '', event.strip())} {date[-4:]}"
        dt_s = float(re.findall(r"DT=\s*([.\d]+)", sizes)[0])
        samples = np.array(body.split(), float) * STANDARD_GRAVITY_M_S2
        pairs[path.name.split("_")[0], earthquake, dt_s].append(samples)
    if not pairs:
        raise PierwatchError(f"{folder} holds no ground motions")
    motions = []
    for (name, earthquake, dt_s), components in pairs.items():
        acceleration = np.zeros((max(map(len, components)), 2))
        for axis, samples in zip(acceleration.T, components, strict=True):
            axis[: len(samples)] = samples
        motions.append(GroundMotion(name, earthquake, dt_s, acceleration))
    return motions
