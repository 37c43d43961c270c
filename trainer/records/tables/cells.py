"""Single cells: numbers with either decimal mark, and clock times."""

import csv
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

NUMERIC = re.compile(r"[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
TIME_OF_DAY = re.compile(r"(?<![\d:])(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?) ?([AaPp](?=\.?[Mm]))?")
DAY_S = 86400
SWAP_MARKS = str.maketrans(",.", ".,")
_EPOCH = datetime(1970, 1, 1)


def split_cells(line: str, delimiter: str | None) -> list[str]:
    """The cells of one line, without quotes and padding. No delimiter means runs of spaces."""
    if delimiter is None:
        return line.split()
    cells = line.split(delimiter)
    if '"' in line:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def is_value(cell: str) -> bool:
    """Whether it is a number or a clock time."""
    return bool(NUMERIC.fullmatch(cell) or (cell[:1].isalnum() and TIME_OF_DAY.search(cell)))


def is_comment(cells: Sequence[str]) -> bool:
    """Whether the row starts with # or %, and not with an error value such as Excel's #N/A."""
    return bool(re.match(r"%|#(?!N/A|[A-Z/0]+[!?]|#+$)", cells[0]))


def to_number(cell: str, decimal_comma: bool) -> float:
    """Raises ValueError for a cell with the other mark, which may set off thousands."""
    return float((cell.translate(SWAP_MARKS) if decimal_comma else cell).replace("\N{MINUS SIGN}", "-"))


def clock_reader(example: str) -> Callable[[str], float]:
    """A function that gives the seconds of clock times spelled like `example`."""
    try:
        _iso_s(example)
    except ValueError:
        return _time_of_day_s
    return _iso_s


def _iso_s(cell: str) -> float:
    moment = datetime.fromisoformat(cell.strip())
    return moment.astimezone(UTC).timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()


def _time_of_day_s(cell: str) -> float:
    """The date does not bear on the step, so whether 01/02 is in January can stay open."""
    match = TIME_OF_DAY.search(cell)
    if not match:
        raise ValueError(cell)
    hour = int(match[1]) % 12 + 12 * (match[4] in "Pp") if match[4] else int(match[1])
    return hour * 3600 + int(match[2]) * 60 + float(match[3].replace(",", "."))


def ends_mid_number(last_numbers: Sequence[str]) -> bool:
    """Whether the last number breaks off, judging by those before it, where they have a fixed format."""
    *earlier, last = [len(re.sub(r"^[^.,]*", "", number)) for number in last_numbers]
    return len(earlier) >= 10 and len(set(earlier)) == 1 and last < earlier[0]
