"""Rows to CSV, JSON Lines or xlsx, one at a time. A text is never written as a formula."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

from fnd_transformers.data.table import Row, as_text
from fnd_transformers.errors import UserError
from fnd_transformers.files import check_suffix, replacing

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"-\d+(\.\d+)?")
_XLSX_CELL, _XLSX_ROWS = 32_767, 1_048_575


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Nested values stay nested in JSON Lines. In a spreadsheet they are JSON text."""
    writer = WRITERS[check_suffix(path, WRITERS)]
    with replacing(path) as scratch:
        writer(scratch, columns, rows)


def print_json_lines(rows: Iterable[Row], file: TextIO) -> None:
    for row in rows:
        print(_to_json(row), file=file)


def _to_json(value: Any) -> str:
    try:
        return as_text(json.dumps(value, ensure_ascii=False, default=as_text, allow_nan=False))
    except ValueError:
        # Parquet and Python's own JSON may hold NaN, which is not JSON.
        return _to_json(json.loads(json.dumps(value, default=as_text), parse_constant=lambda _: None))


def _cell(value: Any) -> str | float | bool:
    if isinstance(value, list | dict):
        return _to_json(value)
    # A spreadsheet keeps fifteen digits, and a post's id has more.
    return value if isinstance(value, int | float) and math.isfinite(value) and abs(value) < 1e15 else as_text(value)


def _write_json_lines(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print_json_lines(rows, file)


def _write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    def defused(value: Any) -> Any:
        is_formula = isinstance(value, str) and _FORMULA.match(value) and not _PLAIN_NUMBER.fullmatch(value)
        return f"'{value}" if is_formula else value

    # Without the byte-order mark Excel reads UTF-8 as Windows-1252. Quoting every text keeps one that
    # contains a semicolon in one cell where that is the local separator.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(defused, columns))
        writer.writerows([defused(_cell(row.get(column))) for column in columns] for row in rows)


def _write_xlsx(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for place, column in enumerate(columns):
            sheet.write_string(0, place, column)
        for number, row in enumerate(rows, start=1):
            for place, cell in enumerate(_cell(row.get(column)) for column in columns):
                if number > _XLSX_ROWS or (isinstance(cell, str) and len(cell) > _XLSX_CELL):
                    raise UserError(
                        f"Row {number:,} does not fit in xlsx, which holds {_XLSX_ROWS:,} rows and {_XLSX_CELL:,} "
                        "characters in a cell. Write .jsonl or .csv."
                    )
                if not isinstance(cell, str):
                    sheet.write(number, place, cell)
                elif cell.startswith("<r>") and cell.endswith("</r>"):
                    # The library would take this for its own rich-text markup.
                    sheet.write_rich_string(number, place, cell[:1], cell[1:2], cell[2:])
                elif cell:
                    sheet.write_string(number, place, cell)


WRITERS: dict[str, Callable[[Path, Sequence[str], Iterable[Row]], None]] = {
    ".csv": _write_csv,
    ".jsonl": _write_json_lines,
    ".xlsx": _write_xlsx,
}
