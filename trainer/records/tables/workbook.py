"""Excel workbooks. Each sheet becomes tab-separated text, and is then read like any other table."""

import csv
import io
from functools import partial

from ...errors import PierwatchError
from ..sources import InputFile, read_package

SUFFIXES = (".xlsx", ".xlsm")


def is_workbook(file: InputFile) -> bool:
    return file.path.suffix.lower() in SUFFIXES


def sheets(file: InputFile) -> list[InputFile]:
    """The sheets that hold anything, with the stored values of their formulas."""
    from python_calamine import CalamineError, CalamineWorkbook

    texts = {}
    try:
        book = CalamineWorkbook.from_filelike(read_package(file))
        for name in book.sheet_names:
            text = io.StringIO()
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_whole_numbers, rows))
            if rows:
                texts[name] = text.getvalue().encode()
    except CalamineError as error:
        raise PierwatchError(f"{file.label} is not a readable workbook ({error}); save it again") from error
    if not texts:
        raise PierwatchError(f"{file.label} is empty")
    alone = len(texts) == 1
    return [
        InputFile(
            file.label if alone else f"{file.label}/{name}",
            len(text),
            partial(io.BytesIO, text),
            named=file.named and alone,
        )
        for name, text in texts.items()
    ]


def _whole_numbers(row: list) -> list:
    """Excel has only floats, but a channel or a year is 7, not 7.0."""
    return [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row]
