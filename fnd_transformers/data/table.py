"""A table of any format, read row by row, and finding the header in a grid of cells."""

import datetime
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import pandas as pd

from fnd_transformers.data.columns import LABEL_NAMES, TEXT_NAMES, TITLE_NAMES, name_key
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.errors import UserError

Row = dict[str, Any]
NumberedCells = tuple[int, Sequence[Any]]
HEADER_SEARCH_ROWS = 50


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: Callable[[], Iterator[tuple[int, Row]]]
    """Streams each row with the number that an editor or spreadsheet shows for it."""
    storage: object = None


def as_text(value: Any) -> str:
    """A cell as its author would type it."""
    if isinstance(value, str):
        # JSON can hold half of an emoji, which no encoding can write.
        return value if value.isascii() else value.encode("utf-8", "replace").decode()
    if value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _filled(cells: Iterable[Any]) -> int:
    return sum(cell is not None and str(cell).strip() != "" for cell in cells)


def find_header(head: Sequence[Sequence[Any]], options: ReadOptions) -> tuple[int, int]:
    """The header's place among a grid's first rows, and how many of its names are recognised."""
    requested = {name_key(name) for name in (options.text_column, options.label_column) if name}
    known = TEXT_NAMES | TITLE_NAMES | LABEL_NAMES | requested
    widths = [_filled(cells) for cells in head]
    if not any(widths):
        return 0, 0
    usual_width = Counter(width for width in widths if width).most_common(1)[0][0]
    # A title above the header is narrower than the rows below it.
    first_wide = next(place for place, width in enumerate(widths) if width >= usual_width)
    ranks = [
        (len({name_key(str(cell)) for cell in cells} & known), widths[place], -place)
        for place, cells in enumerate(head[: first_wide + (1 if usual_width > 1 else 4)])
    ]
    recognised, _, place = max(ranks)
    return (-place, recognised) if recognised else (first_wide, 0)


def table_from_grid(name: str, grid: Callable[[], Iterator[NumberedCells]], options: ReadOptions) -> Table:
    """Drop what a spreadsheet has around its data: titles, empty rows and repeats of the header."""
    head = [cells for _, cells in islice(grid(), HEADER_SEARCH_ROWS)]
    if not any(map(_filled, head)):
        raise UserError(f"{name} is empty.")
    place, _ = find_header(head, options)
    header = [as_text(cell).strip() for cell in head[place]]
    header_keys = [name_key(cell) for cell in header]
    names = _distinct(header)
    # Spreadsheets pad rows with cells that have neither a name nor content.
    unused = {name for name, cell in zip(names, header, strict=True) if not cell}
    for _, cells in islice(grid(), place + 1, None) if unused else ():
        unused -= {name for name, cell in zip(names, cells, strict=False) if name in unused and _filled([cell])}

    def rows() -> Iterator[tuple[int, Row]]:
        for number, cells in islice(grid(), place + 1, None):
            if _filled(cells[len(names) :]):
                raise UserError(
                    f"Row {number} of {name} has {len(cells)} cells but the header has {len(names)}. "
                    "Put double quotes around a text that contains the separator, or name every column."
                )
            # In a file of one column, "" is how an empty text is written.
            if not _filled(cells) and not len(cells) == len(names) == 1:
                continue
            if all(len(str(cell)) < 200 and name_key(str(cell)) == key for cell, key in zip(cells, header_keys)):  # noqa: B905
                continue
            pairs = zip_longest(names, cells[: len(names)], fillvalue="")
            yield number, {name: cell for name, cell in pairs if name not in unused}

    return Table(name, [name for name in names if name not in unused], rows)


def _distinct(header: list[str]) -> list[str]:
    names: list[str] = []
    for place, cell in enumerate(header, start=1):
        name = cell or f"column {place}"
        names.append(f"{name} ({place})" if name in names else name)
    return names


def table_from_records(name: str, records: Callable[[], Iterator[tuple[int, Any]]]) -> Table:
    """A table of dictionaries, which need not all have the same keys."""
    columns: dict[str, str] = {}
    for number, record in records():
        if not isinstance(record, dict):
            raise UserError(f'Row {number} of {name} is not an object such as {{"text": "...", "label": "fake"}}.')
        for key in record:
            columns.setdefault(name_key(key), key)
    if not columns:
        raise UserError(f"{name} is empty.")

    def rows() -> Iterator[tuple[int, Row]]:
        spelling = {key: key for key in columns.values()}
        for number, record in records():
            row = {spelling.get(key) or columns[name_key(key)]: value for key, value in record.items()}
            if len(row) < len(record):
                raise UserError(f"Row {number} of {name} has keys that differ only in case or spaces. Rename one.")
            if row:
                yield number, row

    return Table(name, list(columns.values()), rows)
