"""Whatever `--data` names, as tables: a file, a folder, a zip, a Hub dataset or an object in memory."""

import codecs
import re
import tempfile
import zipfile
import zlib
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
from fnd_transformers.errors import UserError, first_line, listing, suggestion
from fnd_transformers.runtime import say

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
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"Cannot unpack {path.name}: {first_line(error)}. Unpack it yourself.") from None
    # Tables read lazily, so each keeps the folder alive.
    parts = _open_folder(Path(unpacked.name), options, path.name)
    return [replace(part, table=replace(part.table, storage=unpacked)) for part in parts]


def _open_folder(folder: Path, options: ReadOptions, name: str | None = None) -> list[Part]:
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(_NOT_DATA.match(step) for step in path.relative_to(folder).parts)
    ]
    files = [path for path in visible if path.suffix.lower() in READERS]
    if not files:
        raise UserError(f"{name or folder} holds no data files ({', '.join(READERS)}).")
    if skipped := [path.name for path in visible if path.suffix.lower() not in READERS]:
        say(f"Skipped {len(skipped):,} files that are not tables or .txt: {listing(skipped, 3)}.")
    # An enclosing folder, such as "Fake News Dataset", or a word in every file's name, says nothing about any one file.
    root = next(parent for parent in files[0].parents if all(path.is_relative_to(parent) for path in files))
    shared = set.intersection(*(set(_words(path.stem)) for path in files))
    parts, articles = [], defaultdict(list)
    for path in files:
        folders = path.relative_to(root).parts[-2::-1]
        stem = " ".join(word for word in _words(path.stem) if word not in shared)
        if path.suffix.lower() != ".txt":
            parts.append(
                Part(read_table(path, options), _label(folders, stem), _implied([*folders, stem], SPLIT_WORDS))
            )
        else:
            # An article's own name may be its headline, so it counts only where there is no class folder.
            articles[folders, _label(folders, "") or _label((), stem)].append(path)
    for (folders, label), paths in articles.items():
        if len(paths) == 1 and label and not _label(folders, ""):
            table = Table(paths[0].name, ["text"], partial(_lines, paths[0], options))
        else:
            table = Table(
                "/".join(folders[::-1]) or name or folder.name, ["file", "text"], partial(_articles, paths, options)
            )
        parts.append(Part(table, label, _implied(folders, SPLIT_WORDS)))
    return parts


def _label(folders: Sequence[str], stem: str) -> str:
    """A usual class name in the path, else the name of the innermost folder that is not a split."""
    others = (folder for folder in folders if not _implied([folder], SPLIT_WORDS))
    return _implied([*folders, stem], CLASS_WORDS) or next(others, "")


def _words(name: str) -> list[str]:
    return [word.casefold() for word in regex.findall(r"\p{Lu}?\p{Ll}+|\p{L}+", name)]


def _implied(steps: Sequence[str], meanings: Mapping[str, str]) -> str:
    """The shortest name that has one such word decides: `fake` outranks `real-estate` inside it."""
    for words in sorted(map(_words, steps), key=len):
        # "covid_testing" is a topic, where "testing" and "training_set" are splits.
        meant = [word for word in words if word in meanings and (not word.endswith("ing") or word == words[0])]
        if len({meanings[word] for word in meant}) == 1 and {"not", "non"}.isdisjoint(words):
            return meanings[meant[0]]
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
