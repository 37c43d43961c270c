"""Which way a sensor points, from the label that its file gives."""

import re

from ..errors import PierwatchError
from .channel import Channel

TOLERANCE_DEG = 15.0
_COMPASS_DEG = {"N": 0, "NS": 0, "NORTH": 0, "E": 90, "EW": 90, "EAST": 90}
_COMPASS_DEG |= {"S": 180, "SOUTH": 180, "W": 270, "WEST": 270}
_SEED_PREFIX = r"(?:[BEHS][GHLN])?"


def _label(channel: Channel) -> str:
    return re.sub(r"DEG\w*|[\s-]", "", channel.direction.upper())


def is_vertical(channel: Channel) -> bool:
    """Whether the file says that the sensor points up or down."""
    return bool(re.fullmatch(rf"(UP|DO?WN|DN|UD|V|VE?RT?|VERTICAL)\d?|{_SEED_PREFIX}Z", _label(channel)))


def azimuth_deg(channel: Channel) -> float | None:
    """Degrees clockwise from north, where the file gives a bearing."""
    label = _label(channel)
    if re.fullmatch(r"\d+(\.\d*)?", label):
        return float(label)
    if quadrant := re.fullmatch(r"([NS])(\d\d?)([EW])", label):
        clockwise = quadrant[1] + quadrant[3] in ("NE", "SW")
        return _COMPASS_DEG[quadrant[1]] + int(quadrant[2]) * (1 if clockwise else -1)
    return _COMPASS_DEG.get(re.sub(rf"^{_SEED_PREFIX}(?=[EN]$)|(?<=EW|NS)\d$", "", label))


def deck_axis(channel: Channel) -> str | None:
    """`x` for a sensor said to lie along the structure, `y` for one across it."""
    return {"LONG": "x", "TRAN": "y"}.get(_label(channel)[:4])


def angle_between_deg(first: Channel, second: Channel) -> float | None:
    """From 0 to 180, where both bearings are known."""
    one, other = azimuth_deg(first), azimuth_deg(second)
    return None if one is None or other is None else abs((one - other + 180) % 360 - 180)


def check_horizontal_pair(first: Channel, second: Channel) -> None:
    """Refuse two channels that are known not to be horizontal and at right angles."""
    for channel in (first, second):
        if is_vertical(channel):
            raise PierwatchError(f"{channel.label} is vertical ({channel.direction}); give two horizontal components")
    angle_deg = angle_between_deg(first, second)
    if angle_deg is not None and abs(angle_deg - 90) > TOLERANCE_DEG:
        raise PierwatchError(
            f"{first.label} ({first.direction}) and {second.label} ({second.direction}) are not at "
            "right angles; give two horizontal components that are"
        )
