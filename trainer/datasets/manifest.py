"""The manifest of a user's own responses: a file, a peak drift and an earthquake on each row."""

import statistics
from dataclasses import dataclass
from pathlib import Path

from ..errors import PierwatchError
from ..records.earthquakes import one_spelling
from ..records.sources import disk_file
from ..records.tables.listing import Row, read_listing, small_number

MAX_DRIFT_RATIO = 0.5  # a column has toppled long before
MAX_MEDIAN_DRIFT_RATIO = 0.2
_DRIFT_HEADINGS = ("drift", "peakdrift", "maxdrift", "driftratio", "peakdriftratio", "maxdriftratio")
COLUMNS = {
    **dict.fromkeys(("file", "filename", "path"), "file"),
    **dict.fromkeys(("earthquake", "event"), "earthquake"),
    **dict.fromkeys(_DRIFT_HEADINGS, "drift"),
    **{heading + mark: "drift_percent" for heading in _DRIFT_HEADINGS for mark in ("percent", "pct")},
}


@dataclass(frozen=True)
class Entry:
    """One row. `drift_ratio` is None, or `source` empty, where `faults` says why."""

    line: int
    source: str
    earthquake: str
    drift_ratio: float | None
    faults: list[str]


def read_manifest(path: Path) -> list[Entry]:
    """Every row, each with all that is wrong with its cells."""
    rows = read_listing(disk_file(path), COLUMNS, [["file"], ["drift", "drift_percent"], ["earthquake"]])
    earthquakes = one_spelling([" ".join(row.cells["earthquake"].split()) for row in rows])
    unmarked = [number for row in rows if (number := small_number(row.cells["drift"])) is not None]
    # One run may reach 30 %, but where most do, the column is in percent.
    percentages = len(unmarked) > 2 and statistics.median(unmarked) > MAX_MEDIAN_DRIFT_RATIO
    first_lines: dict[str, int] = {}
    entries = []
    for row, earthquake in zip(rows, earthquakes, strict=True):
        if row.fault:
            entries.append(Entry(row.line, "", earthquake, None, [row.fault]))
            continue
        source = row.cells["file"].replace("\\", "/")
        faults = [f"no {column}" for column in ("file", "earthquake") if not row.cells[column]]
        if source and (first := first_lines.setdefault(str(Path(source)), row.line)) != row.line:
            faults.append(f"{source!r} is already on line {first}")
        try:
            drift_ratio = _drift_ratio(row, MAX_MEDIAN_DRIFT_RATIO if percentages else MAX_DRIFT_RATIO)
        except PierwatchError as error:
            drift_ratio = None
            faults.append(str(error))
        entries.append(Entry(row.line, source, earthquake, drift_ratio, faults))
    return entries


def _drift_ratio(row: Row, limit: float) -> float:
    cell = row.cells["drift"] or row.cells["drift_percent"]
    marked = cell.endswith("%") or not row.cells["drift"]
    number = small_number(cell.removesuffix("%").strip())
    if number is None:
        raise PierwatchError(f"drift {cell!r} is not a number" if cell else "no drift")
    if number < 0:
        raise PierwatchError(f"drift {cell} is negative; give the peak's absolute value")
    if marked and number > 100:
        raise PierwatchError(f"drift {cell} is over 100 %")
    if not marked and number > limit:
        raise PierwatchError(f"drift {cell} looks like a percentage; give a ratio (2 % is 0.02), or add a % sign")
    return float(f"{number / 100:.15g}") if marked else number
