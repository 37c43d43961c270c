"""From the columns of any table to channels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import PierwatchError
from ..channel import Channel, Samples, not_acceleration
from ..timebase import even_grid
from ..units import acceleration_unit_m_s2, time_unit_s
from .headings import Heading


@dataclass(frozen=True, eq=False)
class Column:
    """`position` counts from 1. Clock times have become seconds, under a heading that says so."""

    position: int
    heading: Heading
    values: Samples
    fault: str | None = None


def to_channels(
    label: str,
    columns: Sequence[Column],
    given_dt_s: float | None,
    stated_dt_s: float | None = None,
    bare_text: bool = False,
) -> list[Channel]:
    """Every column but the time. `bare_text` marks what may be an OpenSees recorder's output."""
    time = _time_column(columns)
    grid = even_grid(label, _seconds(label, time), given_dt_s) if time else None
    sensors = [column for column in columns if column is not time and not column.heading.is_time]
    numbered = any(column.heading.station_channel is not None for column in sensors)
    channels = []
    for column in sensors:
        heading = column.heading
        name = heading.name or f"column {column.position}"
        quantity = heading.other_quantity
        fault = not_acceleration(f"{label}: column {heading.text!r}", quantity) if quantity else column.fault
        channels.append(
            Channel(
                label,
                name,
                grid.place(column.values) if grid and not fault else column.values,
                grid.dt_s if grid else stated_dt_s,
                acceleration_unit_m_s2(heading.units),
                start_s=grid.start_s if grid else None,
                number=heading.station_channel if numbered else column.position,
                direction=heading.direction,
                role=heading.role,
                nameless=not heading.name,
                relative=None if bare_text else heading.relative,
                fault=fault,
            )
        )
    return channels


def _time_column(columns: Sequence[Column]) -> Column | None:
    """The one headed as such, or else a first column that nearly always rises, as no acceleration does."""
    for column in columns:
        if column.heading.is_time:
            return column
    first = columns[0]
    if len(columns) == 1 or first.heading.role or acceleration_unit_m_s2(first.heading.units):
        return None
    steps = np.diff(first.values[:100_000])
    counts_rows = (steps == 1).all() and not first.heading.units
    rises = np.count_nonzero(steps > 0) > 20 * np.count_nonzero(steps < 0)
    return first if rises and not counts_rows else None


def _seconds(label: str, time: Column) -> Samples:
    if time.fault:
        raise PierwatchError(time.fault)
    unit_s = time_unit_s(time.heading.units or "s")
    if unit_s is None:
        raise PierwatchError(
            f"{label}: the time column has the unknown unit {time.heading.units!r}; head it time_s or time_ms"
        )
    return time.values * unit_s
