"""Several sources as one. Each keeps the splits that it has alone, so its scores can be set beside its own model's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fnd_transformers.data.columns import named
from fnd_transformers.data.duplicates import connected_groups, copy_groups, equal_pairs
from fnd_transformers.data.labels import label_key
from fnd_transformers.data.reading import CLEAN, GROUP, LANGUAGE, PLACE, SOURCE, SPLIT, TIED, Rows, user_columns
from fnd_transformers.data.splits import Splits, check_splits, leave_out
from fnd_transformers.errors import UserError, listing
from fnd_transformers.text.languages import Language, load_language
from fnd_transformers.text.scripts import main_script


@dataclass
class Source:
    rows: Rows
    usable: Splits
    """Before copies were dropped, for the audit."""
    splits: Splits


def pool(sources: list[Source]) -> Source:
    names = [source.rows.name for source in sources]
    names = [f"{name} ({n})" if names.count(name) > 1 else name for n, name in enumerate(names, start=1)]
    for name, source in zip(names, sources, strict=True):
        if source.splits.labels != sources[0].splits.labels:
            raise UserError(
                f"{name} has the classes {listing(source.splits.labels)}, but {names[0]} has "
                f"{listing(sources[0].splits.labels)}. Make them the same, with --fake-label and --real-label."
            )

    def each(field: str) -> str:
        values = (getattr(source.rows, field) for source in sources)
        return " ".join(f"{name}: {value.rstrip('.')}." for name, value in zip(names, values, strict=True) if value)

    frame = pd.concat([source.rows.frame for source in sources], ignore_index=True).fillna("")
    taken = [f"{name}: {', '.join(source.rows.taken)}" for name, source in zip(names, sources, strict=True)]
    rows = Rows(frame, " + ".join(names), taken, each("credit").rstrip("."), each("terms"), each("caveat"))
    usable = _joined(names, [source.usable for source in sources])
    usable.frame[GROUP] = copy_groups(usable.frame[CLEAN].tolist())
    splits = _joined(names, [source.splits for source in sources])
    splits.frame[GROUP] = splits.frame[CLEAN].map(dict(zip(usable.frame[CLEAN], usable.frame[GROUP], strict=True)))
    _keep_apart(splits)
    check_splits(splits, rows.name)
    return Source(rows, usable, splits)


def _joined(names: list[str], parts: list[Splits]) -> Splits:
    frames = []
    left_out: dict[str, list[str]] = {}
    for name, part in zip(names, parts, strict=True):
        frames.append(part.frame.assign(**{SOURCE: name, PLACE: f"{name}: " + part.frame[PLACE]}))
        left_out |= {f"{reason} ({name})": places for reason, places in part.left_out.items()}
    method = "; ".join(f"{name}: {part.method}" for name, part in zip(names, parts, strict=True))
    return Splits(pd.concat(frames, ignore_index=True).fillna(""), left_out, method)


def _keep_apart(splits: Splits) -> None:
    """No source may teach what another tests."""
    for held, earlier in (("test", ["train", "validation"]), ("validation", ["train"])):
        frame, seen = splits.frame, pd.Series(False, splits.frame.index)
        for name, rows in frame[frame[SPLIT] == held].groupby(SOURCE):
            seen |= (frame[SOURCE] != name) & frame[GROUP].isin(rows[GROUP])
        leave_out(splits, seen & frame[SPLIT].isin(earlier), f"a copy or near-copy of another source's {held} row")
    frame = splits.frame
    keys = frame[GROUP].astype(str), frame[SOURCE] + " " + frame[TIED].astype(str)
    frame[TIED] = connected_groups(len(frame), np.vstack([equal_pairs(key.tolist()) for key in keys]))


def languages_of(frame: pd.DataFrame, language: Language) -> pd.Series:
    """Each row's code: its corpus's, else its `language` cell's, else that of the first language with its script."""
    parts = [load_language(code) for code in reversed(language.codes)]
    by_script = {script: part.code for part in parts for script in part.scripts}
    by_name = {label_key(name): part.code for part in parts for name in part.iso_codes}
    by_name |= {label_key(name): part.code for part in parts for name in (part.code, part.name)}
    codes = frame[CLEAN].map(lambda text: by_script.get(main_script(text) or "", parts[-1].code))
    for column in named(user_columns(frame), {"language", "lang"}):
        codes = frame[column].map(lambda cell: by_name.get(label_key(cell))).fillna(codes)
    return frame[LANGUAGE].where(frame[LANGUAGE] != "", codes) if LANGUAGE in frame else codes
