"""Copies within a dataset, and between its splits or with another dataset."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fnd_transformers.data.duplicates import connected_groups, equal_pairs, near_duplicate_pairs
from fnd_transformers.data.reading import CLEAN, GROUP, LABEL, PLACE, SPLIT, TEXT

_EXAMPLES = 10


def find_duplicates(frame: pd.DataFrame) -> dict[str, Any]:
    """Each count is of rows beyond the first of their kind. Spacing never makes a difference."""
    frame = frame[frame[CLEAN] != ""]
    distinct = frame.drop_duplicates(CLEAN)
    conflicting = frame[frame.groupby(CLEAN)[LABEL].transform("nunique") > 1]
    return {
        "exact": int(frame[TEXT].map(lambda text: " ".join(text.split())).duplicated().sum()),
        "exact_after_normalising": len(frame) - len(distinct),
        "near": int(distinct[GROUP].duplicated().sum()),
        "conflicting_labels": int(conflicting[CLEAN].nunique()),
        "examples": _examples(frame[frame[GROUP].duplicated(keep=False)], GROUP),
        "conflicts": _examples(conflicting, CLEAN),
    }


def _examples(frame: pd.DataFrame, key: str) -> list[dict[str, Any]]:
    groups = (frame[frame[key] == value] for value in frame[key].value_counts().index[:_EXAMPLES])
    return [
        {
            "text": rows[TEXT].iloc[0][:200],
            "count": len(rows),
            "rows": rows[PLACE].tolist()[:10],
            "labels": sorted(set(rows[LABEL])),
        }
        for rows in groups
    ]


def _overlap(name: str, rows: pd.DataFrame, other_name: str, other: pd.DataFrame) -> list[dict[str, Any]]:
    shared = int(rows[GROUP].isin(other[GROUP]).sum())
    exact = int(rows[CLEAN].isin(other[CLEAN]).sum())
    return [{"of": name, "in": other_name, "rows": shared, "exact": exact, "total": len(rows)}] if shared else []


def overlap_between_splits(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """How many rows of a later split have a copy or near-copy in an earlier one."""
    splits = {name: frame[frame[SPLIT] == name] for name in ("train", "validation", "test")}
    return [
        found for early, late in combinations(splits, 2) for found in _overlap(late, splits[late], early, splits[early])
    ]


def overlap_between_datasets(
    name: str, frame: pd.DataFrame, other_name: str, other: pd.DataFrame
) -> list[dict[str, Any]]:
    """How many rows of each split of the other dataset each split of this one has."""
    texts = [*frame[CLEAN], *other[CLEAN]]
    groups = connected_groups(len(texts), np.vstack([equal_pairs(texts), near_duplicate_pairs(texts)]))
    own, theirs = frame.assign(**{GROUP: groups[: len(frame)]}), other.assign(**{GROUP: groups[len(frame) :]})
    return [
        found
        for their_split, their_rows in theirs.groupby(SPLIT)
        for own_split, own_rows in own.groupby(SPLIT)
        for found in _overlap(
            f"{other_name} {their_split}".strip(), their_rows, f"{name} {own_split}".strip(), own_rows
        )
    ]
