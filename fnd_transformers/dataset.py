"""A run's data, read and split once, and shared by every model that trains on it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fnd_transformers.context.encoder import ContextEncoder
from fnd_transformers.context.engagements import Engagements
from fnd_transformers.data.columns import named
from fnd_transformers.data.corpora import is_named, language_of, load_rows, sources_in
from fnd_transformers.data.labels import label_key
from fnd_transformers.data.pooling import Source, languages_of, pool
from fnd_transformers.data.reading import LABEL, LANGUAGE, SOURCE, SPLIT, TEXT, TIED, Rows, topics_of, user_columns
from fnd_transformers.data.splits import SHARES, Splits, make_splits, usable_rows
from fnd_transformers.errors import UserError, counted, listing
from fnd_transformers.evaluation.verdicts import UNCERTAIN
from fnd_transformers.manifest import Origin
from fnd_transformers.models.contract import Inputs, Job, Task
from fnd_transformers.runtime import say
from fnd_transformers.settings import DataSettings
from fnd_transformers.text.languages import load_language
from fnd_transformers.text.normaliser import Normaliser

_FEWEST_TOPICS = 5


def read_data(settings: DataSettings, needs_text: bool = True) -> Rows:
    def read(source: Any) -> Rows:
        return load_rows(source, settings.lang, settings.read_options, needs_text=needs_text)

    rows = read(settings.data)
    for split, source in (("validation", settings.validation_data), ("test", settings.test_data)):
        if source is None:
            continue
        if (rows.frame[SPLIT] == split).any():
            raise UserError(f"{rows.name} has a {split} split already. Leave out --{split}-data.")
        extra = read(source).frame
        # Of a source with splits of its own, only the matching one.
        extra = extra[extra[SPLIT] == split] if (extra[SPLIT] == split).any() else extra
        rows.frame = pd.concat([rows.frame, extra.assign(**{SPLIT: split})], ignore_index=True).fillna("")
    say(f"Read {len(rows.frame):,} rows of {rows.name}: {'; '.join(rows.taken)}.")
    return rows


def say_left_out(splits: Splits) -> None:
    for reason, places in splits.left_out.items():
        say(f"Left out {counted(len(places), 'row')}: {reason} ({listing(places, 3)}).")


def _split_source(settings: DataSettings, needs_text: bool) -> tuple[Source, Origin]:
    normaliser = Normaliser.for_language(settings.language, settings.remove)
    rows = read_data(settings, needs_text)
    # A model of context alone still splits by the text where there is one, so that it can be compared.
    usable = usable_rows(rows, normaliser, needs_text or bool((rows.frame[TEXT] != "").any()))
    options = settings.split_options(rows)
    origin = Origin(name=rows.name, digest=rows.digest(), normaliser=normaliser.rules, split=options)
    return Source(rows, usable, make_splits(usable, rows.name, **options)), origin


def _settings_of_each(settings: DataSettings) -> list[DataSettings]:
    sources = sources_in(settings.data)
    if len(sources) == 1:
        return [settings.model_copy(update={"data": sources[0]})]
    if settings.validation_data is not None or settings.test_data is not None:
        raise UserError(
            "Several sources each keep their own splits. Mark them in a `split` column, not in other files."
        )
    # Flags about columns and labels describe the user's files. They could turn a corpus's labels round.
    shared = settings.model_dump(include={"split_seed", "cv_fold", "remove"})
    return [
        DataSettings(lang=language_of(source) or settings.lang, data=source, **shared)
        if is_named(source)
        else settings.model_copy(update={"data": source})
        for source in sources
    ]


@dataclass
class Data:
    settings: DataSettings
    rows: Rows
    normaliser: Normaliser
    usable: Splits
    """Before copies were dropped, for the audit."""
    splits: Splits
    origins: list[Origin]

    @classmethod
    def load(cls, settings: DataSettings, needs_text: bool = True) -> "Data":
        sources, origins = zip(*(_split_source(own, needs_text) for own in _settings_of_each(settings)), strict=True)
        source = pool(list(sources)) if len(sources) > 1 else sources[0]
        splits, language = source.splits, settings.language
        splits.frame[LANGUAGE] = languages_of(splits.frame, language) if len(language.codes) > 1 else language.code
        splits.frame[SOURCE] = splits.frame.get(SOURCE, source.rows.name)
        if UNCERTAIN in splits.labels:
            raise UserError(f"A class cannot be called {UNCERTAIN!r}. Rename it, or use --fake-label and --real-label.")
        say_left_out(splits)
        say(f"Split ({splits.method}): " + ", ".join(f"{len(splits[name]):,} {name}" for name in SHARES) + ".")
        normaliser = Normaliser.for_language(language, settings.remove)
        return cls(settings, source.rows, normaliser, source.usable, splits, list(origins))

    @cached_property
    def has_text(self) -> bool:
        return bool((self.splits.frame[TEXT] != "").any())

    @cached_property
    def labels(self) -> list[str]:
        return self.splits.labels

    def truth(self, split: str) -> np.ndarray:
        return self.splits[split][LABEL].map(self.labels.index).to_numpy(dtype=np.int64)

    @cached_property
    def engagements(self) -> Engagements | None:
        return None if self.settings.engagements is None else Engagements(self.settings.engagements)

    @cached_property
    def _context(self) -> tuple[ContextEncoder | None, dict[str, Any]]:
        if not self.settings.context and self.engagements is None:
            return None, {}
        train = self.splits["train"]
        encoder, matrix = ContextEncoder.fit(
            train[user_columns(train)],
            self.truth("train"),
            self.labels,
            columns=self.settings.context,
            engagements=self.engagements,
            id_column=self.settings.id_column,
            salt=self.splits.fingerprint(),
        )
        say("Context: " + ", ".join(f"{column.name} ({column.kind})" for column in encoder.columns) + ".")
        held_out = {split: encoder.values(self.splits[split], self.engagements) for split in ("validation", "test")}
        return encoder, {"train": matrix, **{split: encoder.transform(values) for split, values in held_out.items()}}

    @property
    def context(self) -> ContextEncoder | None:
        return self._context[0]

    @property
    def task(self) -> Task:
        return Task(self.settings.language, self.normaliser, self.labels, self.context.width if self.context else 0)

    def inputs(self, split: str) -> Inputs:
        """New each time, so that no model's timing gains from another's work."""
        return Inputs(self.splits[split][TEXT].tolist(), self._context[1].get(split))

    def job(self, workdir: Path, seed: int) -> Job:
        train, validation = ((self.inputs(split), self.truth(split)) for split in ("train", "validation"))
        frame = pd.concat([self.splits["train"], self.splits["validation"]])
        languages = pd.factorize(frame[LANGUAGE])[0] if frame[LANGUAGE].nunique() > 1 else None
        return Job(*train, *validation, workdir, seed, self.fingerprint, self._fold_groups(frame), languages)

    def _fold_groups(self, frame: pd.DataFrame) -> np.ndarray:
        """Whole topics where there are enough of them, since new texts will be about other things."""
        topics = pd.Series(topics_of(frame), frame.index).groupby(frame[TIED]).transform("first")
        mixed = (frame[LABEL].groupby(topics).nunique() == len(self.labels)).all()
        by_topic = mixed and topics.nunique() >= _FEWEST_TOPICS and (topics != "").all()
        groups = pd.factorize(topics if by_topic else frame[TIED])[0]
        # The latest rows are predicted from earlier ones alone, as they are without folds.
        return np.where(frame[SPLIT] == "validation", -1, groups) if self.settings.split_by_time else groups

    @cached_property
    def fingerprint(self) -> str:
        """Equal for runs whose models saw exactly the same inputs."""
        digest = hashlib.sha256(f"{self.splits.fingerprint()} {self.normaliser.rules}".encode())
        for matrix in self._context[1].values():
            digest.update(matrix.indices.tobytes() + matrix.data.round(5).tobytes())
        return digest.hexdigest()[:16]

    def iso_codes(self) -> list[str]:
        """The languages in the training split, as far as the data says."""
        found = []
        for code, rows in self.splits["train"].groupby(LANGUAGE, sort=False):
            columns, offered = named(user_columns(rows), {"language", "lang"}), load_language(str(code)).iso_codes
            present = {label_key(cell) for column in columns for cell in rows[column]}
            found += [iso for iso in offered if iso in present] or offered[:1]
        return list(dict.fromkeys(found))

    def summary(self) -> dict[str, Any]:
        rows = self.rows
        return {
            "name": rows.name,
            "credit": rows.credit,
            "terms": rows.terms,
            "caveat": rows.caveat,
            "languages": self.iso_codes(),
            "taken": rows.taken,
            "rows_read": len(rows.frame),
            "left_out": self.splits.left_out,
            "split": self.splits.method,
            "counts": {
                split: dict(zip(self.labels, np.bincount(self.truth(split)).tolist(), strict=True)) for split in SHARES
            },
            "fingerprint": self.fingerprint,
        }
