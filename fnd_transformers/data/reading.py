"""Tables to rows with a text and, where there is one, a class."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import regex

from fnd_transformers.data import columns
from fnd_transformers.data.decoding import too_long
from fnd_transformers.data.labels import FAKE, REAL, label_key, to_classes
from fnd_transformers.data.options import MAX_TEXT_CHARACTERS, ReadOptions
from fnd_transformers.data.sources import HAD_BOM, SPLIT_WORDS, Part
from fnd_transformers.data.table import Row, Table, as_text
from fnd_transformers.errors import UserError, listing

# Columns that the toolkit adds to a frame. Every other column is the user's.
TEXT, LABEL, SPLIT, PLACE, CLEAN, GROUP = "text", "label", "_split", "_place", "_clean", "_group"
TIED, LANGUAGE, SOURCE = "_tied", "_language", "_source"
OWN_COLUMNS = (TEXT, LABEL, SPLIT, PLACE, CLEAN, GROUP, HAD_BOM, TIED, LANGUAGE, SOURCE)

Labels = Literal["required", "optional", "ignored"]

_LOST_WORD = regex.compile(r"\?{2,}")
_ACCENTED = regex.compile(r"[\xa1-\xff]")
_LETTER = regex.compile(r"\p{L}")


@dataclass
class Rows:
    """Every row that was read, as text cells, with where it came from."""

    frame: pd.DataFrame
    name: str
    taken: list[str] = field(default_factory=list)
    """What the reader decided, for the user to check."""
    credit: str = ""
    terms: str = ""
    caveat: str = ""
    group_by: str | None = None

    def digest(self) -> str:
        texts = sorted(" ".join(text.split()) for text in self.frame[TEXT])
        return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16] if any(texts) else "no text"


def user_columns(frame: pd.DataFrame) -> list[str]:
    return [column for column in frame.columns if column not in OWN_COLUMNS]


def topics_of(frame: pd.DataFrame) -> np.ndarray:
    """Each row's topic, or "" for all if the data has no column of a few topics."""
    for column in columns.named(list(frame.columns), {"topic"}):
        if frame[column].nunique() <= 30:
            return frame[column].str.strip().to_numpy(dtype=object)
    return np.full(len(frame), "", dtype=object)


def text_columns(table: Table, options: ReadOptions) -> list[str]:
    trained = options.trained.text_column if options.trained.text_column in table.columns else None
    body = columns.text_column(table.columns, options.text_column or trained, table.name)
    return (
        list(dict.fromkeys([columns.title_column(table.columns, table.name), body])) if options.with_title else [body]
    )


def rows_with_text(table: Table, sources: Sequence[str]) -> Iterator[tuple[int, Row, str]]:
    """Stream each row with its number and its text, joined from the `sources` columns."""
    for number, row in table.rows():
        cells = [row.get(column) for column in sources]
        if any(isinstance(cell, list | dict) for cell in cells):
            raise UserError(f"Row {number} of {table.name} has a list or an object where its text should be.")
        text = "\n".join(filter(None, map(as_text, cells)))
        if len(text) > MAX_TEXT_CHARACTERS:
            raise too_long(f"Row {number} of {table.name}")
        yield number, row, text


def has_lost_letters(text: str) -> bool:
    """Saving in an encoding without Amharic or Urdu turns each of their letters into a question mark."""
    lost = _LOST_WORD.findall(text) if "??" in text else []
    return len(lost) >= 2 and sum(map(len, lost)) > len(_LETTER.findall(text))


def check_letters(texts: Sequence[str], where: str) -> None:
    """Refuse a file whose letters were destroyed by the way it was saved."""
    if sum(map(has_lost_letters, texts)) > len(texts) / 4:
        raise UserError(
            f"The texts of {where} are question marks (????): it was saved in an encoding without their letters, "
            "which cannot be undone. Save the original again as xlsx or as 'CSV UTF-8'."
        )
    opening = "".join(text[:200] for text in texts[:200])
    if len(_ACCENTED.findall(opening)) > max(20, len(opening) / 3):
        raise UserError(
            f"The texts of {where} are garbled ({opening[:20]!r}). Save the original again as xlsx or as 'CSV UTF-8', "
            "or name its encoding with --encoding (cp1256 for Urdu on Windows)."
        )


def read_rows(
    parts: Sequence[Part],
    name: str,
    options: ReadOptions,
    *,
    needs_text: bool = True,
    labels: Labels = "required",
    classes: Sequence[str] = (),
) -> Rows:
    frames, taken, label_names = [], [], []
    for part in parts:
        table = part.table
        has_text = needs_text or options.text_column or columns.named(table.columns, columns.TEXT_NAMES)
        sources = text_columns(table, options) if has_text else []
        label = None if labels == "ignored" else _label_column(part, options)
        if label is None and not part.label and labels == "required":
            raise UserError(
                f"Cannot tell which column of {table.name} holds the label: it has {listing(table.columns)}. "
                "Name it with --label-column."
            )
        frames.append(_frame(part, sources, label))
        taken += [f"{part.split} rows from {table.name!r}"] if part.split else []
        label_names.append(label or "folder names")
        taken += [f"text from {listing(sources)}"] if sources else []
        taken += [f"labels from {label!r}"] if label else ["labels from file and folder names"] if part.label else []
    frame = pd.concat(frames, ignore_index=True).fillna("")
    if frame.empty:
        raise UserError(f"{name} has a header but no rows.")
    if labels == "ignored":
        return Rows(frame, name, list(dict.fromkeys(taken)))
    typed = frame[LABEL].tolist()
    frame[LABEL] = to_classes(typed, options, label_names[0], classes)
    meanings = sorted({(label_key(raw), label) for raw, label in zip(typed, frame[LABEL], strict=True) if label})
    taken += [f"{raw!r} = {label}" for raw, label in meanings if raw != label]
    return Rows(frame, name, list(dict.fromkeys(taken)))


def _label_column(part: Part, options: ReadOptions) -> str | None:
    table = part.table
    asked = options.label_column or next((name for name in table.columns if name == options.trained.label_column), None)
    found = columns.label_column(table.columns, asked, table.name)
    # Where the file's name gives the class, a column such as "rating" is about something else.
    if found and not asked and part.label in {FAKE, REAL} and columns.name_key(found) not in {"label", "class"}:
        raise UserError(
            f"{table.name} is named as {part.label}, but also has a column {found!r}. "
            "Pass --label-column if that holds the labels, or rename the column."
        )
    return found


def _frame(part: Part, sources: list[str], label: str | None) -> pd.DataFrame:
    table = part.table
    others = [column for column in table.columns if column not in (*sources, label, HAD_BOM)]
    records = [
        [text, as_text(row.get(label)) if label else part.label, part.split, f"{table.name}:{number}"]
        + [as_text(row.get(column)) for column in (HAD_BOM, *others)]
        for number, row, text in rows_with_text(table, sources)
    ]
    names = [f"{column} (unused)" if column in OWN_COLUMNS else column for column in others]
    frame = pd.DataFrame(records, columns=[TEXT, LABEL, SPLIT, PLACE, HAD_BOM, *names], dtype=object)
    check_letters(frame[TEXT].tolist(), table.name)
    for column in columns.named(names, {"split"}):
        splits = frame[column].map(lambda value: SPLIT_WORDS.get(label_key(value)))
        if splits.notna().any():
            if splits.isna().any():
                odd = frame[splits.isna()].iloc[0]
                raise UserError(
                    f"{odd[PLACE]} has {odd[column][:40]!r} in column {column!r}. Write train, validation or test."
                )
            frame[SPLIT] = splits
            del frame[column]
    return frame
