"""A spreadsheet workbook's sheets as CSV text, so that one reader serves both."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from zoo.errors import ZooError


def sheet_names(content: IO[bytes], name: str) -> list[str]:
    with _open(content, name) as book:
        if sheets := [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]:
            return sheets
    raise ZooError(f"{name} is a workbook with no sheet of cells.")


def sheet_as_csv(content: IO[bytes], sheet: str, name: str) -> io.StringIO:
    with _open(content, name) as book:
        rows = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python()
    text = io.StringIO(newline=None)
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    text.seek(0)
    return text


@contextmanager
def _open(content: IO[bytes], name: str) -> Iterator[CalamineWorkbook]:
    content.seek(0)
    try:
        yield CalamineWorkbook.from_filelike(content)
    except CalamineError as error:
        raise ZooError(f"{name} does not open as a workbook ({error}). Save the table as CSV or parquet.") from None


def _as_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer():
        return str(int(cell))
    return f"{cell}0" if str(cell)[-4:-3] == "." else str(cell)  # 1.234 as 1.2340, whose point marks no thousands
