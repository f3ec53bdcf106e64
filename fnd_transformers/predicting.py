"""`fnd predict`: a stream of rows in, and one row out for each."""

import sys
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from fnd_transformers.data.columns import name_key
from fnd_transformers.data.corpora import is_named
from fnd_transformers.data.formats import table_from_frame
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.data.reading import LABEL, TEXT, check_letters, rows_with_text, user_columns
from fnd_transformers.data.sources import Part, open_source
from fnd_transformers.data.table import Row
from fnd_transformers.data.writing import print_json_lines, write_rows
from fnd_transformers.detector import CHUNK_ROWS, Detector
from fnd_transformers.errors import listing
from fnd_transformers.evaluating import held_out_rows
from fnd_transformers.runtime import is_main_process, map_across_processes, progress, say

_CHUNK_CHARACTERS = 2_000_000
_FIELDS = ("label", "probabilities", "verdict", "reason", "share_read")


def predict_source(
    detector: Detector, source: Any, options: ReadOptions, engagements: Any, output: Path | None
) -> None:
    if is_named(source):
        frame = held_out_rows(detector, source, options)
        parts = [Part(table_from_frame(frame[[TEXT, LABEL, *user_columns(frame)]], source))]
        sources = [[TEXT]]
    else:
        parts = open_source(source, options)
        sources = [detector.text_columns(part.table, options) for part in parts]
        say(f"Text from {listing(dict.fromkeys(column for own in sources for column in own)) or 'no column'}.")
    columns = list(dict.fromkeys(column for part in parts for column in part.table.columns))
    # The input's own `label` must not be overwritten by the predicted one.
    taken = {name_key(name) for name in (*_FIELDS, "source file", *_probability_columns(detector))}
    names = {column: _free_name(column, taken, columns) for column in columns}

    def predict(chunk: tuple[list[Row], list[str]]) -> list[Row]:
        return detector.predict(chunk[1], chunk[0], engagements)

    def rows() -> Iterator[Row]:
        with progress("Predicting", unit=" texts", delay=2) as bar:
            for part, own in zip(parts, sources, strict=True):
                origin = {"source_file": part.table.name} if len(parts) > 1 else {}
                for (cells, texts), predictions in map_across_processes(predict, _chunks(part, own)):
                    for row, prediction in zip(cells, predictions, strict=True):
                        yield {
                            **origin,
                            **{names[key]: value for key, value in row.items() if key in names},
                            **prediction,
                        }
                    bar.update(len(texts))

    write_predictions(detector, ["source_file"] * (len(parts) > 1) + list(names.values()), rows(), output)


def write_predictions(detector: Detector, columns: Sequence[str], rows: Iterator[Row], output: Path | None) -> None:
    if not is_main_process():
        # The other processes still do their share of the work.
        deque(rows, maxlen=0)
        return
    if output is None:
        return print_json_lines(rows, sys.stdout)
    spread = _probability_columns(detector)
    if output.suffix.lower() != ".jsonl":
        rows = ({**row, **dict(zip(spread, row["probabilities"].values(), strict=True))} for row in rows)
    write_rows(output, [*columns, "label", *spread, "verdict", "reason", "share_read"], rows)
    say(f"Wrote {output}")


def _probability_columns(detector: Detector) -> list[str]:
    return [f"probability_{label}" for label in detector.labels]


def _free_name(column: str, taken: set[str], columns: list[str]) -> str:
    name = column
    while name_key(name) in taken or (name != column and name in columns):
        name = f"input_{name}"
    return name


def _chunks(part: Part, sources: list[str]) -> Iterator[tuple[list[Row], list[str]]]:
    stream, first = rows_with_text(part.table, sources), True
    while True:
        rows, texts, characters = [], [], 0
        for _, row, text in islice(stream, CHUNK_ROWS):
            rows.append(row)
            texts.append(text)
            if (characters := characters + len(text)) > _CHUNK_CHARACTERS:
                break
        if not rows:
            return
        if first and len(texts) > 1:
            check_letters(texts, part.table.name)
        first = False
        yield rows, texts
