"""The public corpora of `configs/corpora/` and the bundled samples, and the one way in for all data."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import pandas as pd

from fnd_transformers.config import Schema, checked, read_yaml, shipped
from fnd_transformers.data.download import data_dir, fetch
from fnd_transformers.data.formats import read_table, table_from_frame
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.data.reading import LABEL, LANGUAGE, PLACE, SPLIT, TEXT, Labels, Rows, read_rows
from fnd_transformers.data.sources import HAD_BOM, Part, open_source, part_named_by_file
from fnd_transformers.errors import UserError

SAMPLE = "sample"
SAMPLE_CAVEAT = (
    "The sample's texts and labels are model-written and invented. "
    "They exist to try the toolkit: a score on them says nothing about real news."
)
GITHUB_FILES = "https://raw.githubusercontent.com"


class Corpus(Schema):
    name: str
    folder: str
    lang: str
    description: str
    credit: str
    terms: str
    caveat: str = ""
    has_text: bool = True
    layout: str = "tables"
    read: dict[str, Any] = {}
    group_by: str | None = None
    columns: list[str] = []
    """Kept beside the text and the label. Those that state the verdict are not listed."""
    related: list[str] = []
    """Corpora that `fnd audit` checks for overlap without being asked."""
    repository: str
    commit: str
    files: dict[str, str]

    def paths(self) -> list[Path]:
        return [
            fetch(
                f"{GITHUB_FILES}/{self.repository}/{self.commit}/{quote(path)}",
                sha256,
                data_dir() / self.folder / PurePosixPath(path).name,
            )
            for path, sha256 in self.files.items()
        ]


def load_corpus_config(name: str) -> Corpus:
    values = read_yaml(shipped("corpora")[name])
    if parent := values.pop("extends", None):
        values = {**load_corpus_config(parent).model_dump(), **values}
    return checked(Corpus, {"folder": name, **values, "name": name})


def is_named(source: Any) -> bool:
    """Whether `source` is a corpus or the sample, as opposed to the user's own data."""
    return isinstance(source, str) and source in {SAMPLE, *shipped("corpora")}


def sources_in(data: Any) -> list[Any]:
    """What `data` names: a list, `a,b`, or one source."""
    if isinstance(data, str) and "," in data and not Path(data).expanduser().exists():
        return list(dict.fromkeys(name.strip() for name in data.split(",") if name.strip())) or [data]
    several = isinstance(data, list | tuple) and data and not any(isinstance(source, dict) for source in data)
    return list(data) if several else [data]


def language_of(source: Any) -> str | None:
    """A public corpus's. Any other source is in the language that the user says."""
    return load_corpus_config(source).lang if is_named(source) and source != SAMPLE else None


def load_rows(
    source: Any,
    lang: str,
    options: ReadOptions,
    *,
    needs_text: bool = True,
    labels: Labels = "required",
    classes: Sequence[str] = (),
) -> Rows:
    if not is_named(source):
        # Only the last step of a path is kept, because the name ends up in published cards.
        name = Path(source).resolve().name if isinstance(source, str | Path) else "data passed from Python"
        parts = open_source(source, options)
        return read_rows(parts, name, options, needs_text=needs_text, labels=labels, classes=classes)
    if source == SAMPLE:
        files = {code: Path(__file__).parent / "samples" / f"{code}.csv" for code in lang.split(",")}
        rows = read_rows([open_source(file, ReadOptions())[0] for file in files.values()], SAMPLE, ReadOptions())
        rows.frame[LANGUAGE] = rows.frame[PLACE].str.partition(".")[0]
        return replace(rows, credit="Bundled with fnd_transformers", terms="Apache-2.0.", caveat=SAMPLE_CAVEAT)
    corpus = load_corpus_config(source)
    if needs_text and not corpus.has_text:
        raise UserError(f"{source} has no text. Use --model context with --context, as in docs/context.md.")
    if options.with_title and "title" not in corpus.columns:
        raise UserError(f"{source} has no title that is safe to train on. Leave out --with-title.")
    options = checked(ReadOptions, {**corpus.read, **options.model_dump(exclude_defaults=True)})
    rows = read_rows(_LAYOUTS[corpus.layout](corpus), source, options, needs_text=corpus.has_text)
    kept = [TEXT, LABEL, SPLIT, PLACE, HAD_BOM, "topic", corpus.group_by, *corpus.columns]
    rows.frame = rows.frame[[column for column in rows.frame if column in kept]].assign(**{LANGUAGE: corpus.lang})
    return replace(rows, credit=corpus.credit, terms=corpus.terms, caveat=corpus.caveat, group_by=corpus.group_by)


def _tables(corpus: Corpus) -> list[Part]:
    options = checked(ReadOptions, corpus.read)
    return [part_named_by_file(read_table(path, options)) for path in corpus.paths()]


def _liar(corpus: Corpus) -> list[Part]:
    # Columns 9 to 13 count the speaker's ratings, this row's included, so they are never read.
    names = {1: "label", 2: "text", 3: "subject", 4: "speaker", 5: "job", 6: "state", 7: "party", 13: "venue"}
    parts = []
    for path in corpus.paths():
        frame = pd.read_csv(path, sep="\t", header=None, quoting=csv.QUOTE_NONE, dtype=str, keep_default_na=False)
        parts.append(part_named_by_file(table_from_frame(frame[list(names)].rename(columns=names), path.name)))
    return parts


_TOPICS = {"bus": "business", "bs": "business", "hlth": "health", "sbz": "showbiz", "sp": "sport"}
_TOPICS |= {"tch": "technology", "tc": "technology"}


def _urdu_articles(path: Path) -> pd.DataFrame:
    parts = open_source(path, ReadOptions(encoding="utf-8"))
    frame = pd.DataFrame([{**row, "label": part.label} for part in parts for _, row in part.table.rows()])
    return frame.assign(topic=[_TOPICS.get(re.sub(r"\d*\.txt", "", name), "") for name in frame["file"]])


def _train_and_test(train: pd.DataFrame, test: pd.DataFrame) -> list[Part]:
    return [Part(table_from_frame(frame, split), split=split) for split, frame in (("train", train), ("test", test))]


def _urdufake_2021(corpus: Corpus) -> list[Part]:
    answers, test_zip, training_zip = corpus.paths()
    labels = {f"{row['File No']}.txt": row["Real/Fake"] for _, row in read_table(answers, ReadOptions()).rows()}
    test = _urdu_articles(test_zip)
    # The training zip's own Train and Test folders together are the task's training set.
    return _train_and_test(_urdu_articles(training_zip), test.assign(label=test["file"].map(labels)))


def _urdufake_2020(corpus: Corpus) -> list[Part]:
    test, train = map(_urdu_articles, corpus.paths())
    # The test set was published without labels; the next year's training set has each of its texts with one.
    later = _urdu_articles(load_corpus_config("urdufake-2021").paths()[2])
    test_keys, later_keys = (frame["text"].map(lambda text: re.sub(r"[\s\ufeff]", "", text)) for frame in (test, later))
    for column in ("label", "topic"):
        test[column] = test_keys.map(dict(zip(later_keys, later[column], strict=True)))
    return _train_and_test(train, test)


_LAYOUTS: dict[str, Callable[[Corpus], list[Part]]] = {
    "tables": _tables,
    "liar": _liar,
    "urdufake-2021": _urdufake_2021,
    "urdufake-2020": _urdufake_2020,
}
