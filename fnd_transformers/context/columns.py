"""One column of publisher or post attributes to features between 0 and 1."""

import hashlib
import re
from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from fnd_transformers.config import Schema
from fnd_transformers.data.columns import name_key
from fnd_transformers.data.dates import day_comes_first, parse_dates
from fnd_transformers.data.labels import MISSING, label_key
from fnd_transformers.errors import UserError

_BINS = 8
_MOST_CATEGORIES = 5000
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?([km%]?)")
_GROUPED_BY_POINTS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_SCALES = {"": 1, "%": 1, "k": 1e3, "m": 1e6}


def disguise(value: str, salt: str) -> str:
    """Stands for a name in a saved model. Someone who already knows a name can still test for it."""
    return hashlib.blake2b(value.encode(), key=salt.encode(), digest_size=8).hexdigest()


class Column(Schema):
    name: str
    kind: Literal["category", "number", "date"]
    categories: list[str] = []
    quantiles: list[float] = []
    day_first: bool | None = None
    points_group_thousands: bool = False

    @classmethod
    def fit(cls, name: str, values: pd.Series, salt: str) -> "Column":
        column = cls(name=name, kind=kind_of(name, values))
        if column.kind == "category":
            counts = Counter(part for value in values for part in _categories(value))
            column.categories = [disguise(part, salt) for part, n in counts.most_common(_MOST_CATEGORIES) if n > 1]
        else:
            column.day_first = day_comes_first(values, name) if column.kind == "date" else None
            pointed = [value.strip() for value in values if "." in value]
            column.points_group_thousands = bool(pointed) and all(map(_GROUPED_BY_POINTS.fullmatch, pointed))
            column.quantiles = np.nanquantile(column.numbers(values), np.linspace(0, 1, 4 * _BINS + 1)).tolist()
        return column

    def numbers(self, values: pd.Series) -> np.ndarray:
        if self.points_group_thousands:
            values = values.map(
                lambda cell: cell.replace(".", "") if _GROUPED_BY_POINTS.fullmatch(cell.strip()) else cell
            )
        if self.kind == "date":
            numbers = parse_seconds(
                values, day_comes_first(values, self.name) if self.day_first is None else self.day_first
            )
        else:
            numbers = parse_numbers(values)
        unreadable = values[np.isnan(numbers) & ~_is_missing(values)]
        if len(unreadable):
            raise UserError(
                f"Column {self.name!r} holds {self.kind}s, but also {unreadable.iloc[0][:40]!r}. Fix that cell."
            )
        return numbers

    def features(self, values: pd.Series, salt: str) -> sparse.csr_matrix:
        if self.kind == "category":
            places = {category: place for place, category in enumerate(self.categories)}
            # Rare and unseen categories share the last feature, so that it is trained.
            found = {v: {places.get(disguise(c, salt), len(places)) for c in _categories(v)} for v in set(values)}
            return _indicators([sorted(found[value]) for value in values], len(places) + 1)
        numbers = self.numbers(values)
        known = ~np.isnan(numbers)
        ranks = np.where(known, np.searchsorted(self.quantiles[1:-1], numbers) / (4 * _BINS), 0)
        blocks = [ranks[:, None], np.eye(_BINS + 1)[np.where(known, ranks * _BINS, _BINS).astype(int)]]
        if self.kind == "date":
            hours = np.nan_to_num(numbers // 3600).astype(int)
            blocks += [np.eye(7)[hours // 24 % 7] * known[:, None], np.eye(4)[hours % 24 // 6] * known[:, None]]
        return sparse.csr_matrix(np.hstack(blocks))


def kind_of(name: str, values: pd.Series) -> Literal["category", "number", "date"]:
    present = values[~_is_missing(values)].head(500)
    if present.empty or re.search(r"\bid$", name_key(name)):
        return "category"
    if np.isfinite(parse_numbers(present)).mean() > 0.9:
        return "number"
    return "date" if np.isfinite(parse_seconds(present.head(50), None)).mean() > 0.9 else "category"


def parse_seconds(values: pd.Series, day_first: bool | None) -> np.ndarray:
    return (parse_dates(values, day_first) - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()


def _is_missing(values: pd.Series) -> np.ndarray:
    return np.array([label_key(value) in MISSING for value in values], dtype=bool)


def parse_numbers(values: pd.Series) -> np.ndarray:
    def parse(value: str) -> float:
        # Two points cannot both be decimal marks.
        value = (
            value.replace(".", "") if value.count(".") > 1 and _GROUPED_BY_POINTS.fullmatch(value.strip()) else value
        )
        # A comma or space before exactly three digits groups thousands; any other comma is a decimal mark.
        match = _NUMBER.fullmatch(
            re.sub(r"(?<=\d)(?<!^0)(?<!^-0)[,\s](?=\d{3}\b)", "", value.strip().lower()).replace(",", ".")
        )
        return float(match[1]) * _SCALES[match[2]] if match else np.nan

    return np.array([parse(value) for value in values], dtype=float)


def _categories(value: str) -> list[str]:
    """A cell may list several, as in "economy,jobs"."""
    return list(dict.fromkeys(label_key(part) for part in value.split(",")))


def _indicators(columns: list[list[int]], width: int) -> sparse.csr_matrix:
    sizes = np.array([len(row) for row in columns])
    data = (np.repeat(sizes**-0.5, sizes), np.concatenate(columns), np.concatenate([[0], sizes.cumsum()]))
    return sparse.csr_matrix(data, shape=(len(columns), width))
