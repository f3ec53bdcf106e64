"""Whatever `--data` names, as tables: a file, a folder, a zip, a Hub dataset or an object in memory."""

import codecs
import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import regex

from fnd_transformers.config import shipped
from fnd_transformers.data.decoding import encoding_of, read_lines, too_long
from fnd_transformers.data.formats import READERS, open_archive, read_table, table_from_dataset, table_from_frame
from fnd_transformers.data.labels import CLASS_WORDS
from fnd_transformers.data.options import MAX_TEXT_CHARACTERS, ReadOptions
from fnd_transformers.data.table import Row, Table
from fnd_transformers.errors import UserError, first_line, suggestion

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
HAD_BOM = "_had_bom"
"""A hidden cell of a row read from its own file. How a file was saved can give its label away."""
_NOT_DATA = re.compile(r"^(\.|~\$|__MACOSX$|(readme|licen[cs]e|dataset_infos?)(\.|$))", re.IGNORECASE)


@dataclass(frozen=True)
class Part:
    """A table, with the label and split that its place in a folder implies."""

    table: Table
    label: str = ""
    split: str = ""


def open_source(source: Any, options: ReadOptions) -> list[Part]:
    if isinstance(source, pd.DataFrame):
        return [Part(table_from_frame(source))]
    if isinstance(source, Mapping):
        unknown = [name for name in source if not _implied([str(name)], SPLIT_WORDS)]
        if unknown:
            raise UserError(f"The split {unknown[0]!r} is not train, validation or test. Rename or remove it.")
        return [
            Part(part.table, part.label, _implied([str(name)], SPLIT_WORDS))
            for name, split in source.items()
            for part in open_source(split, options)
        ]
    if hasattr(source, "features"):
        return [Part(table_from_dataset(source, "the Dataset"))]
    if not isinstance(source, str | Path):
        raise UserError(f"Data must be a path, a corpus name, a DataFrame or a Dataset, not a {type(source).__name__}.")
    path = Path(source).expanduser()
    if path.is_dir():
        return _open_folder(path, options)
    if path.is_file():
        return _open_zip(path, options) if path.suffix.lower() == ".zip" else [Part(read_table(path, options))]
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", str(source)) and path.suffix.lower() not in {*READERS, ".zip"}:
        return open_source(_hub_dataset(str(source)), options)
    raise UserError(
        f"No file, folder or corpus is called {str(source)!r}."
        + (suggestion(str(source), [*shipped("corpora"), "sample"]) or " `fnd list corpora` names the corpora.")
    )


def part_named_by_file(table: Table) -> Part:
    return Part(table, _implied([table.name], CLASS_WORDS), _implied([table.name], SPLIT_WORDS))


def _hub_dataset(name: str) -> Any:
    from datasets import load_dataset

    try:
        return load_dataset(name)
    except Exception as error:  # the Hub client, its HTTP library and the builders share no base class
        raise UserError(f"{name!r} is neither a local path nor a readable Hub dataset: {first_line(error)}") from None


def _open_zip(path: Path, options: ReadOptions) -> list[Part]:
    unpacked = tempfile.TemporaryDirectory(prefix="fnd-")
    try:
        with open_archive(path) as archive:
            archive.extractall(unpacked.name)
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise UserError(f"Cannot unpack {path.name}: {first_line(error)}. Unpack it yourself.") from None
    # Tables read lazily, so each keeps the folder alive.
    parts = _open_folder(Path(unpacked.name), options, path.name)
    return [replace(part, table=replace(part.table, storage=unpacked)) for part in parts]


def _open_folder(folder: Path, options: ReadOptions, name: str | None = None) -> list[Part]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.suffix.lower() in READERS
        and not any(_NOT_DATA.match(step) for step in path.relative_to(folder).parts)
    ]
    if not files:
        raise UserError(f"{name or folder} holds no data files ({', '.join(READERS)}).")
    # An enclosing folder, such as "Fake News Dataset", says nothing about any one file.
    root = next(parent for parent in files[0].parents if all(path.is_relative_to(parent) for path in files))
    parts = []
    articles = defaultdict(list)
    for path in files:
        folders = path.relative_to(root).parts[:-1]
        if path.suffix.lower() != ".txt":
            steps = [path.stem, *reversed(folders)] if len(files) > 1 else []
            label = _label([*reversed(folders), *steps], folders)
            parts.append(Part(read_table(path, options), label, _implied(steps, SPLIT_WORDS)))
        elif path.stem.casefold() in CLASS_WORDS:
            table = Table(path.name, ["text"], partial(_lines, path, options))
            parts.append(Part(table, CLASS_WORDS[path.stem.casefold()], _implied(folders[::-1], SPLIT_WORDS)))
        else:
            articles[folders, _label(folders[::-1] or [path.stem], folders)].append(path)
    for (folders, label), paths in articles.items():
        table = Table("/".join(folders) or name or folder.name, ["file", "text"], partial(_articles, paths, options))
        parts.append(Part(table, label, _implied(folders[::-1], SPLIT_WORDS)))
    return parts


def _label(steps: Sequence[str], folders: Sequence[str]) -> str:
    """A usual class name in the path, else the name of the innermost folder that is not a split."""
    others = [folder for folder in folders if not _implied([folder], SPLIT_WORDS)]
    return _implied(steps, CLASS_WORDS) or (others[-1] if others else "")


def _implied(steps: Sequence[str], meanings: Mapping[str, str]) -> str:
    for step in steps:
        words = [word.casefold() for word in regex.findall(r"\p{Lu}?\p{Ll}+|\p{L}+", step)]
        found = {meanings[word] for word in words if word in meanings}
        if len(found) == 1 and {"not", "non"}.isdisjoint(words):
            return found.pop()
    return ""


def _lines(path: Path, options: ReadOptions) -> Iterator[tuple[int, Row]]:
    lines = enumerate(read_lines(path, options.encoding or encoding_of(path)), start=1)
    return ((number, {"text": line.strip()}) for number, line in lines if line.strip())


def _articles(paths: list[Path], options: ReadOptions) -> Iterator[tuple[int, Row]]:
    for number, path in enumerate(paths, start=1):
        if path.stat().st_size > 4 * MAX_TEXT_CHARACTERS:
            raise too_long(path.name)
        text = "".join(read_lines(path, options.encoding or encoding_of(path)))
        yield number, {"file": path.name, "text": text, HAD_BOM: path.read_bytes().startswith(codecs.BOM_UTF8) or ""}
