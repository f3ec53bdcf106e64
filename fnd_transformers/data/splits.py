"""Rows to train, validation and test splits that do not leak into each other."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fnd_transformers.data.columns import name_key, require_column
from fnd_transformers.data.dates import day_comes_first, parse_dates
from fnd_transformers.data.duplicates import connected_groups, copy_groups, equal_pairs
from fnd_transformers.data.reading import (
    CLEAN,
    GROUP,
    LABEL,
    PLACE,
    SPLIT,
    TEXT,
    TIED,
    Rows,
    has_lost_letters,
    user_columns,
)
from fnd_transformers.errors import UserError, listing
from fnd_transformers.text.ngrams import hash_strings
from fnd_transformers.text.normaliser import Normaliser

SHARES = {"train": 0.7, "validation": 0.1, "test": 0.2}
_FEWEST_PER_CLASS = 5


@dataclass
class Splits:
    frame: pd.DataFrame
    """The rows in use. `SPLIT` says where each went; `GROUP` is shared by copies and near-copies,
    and `TIED` by all rows that must stay on one side."""
    left_out: dict[str, list[str]]
    """For each reason, the places of the rows that it removed."""
    method: str

    def __getitem__(self, split: str) -> pd.DataFrame:
        return self.frame[self.frame[SPLIT] == split]

    @property
    def labels(self) -> list[str]:
        return sorted(self.frame[LABEL].unique())

    def fingerprint(self) -> str:
        """Equal for runs on the same texts, labels and splits."""
        rows = self.frame[SPLIT] + "\t" + self.frame[LABEL] + "\t" + self.frame[CLEAN]
        return hashlib.sha256("\n".join(rows).encode()).hexdigest()[:16]


def usable_rows(rows: Rows, normaliser: Normaliser, needs_text: bool = True) -> Splits:
    """The rows that have a label and a text, with their normalised text and their group of copies."""
    frame = rows.frame.assign(**{CLEAN: pd.Series(normaliser.many(rows.frame[TEXT]), rows.frame.index, dtype=object)})
    usable = Splits(frame, {}, "")
    leave_out(usable, frame[LABEL] == "", "no usable label")
    if needs_text:
        leave_out(usable, usable.frame[CLEAN] == "", "no text")
        leave_out(usable, usable.frame[TEXT].map(has_lost_letters).astype(bool), "letters saved as question marks")
    if usable.frame.empty:
        raise UserError(f"No row of {rows.name} can be used: {', '.join(usable.left_out)}.")
    texts = usable.frame[CLEAN].tolist()
    usable.frame = usable.frame.assign(**{GROUP: copy_groups(texts) if needs_text else np.arange(len(texts))})
    return usable


def make_splits(
    usable: Splits,
    name: str,
    *,
    seed: int = 0,
    group_by: str | None = None,
    by_time: str | None = None,
    fold: tuple[int, int] | None = None,
) -> Splits:
    """Keep the data's own splits; make those that it lacks. `fold` is (which, of how many)."""
    splits = Splits(usable.frame.copy(), dict(usable.left_out), "")
    given = set(splits.frame[SPLIT]) - {""}
    if fold:
        leave_out(splits, splits.frame[SPLIT] == "test", "the data's own test split, which cross-validation spares")
    if fold or given == {"train"}:
        splits.frame[SPLIT], given = "", set()
    by_time = by_time and require_column(user_columns(splits.frame), by_time, name)
    if "test" not in given:
        _drop_copies(splits, by_time)
    frame = splits.frame
    _check_classes(frame, name)
    groups = _groups(frame, group_by and require_column(user_columns(frame), group_by, name))
    frame[TIED] = groups
    # Rows without a split of their own, and the training rows, supply whichever splits are missing.
    free = frame[SPLIT].isin(["", "train"]).to_numpy()
    shares = {split: share for split, share in SHARES.items() if split == "train" or split not in given}
    if fold:
        folds = _deal(frame, groups, {str(number): 1 for number in range(fold[1])}, seed)
        frame.loc[folds == str(fold[0]), SPLIT] = "test"
        free, shares = folds != str(fold[0]), {split: SHARES[split] for split in ("train", "validation")}
    if given == {"validation"} or given == {"train", "validation"}:
        # Validation rows choose the epoch and the thresholds, so their copies must not be drawn for the test.
        tied = free & np.isin(groups, groups[~free])
        frame.loc[tied, SPLIT], free = "train", free & ~tied
    if by_time:
        dates = _dates(frame[free], by_time)
        frame.loc[free, SPLIT] = sides = _cut_in_time(dates, groups[free], shares)
        early = (sides != "train") & (dates < dates[sides == "train"].max())
        leave_out(
            splits,
            early.reindex(frame.index, fill_value=False),
            "from the training period, but grouped with later rows",
        )
    else:
        frame.loc[free, SPLIT] = _deal(frame[free], groups[free], shares, seed)
    made = f"by time in {by_time!r}" if by_time else "stratified" + (f", grouped by {group_by!r}" if group_by else "")
    missing = " and ".join(split for split in SHARES if split != "train" and split not in given)
    if given:
        splits.method = "the data's own" + (f"; {missing} taken from its training rows ({made})" if missing else "")
    else:
        splits.method = f"fold {fold[0] + 1} of {fold[1]}, {made}" if fold else f"70/10/20, {made}"
    check_splits(splits, name)
    return splits


def leave_out(splits: Splits, unwanted: pd.Series, reason: str) -> None:
    if unwanted.any():
        splits.left_out[reason] = splits.frame.loc[unwanted, PLACE].tolist()
        splits.frame = splits.frame[~unwanted].reset_index(drop=True)


def _drop_copies(splits: Splits, by_time: str | None) -> None:
    frame = splits.frame
    conflicting = frame.groupby(CLEAN)[LABEL].transform("nunique") > 1
    leave_out(splits, conflicting & (frame[CLEAN] != ""), "the same text has different labels")
    # The copy that stays is the user's own validation row, else the oldest, else the first.
    frame = splits.frame
    order = _dates(frame, by_time).sort_values(kind="stable").index if by_time else frame.index
    ranked = frame.loc[order].sort_values(SPLIT, key=lambda split: split != "validation", kind="stable")
    leave_out(splits, ranked[CLEAN].duplicated().sort_index() & (frame[CLEAN] != ""), "a copy of an earlier row")


def _groups(frame: pd.DataFrame, column: str | None) -> np.ndarray:
    pairs = [equal_pairs(frame[GROUP].astype(str).tolist())]
    if column:
        pairs.append(equal_pairs([name_key(value) for value in frame[column]]))
    return connected_groups(len(frame), np.vstack(pairs))


def _deal(frame: pd.DataFrame, groups: np.ndarray, shares: dict[str, float], seed: int) -> np.ndarray:
    """Give each group to the split that most lacks its classes. The order of the rows plays no part."""
    if frame.empty:
        return np.array([], dtype=object)
    _, groups = np.unique(groups, return_inverse=True)
    _, classes = np.unique(frame[LABEL].to_numpy(), return_inverse=True)
    counts = np.zeros((groups.max() + 1, classes.max() + 1))
    np.add.at(counts, (groups, classes), 1)
    lots = np.full(len(counts), np.iinfo(np.uint64).max)
    keys = [f"{seed} {text or place}" for text, place in zip(frame[CLEAN], frame[PLACE], strict=True)]
    np.minimum.at(lots, groups, hash_strings(keys))
    wanted = np.outer(np.array(list(shares.values())) / sum(shares.values()), counts.sum(axis=0))
    held = np.zeros_like(wanted)
    chosen = np.empty(len(counts), dtype=int)
    # Large groups go first, while small ones can still even out what they upset.
    sizes = counts.sum(axis=1)
    for group in np.lexsort((lots, -np.where(sizes > len(frame) / 100, sizes, 0))):
        chosen[group] = np.argmin(((held + counts[group] / 2) / wanted) @ counts[group])
        held[chosen[group]] += counts[group]
    return np.array(list(shares), dtype=object)[chosen[groups]]


def _dates(frame: pd.DataFrame, column: str) -> pd.Series:
    dates = parse_dates(frame[column], day_comes_first(frame[column], column))
    if dates.isna().any():
        row = frame[dates.isna()].iloc[0]
        raise UserError(f"{row[PLACE]} has {row[column][:40]!r} in column {column!r}, not a date such as 2024-01-31.")
    return dates


def _cut_in_time(dates: pd.Series, groups: np.ndarray, shares: dict[str, float]) -> np.ndarray:
    """Oldest rows train, newest test. A group goes with its newest row, so that nothing late is trained on."""
    position = dates.groupby(groups).transform("max").rank(method="average", pct=True)
    limits = np.cumsum(list(shares.values()))[:-1] / sum(shares.values())
    return np.array(list(shares), dtype=object)[np.searchsorted(limits + 1e-9, position)]


def _check_classes(frame: pd.DataFrame, name: str) -> None:
    counts = frame[LABEL].value_counts()
    if len(counts) == 1:
        raise UserError(f"{name} has only one class, {counts.index[0]!r}. Training needs rows of at least two.")
    if counts.empty or counts.min() < _FEWEST_PER_CLASS:
        found = ", ".join(f"{label[:40]!r}: {count}" for label, count in counts.tail(6).items()) or "none"
        cure = "Fix mistyped labels, or choose with --fake-label and --real-label" if len(counts) > 2 else "Add rows"
        raise UserError(
            f"{name} has too few rows to split: each class needs {_FEWEST_PER_CLASS} different texts ({found}). {cure}."
        )


def check_splits(splits: Splits, name: str) -> None:
    for split in SHARES:
        present = set(splits[split][LABEL])
        if absent := [label for label in splits.labels if label not in present]:
            raise UserError(
                f"The {split} split of {name} ({splits.method}) has no {listing(absent)} rows. Near-duplicates, groups "
                "and periods stay on one side, and there are too few different ones. Add rows, or split another way."
            )
