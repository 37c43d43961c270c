"""How a text table is laid out, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ...errors import PierwatchError
from ..channel import NoAccelerationError
from ..limits import MAX_COLUMNS, check_limit
from ..units import acceleration_unit_m_s2, time_unit_s
from .cells import NUMERIC, TIME_OF_DAY, is_comment, is_value, split_cells
from .headings import Heading, is_unit

# A tie goes to the first, so that 0,5 alone is one number. Spaces count for less, as cells may hold them.
DELIMITER_WEIGHTS = {";": 1.0, "\t": 1.0, ",": 1.0, "|": 1.0, None: 0.7}
HEAD_LINES = 300
TYPICAL_LINES = 20
MAX_HEADING_CHARACTERS = 200


@dataclass(frozen=True)
class Layout:
    """`example` is a typical row of data. `first_row` is the index of the first line of data."""

    delimiter: str | None
    decimal_comma: bool
    first_row: int
    headings: list[Heading]
    example: list[str]


def find_layout(label: str, lines: Sequence[str]) -> Layout:
    """Find the delimiter, the decimal mark, the headings and the start of the data."""
    head = dict(islice(((at, line) for at, line in enumerate(lines) if line.strip(' \t,;"')), HEAD_LINES))
    typical = list(head.values())[-TYPICAL_LINES:]
    delimiter = max(
        DELIMITER_WEIGHTS,
        key=lambda mark: DELIMITER_WEIGHTS[mark] * sum(_share(split_cells(line, mark)) for line in typical),
    )
    rows = {at: split_cells(line, delimiter) for at, line in head.items()}
    shapes = {at: (len(row), sum(map(is_value, row))) for at, row in list(rows.items())[-TYPICAL_LINES:]}
    common = Counter(shape for shape in shapes.values() if shape[1]).most_common(1)
    if not common:
        raise _no_numbers(label, list(head.values()))
    width, values = common[0][0]
    check_limit(label, width, MAX_COLUMNS, "columns")
    example = next(rows[at] for at, shape in shapes.items() if shape == (width, values))

    def is_data(row: list[str], under_headings: bool = False) -> bool:
        """A first row with bad cells is still data, so that it is reported and not skipped."""
        found = sum(map(is_value, row))
        damaged = found and (under_headings or (len(row) == width and is_value(row[0])))
        return bool(2 * found > values or damaged) and not is_comment(row)

    def headings_at(at: int) -> list[Heading]:
        line = head[at].lstrip("#% ")
        cells = split_cells(line, delimiter) if delimiter else re.findall(r"\S+(?: ?[(\[].{0,40}?[)\]])?", line)
        return [Heading.parse(cell[:MAX_HEADING_CHARACTERS]) for cell in cells[:MAX_COLUMNS]]

    # Details of the export, numbers among them, may stand above the headings.
    texts = [at for at, row in rows.items() if sum(map(is_value, row)) < values][:100]
    header = next((at for at in texts if _names_channels(headings_at(at), example)), None)
    above = [at for at in rows if header is not None and at < header and is_data(rows[at])]
    if len(above) > TYPICAL_LINES:
        raise PierwatchError(f"{label}: data stand above the headings; keep one table in the file")
    below = (at for at in rows if header is None or at > header)
    first_row = next((at for at in below if is_data(rows[at], header is not None)), None)
    if first_row is None:
        raise _no_numbers(label, list(head.values()))
    preamble = [at for at in rows if at < first_row]
    if header is None:
        if 2 * values <= sum(map(bool, example)) or any(cell.count(".") and not is_value(cell) for cell in example):
            raise _not_a_table(label)
        fitting = [at for at in preamble if len(headings_at(at)) == width and not _is_units(headings_at(at))]
        header = fitting[-1] if fitting else None

    headings = [] if header is None else headings_at(header)
    if header is not None and (any(example[len(headings) :]) or any(h.text for h in headings[width:])):
        raise PierwatchError(
            f"{label}: line {header + 1} has {len(headings)} headings, but rows have {width} cells; "
            "give each column one heading, and put semicolons between numbers with decimal commas"
        )
    headings = (headings + [Heading()] * width)[:width]
    for at in preamble:
        if (header is None or at > header) and _is_units(units := headings_at(at)):
            for column, unit in enumerate(units[:width]):
                headings[column] = _with_units(label, headings[column], unit.units or unit.text)
    return Layout(delimiter, _has_decimal_comma(lines[first_row:], delimiter), first_row, headings, example)


def _share(cells: list[str]) -> float:
    """How much of a row is numbers; a clock time counts only if it is alone in its cell."""
    filled = [cell for cell in cells if cell]
    values = [c for c in filled if NUMERIC.fullmatch(c) or (is_value(c) and _is_one_stamp(c))]
    return len(values) / max(len(filled), 1)


def _is_one_stamp(cell: str) -> bool:
    rest = TIME_OF_DAY.split(cell)
    return bool(re.fullmatch(r"[A-Za-z. ]*([-+]\d\d:?\d\d)?", rest[-1])) and not re.search(r"[;\t|]|,\S", rest[0])


def _names_channels(headings: list[Heading], example: list[str]) -> bool:
    if sum(bool(heading.role) for heading in headings) > 1:
        return True
    filled = sum(bool(heading.text) for heading in headings)
    timed = any(heading.is_time for heading in headings) and not any(":" in h.text for h in headings)
    return timed and filled >= max(sum(map(is_value, example)) - 1, 2)


def _is_units(cells: list[Heading]) -> bool:
    filled = [cell.units or cell.text for cell in cells if cell.text]
    return 2 * sum(map(is_unit, filled)) > len(filled) and all(
        not cell.units or cell.name == cell.text for cell in cells
    )


def _with_units(label: str, heading: Heading, units: str) -> Heading:
    if not is_unit(units):
        return heading
    size = time_unit_s if heading.is_time else acceleration_unit_m_s2
    if is_unit(heading.units) and size(heading.units) != size(units):
        raise PierwatchError(f"{label}: column {heading.text!r} has {units!r} in the row of units; make the two agree")
    return replace(heading, units=units)


def _has_decimal_comma(lines: Sequence[str], delimiter: str | None) -> bool:
    cells = (cell for line in lines for cell in split_cells(line, delimiter))
    fractions = (cell for cell in cells if ("," in cell or "." in cell) and NUMERIC.fullmatch(cell))
    commas = ["," in cell for cell in islice(fractions, 200)]
    return 2 * sum(commas) > len(commas)


def _no_numbers(label: str, lines: list[str]) -> PierwatchError:
    if not lines:
        return PierwatchError(f"{label} is empty")
    if any(Heading.parse(cell[:MAX_HEADING_CHARACTERS]).role for cell in re.split(r"[,;\t]", lines[0])):
        found = f"line 2 reads {lines[1][:60]!r}" if len(lines) > 1 else "it is cut off"
        return PierwatchError(f"{label} has headings but no rows of plain numbers; {found}")
    return _not_a_table(label)


def _not_a_table(label: str) -> NoAccelerationError:
    return NoAccelerationError(
        f"{label} is in no known format, and its first {HEAD_LINES} lines hold no table of accelerations"
    )
