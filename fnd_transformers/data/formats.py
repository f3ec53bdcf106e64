"""One file, DataFrame or `Dataset` to a table."""

import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from fnd_transformers.data.columns import name_key
from fnd_transformers.data.decoding import encoding_of, read_lines
from fnd_transformers.data.delimited import read_delimited
from fnd_transformers.data.options import MAX_UNPACKED_BYTES, ReadOptions
from fnd_transformers.data.table import (
    HEADER_SEARCH_ROWS,
    Row,
    Table,
    find_header,
    table_from_grid,
    table_from_records,
)
from fnd_transformers.errors import UserError, first_line, listing
from fnd_transformers.runtime import say


def open_archive(path: Path) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise UserError(f"{path.name} is damaged, password-protected or not a real {path.suffix} file.") from None
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise UserError(f"{path.name} unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GiB. Pass it as CSV.")
    return archive


def _read_workbook(path: Path, options: ReadOptions) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    if path.suffix.lower() != ".xls":
        open_archive(path).close()
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
    except CalamineError as error:
        raise UserError(f"Cannot read {path.name} as a workbook ({first_line(error)}). Save it again.") from None
    if options.sheet:
        chosen = [name for name in sheets if name_key(name) == name_key(options.sheet)]
    else:
        known = {name: find_header(grid[:HEADER_SEARCH_ROWS], options)[1] for name, grid in sheets.items() if grid}
        chosen = [name for name, recognised in known.items() if recognised] or list(known) or list(sheets)[:1]
    if len(chosen) != 1:
        raise UserError(f"{path.name} has the sheets {listing(chosen or sheets)}. Choose one with --sheet.")
    if skipped := [name for name, grid in sheets.items() if grid and name != chosen[0]]:
        say(f"Reading the sheet {chosen[0]!r} of {path.name}, and not {listing(skipped)}.")
    grid = [[_whole(cell) for cell in cells] for cells in sheets[chosen[0]]]
    return table_from_grid(path.name, lambda: enumerate(grid, start=1), options)


def _whole(cell: Any) -> Any:
    """A workbook stores 7 as 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _parse_json(text: str, where: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{where} is not valid JSON: {first_line(error)}.") from None


def _read_json(path: Path, options: ReadOptions) -> Table:
    """JSON and JSON Lines, told apart by content because people use both endings for both."""
    encoding = options.encoding or encoding_of(path)

    def lines() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(read_lines(path, encoding), start=1):
            if line.strip():
                yield number, _parse_json(line, f"Line {number} of {path.name}")

    longest = MAX_UNPACKED_BYTES if path.suffix.lower() == ".json" else None
    source = read_lines(path, encoding, longest) if longest else read_lines(path, encoding)
    opening = (line.strip() for line in source if line.strip())
    first, second = next(opening, ""), next(opening, "")
    if not first or (first.startswith("{") and first.endswith("}") and second):
        return table_from_records(path.name, lines)
    document = _parse_json("".join(read_lines(path, encoding, MAX_UNPACKED_BYTES)), path.name)
    return table_from_records(path.name, lambda: enumerate(_records(document), start=1))


def _records(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    tables = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) == 1 and "text" not in document:
        return tables[0]
    # One entry per column, as pandas writes by default.
    if document and {type(value) for value in document.values()} in ({dict}, {list}) and not tables:
        columns = {name: pd.Series(values, dtype=object) for name, values in document.items()}
        return pd.DataFrame(columns).to_dict("records")
    return [document]


def _read_parquet(path: Path, options: ReadOptions) -> Table:
    from pyarrow import ArrowException, parquet

    try:
        columns = parquet.read_schema(path).names
    except ArrowException as error:
        raise UserError(f"Cannot read {path.name} as Parquet: {first_line(error)}") from None

    def rows() -> Iterator[tuple[int, Row]]:
        with parquet.ParquetFile(path) as file:
            yield from enumerate((row for batch in file.iter_batches(1024) for row in batch.to_pylist()), start=1)

    return Table(path.name, columns, rows)


READERS: dict[str, Callable[[Path, ReadOptions], Table]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _read_workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _read_json),
    ".parquet": _read_parquet,
}


def read_table(path: Path, options: ReadOptions) -> Table:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise UserError(f"Cannot read {path.name}. Pass a folder, a .zip or one of: {', '.join(READERS)}.")
    return reader(path, options)


def table_from_frame(frame: pd.DataFrame, name: str = "the DataFrame") -> Table:
    cells = frame.astype(object).where(frame.notna(), None).rename(columns=str)
    if not cells.columns.is_unique:
        raise UserError("The DataFrame has two columns of the same name. Rename one.")
    return Table(name, list(cells.columns), lambda: enumerate(cells.to_dict("records"), start=1))


def table_from_dataset(dataset: Any, name: str) -> Table:
    """A `ClassLabel` column gives its names, which are not ambiguous as its numbers are."""
    names = {column: feature.names for column, feature in dataset.features.items() if hasattr(feature, "names")}

    def rows() -> Iterator[tuple[int, Row]]:
        for number, row in enumerate(dataset.with_format(None), start=1):
            spelt = {column: dict(enumerate(classes)).get(row[column]) for column, classes in names.items()}
            yield number, {**row, **spelt}

    return Table(name, list(dataset.column_names), rows)
