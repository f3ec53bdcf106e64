"""CSV and TSV, with any usual separator."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from fnd_transformers.data.decoding import encoding_of, read_lines, too_long
from fnd_transformers.data.options import MAX_TEXT_CHARACTERS, ReadOptions
from fnd_transformers.data.table import HEADER_SEARCH_ROWS, NumberedCells, Table, find_header, table_from_grid
from fnd_transformers.errors import UserError

_SEPARATORS = ",;\t|"


def read_delimited(path: Path, options: ReadOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS))
    encoding = options.encoding or encoding_of(path)
    separator = max(_SEPARATORS, key=lambda separator: _fit(path, encoding, separator, options))
    spaced = any(f'{separator} "' in line for line in islice(read_lines(path, encoding), HEADER_SEARCH_ROWS))
    grid = partial(_grid, path, encoding, delimiter=separator, strict=True)
    if separator == "\t" and _quotes_are_text(path, encoding):
        grid = partial(grid, quoting=csv.QUOTE_NONE)
    elif spaced:
        grid = partial(grid, skipinitialspace=True)
    return table_from_grid(path.name, grid, options)


def _grid(path: Path, encoding: str, **dialect: Any) -> Iterator[NumberedCells]:
    reader = csv.reader(read_lines(path, encoding), **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(f"A cell from line {line} of {path.name}") from None
        raise UserError(
            f"Line {line} of {path.name} has a stray or unclosed double quote. "
            'Inside a quoted text, write each quote twice: "She said ""no""".'
        ) from None


def _fit(path: Path, encoding: str, separator: str, options: ReadOptions) -> tuple[int, bool, float, int]:
    """How well a separator explains the first rows: known names first, then rows as wide as the header."""
    head: list[Any] = []
    # A wrong separator may trip over quotes; the right one meets any real fault again when it reads.
    with suppress(UserError):
        for _, cells in islice(_grid(path, encoding, delimiter=separator, skipinitialspace=True), HEADER_SEARCH_ROWS):
            head.append(cells)
    if not head:
        return 0, False, 0, 0
    place, recognised = find_header(head, options)
    width, body = len(head[place]), [cells for cells in head[place:] if cells]
    even = sum(len(cells) == width for cells in body) / max(len(body), 1)
    return recognised, width > 1, even, width


def _quotes_are_text(path: Path, encoding: str) -> bool:
    """Programs often write TSV without quoting. Read as quoted, a text that opens with " swallows later rows."""
    try:
        cells = (cell for _, row in _grid(path, encoding, delimiter="\t", strict=True) for cell in row)
        if not any("\t" in cell and "\n" in cell for cell in cells):
            return False
    except UserError:
        pass
    return len({line.count("\t") for line in read_lines(path, encoding) if line.strip()}) == 1
