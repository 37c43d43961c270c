"""Delimited text, read a block at a time so that memory follows the samples and not the text."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

import numpy as np

from ...errors import PierwatchError
from ..channel import Channel, NoAccelerationError, Samples
from ..limits import MAX_LINE_CHARACTERS, MAX_SAMPLES, MAX_TABLE_VALUES, check_limit
from ..options import ReadOptions
from ..record import CHANNEL_NAMES
from ..sources import InputFile
from .cells import (
    DAY_S,
    NUMERIC,
    SWAP_MARKS,
    clock_reader,
    ends_mid_number,
    is_comment,
    is_value,
    split_cells,
    to_number,
)
from .columns import Column, to_channels
from .headings import Heading
from .layout import Layout, find_layout

BLOCK_CHARACTERS = 1 << 18
SPOILT = "# cannot_assess: "  # starts a waveform whose faults the node saw, but its samples may not show


def read(file: InputFile, options: ReadOptions) -> list[Channel]:
    """The columns of a CSV, TSV or space-separated file."""
    if file.size > 2 * MAX_SAMPLES:  # counting lines takes a thirtieth of the time of parsing them
        with file.open() as stream:
            lines = sum(block.count(b"\n") for block in iter(partial(stream.read, 1 << 20), b""))
        check_limit(file.label, lines - 1, MAX_SAMPLES, "rows of samples")
    with file.open_text() as stream:
        blocks = _blocks(file.label, stream)
        first = next(blocks, [])
        if first and first[0].startswith(SPOILT):
            raise PierwatchError(
                f"{file.label}: the node logged this event as cannot_assess ({first[0].removeprefix(SPOILT)[:100]}); "
                "inspect the column, or delete the file's first line to read it all the same"
            )
        layout = _layout(file.label, first)
        table = _Table(file.label, layout, options)
        for lines in chain([first[layout.first_row :]], blocks):
            table.add(lines)
    bare = not any(heading.text for heading in layout.headings)
    return to_channels(file.label, table.columns(), options.dt_s, bare_text=bare)


def column_count(file: InputFile) -> int | None:
    """None for text that is something else, such as notes or a list of files; 0 for a damaged table."""
    try:
        with file.open_text() as stream:
            return len(_layout(file.label, next(_blocks(file.label, stream), [])).example)
    except PierwatchError as error:
        # NULs mean UTF-16, or a logger that lost power. Passed over, its column would go unjudged.
        return None if isinstance(error, NoAccelerationError) and b"\0" not in file.head else 0


def _layout(label: str, lines: list[str]) -> Layout:
    if any("\0" in line for line in lines[:2]):
        raise NoAccelerationError(f"{label} is in no known format; if it is a table, save it as UTF-8 CSV")
    return find_layout(label, lines)


def _blocks(label: str, stream: IO[str]) -> Iterator[list[str]]:
    """Lines, of which the last is empty unless the file lacks its last line end."""
    while block := stream.read(BLOCK_CHARACTERS):
        lines = (block + stream.readline(MAX_LINE_CHARACTERS + 1)).split("\n")
        check_limit(label, max(map(len, lines)), MAX_LINE_CHARACTERS, "characters in a line")
        yield lines


class _Table:
    """Gathers the columns that may be wanted. A column is dropped at its first bad cell."""

    def __init__(self, label: str, layout: Layout, options: ReadOptions) -> None:
        self._label, self._layout = label, layout
        self._next_line = layout.first_row + 1
        self._rows = 0
        self._headings = list(layout.headings)
        self._clocks: dict[int, Callable[[str], float]] = {}
        wanted = [at for at, cell in enumerate(layout.example) if is_value(cell) or layout.headings[at].role]
        stamped = [at for at in wanted if ":" in layout.example[at]]
        times = [at for at in wanted if layout.headings[at].is_time and NUMERIC.fullmatch(layout.example[at])]
        time = (times + stamped)[:1]
        if time and not times:
            self._clocks[time[0]] = clock_reader(layout.example[time[0]])
            self._headings[time[0]] = Heading(layout.headings[time[0]].text, "time", "s")
        if not time and (unread := [at for at, heading in enumerate(layout.headings) if heading.is_time]):
            time = unread[:1]  # so that its first cell is reported
        sensors = [at for at in wanted if at not in times + stamped + time]
        placed = [at for at in sensors if layout.headings[at].role]
        if time and not options.channels and {layout.headings[at].role for at in placed} == set(CHANNEL_NAMES):
            sensors = placed
        self._parts: dict[int, list[Samples]] = {at: [] for at in sorted(time + sensors)}
        self._faults: dict[int, str] = {}

    def add(self, lines: list[str]) -> None:
        """Parse the next block."""
        if any(map(str.strip, lines)):
            live = [at for at in self._parts if at not in self._faults]
            parsed = self._parse_clean(lines, live) or self._parse_by_cell(lines, live)
            for at, values in parsed.items():
                self._parts[at].append(values)
        self._next_line += len(lines) - 1
        self._rows += len(lines) - 1
        check_limit(self._label, self._rows, MAX_SAMPLES, "rows of samples")
        check_limit(self._label, self._rows * len(self._parts), MAX_TABLE_VALUES, "values")
        if lines[-1].strip():
            self._check_last_number(lines)

    def _parse_clean(self, lines: list[str], live: list[int]) -> dict[int, Samples] | None:
        """NumPy's parser, which is ten times faster but takes only regular rows of finite numbers."""
        layout = self._layout
        if layout.decimal_comma and layout.delimiter == ",":
            return None
        if layout.decimal_comma:
            lines = "\n".join(lines).translate(SWAP_MARKS).split("\n")
        fields = [(str(at), "f8" if at in live else "U1") for at in range(len(layout.example))]
        clocks: dict[int | str, Any] = {at: reader for at, reader in self._clocks.items() if at in live}
        try:
            rows = np.loadtxt(
                lines,
                fields,
                comments=None,
                delimiter=layout.delimiter,
                converters=clocks,
                quotechar='"',
                ndmin=1,
            )
        except ValueError:
            return None
        parsed = {at: rows[str(at)].copy() for at in live}
        return parsed if all(np.isfinite(values).all() for values in parsed.values()) else None

    def _parse_by_cell(self, lines: list[str], live: list[int]) -> dict[int, Samples]:
        layout = self._layout
        width = len(layout.example)
        needed = max(self._parts) + 1
        number = partial(to_number, decimal_comma=layout.decimal_comma)
        parsed: dict[int, list[float]] = {at: [] for at in live}
        for line_number, line in enumerate(lines, self._next_line):
            cells = split_cells(line, layout.delimiter)
            if not any(cells) or is_comment(cells):
                continue
            if len(cells) < (needed if layout.delimiter else width) or any(cells[width:]):
                raise PierwatchError(
                    f"{self._label}: line {line_number} ({line[:40]!r}) has {len(cells)} cells, and other "
                    f"rows have {width}; the file is cut off, or the line does not belong"
                )
            for at, values in parsed.items():
                try:
                    value = self._clocks.get(at, number)(cells[at])
                except ValueError:
                    value = math.nan
                if not math.isfinite(value) and at not in self._faults:
                    self._faults[at] = self._bad_cell(line_number, at, cells[at])
                values.append(value)
        return {at: np.array(values) for at, values in parsed.items()}

    def _bad_cell(self, line_number: int, at: int, cell: str) -> str:
        heading = self._headings[at].text
        found = f"{cell[:40]!r} is not a {'time' if at in self._clocks else 'number'}" if cell else "no value"
        if NUMERIC.fullmatch(cell) and ("." if self._layout.decimal_comma else ",") in cell:
            found = f"{cell[:40]!r} has another decimal mark than the rest"
        column = repr(heading) if heading else at + 1
        return f"{self._label}: line {line_number}, column {column}: {found}; correct or fill in the cell"

    def _check_last_number(self, lines: list[str]) -> None:
        """A file may lack its last line end, but 1.5e-05 cut to 1.5 would be a spike."""
        last_cells = [split_cells(line, self._layout.delimiter)[-1] for line in lines[-20:] if line.strip()]
        if NUMERIC.fullmatch(last_cells[-1]) and ends_mid_number(last_cells):
            raise PierwatchError(f"{self._label}: line {self._next_line} ends inside a number; the file is cut off")

    def columns(self) -> list[Column]:
        """Hand over what was gathered."""
        columns = []
        for at in list(self._parts):
            values = np.concatenate(self._parts.pop(at))
            if at in self._clocks and values[0] < DAY_S:
                values = np.unwrap(values, period=DAY_S)  # past midnight
            columns.append(Column(at + 1, self._headings[at], values, self._faults.get(at)))
        return columns
