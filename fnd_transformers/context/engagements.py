"""Rows of (article, user, time) to each article's reach, speed and audience."""

from typing import Any

import numpy as np
import pandas as pd

from fnd_transformers.context.columns import disguise, parse_seconds
from fnd_transformers.data.columns import named
from fnd_transformers.data.dates import day_comes_first
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.data.sources import open_source
from fnd_transformers.data.table import as_text
from fnd_transformers.errors import UserError, listing

ARTICLE_NAMES = {"id", "article", "article id", "post id", "news id"}
_COLUMN_NAMES = {
    "article": ARTICLE_NAMES | {"post"},
    "user": {"user", "user id", "username", "account", "account id"},
    "time": {"time", "timestamp", "date", "datetime", "created at"},
}
_FOLDS = 5

Audience = dict[str, list[int]]
"""For each disguised user, how many training articles of each class they engaged with."""


class Engagements:
    def __init__(self, source: Any) -> None:
        records = []
        for part in open_source(source, ReadOptions()):
            table = part.table
            found = {role: named(table.columns, names) for role, names in _COLUMN_NAMES.items()}
            if any(len(columns) != 1 for columns in found.values()):
                raise UserError(
                    f"{table.name} needs the columns article, user and time. It has {listing(table.columns)}."
                )
            records += [[as_text(row.get(name)).strip() for (name,) in found.values()] for _, row in table.rows()]
        frame = pd.DataFrame(records, columns=list(_COLUMN_NAMES), dtype=object)
        seconds = parse_seconds(frame["time"], day_comes_first(frame["time"], "time"))
        if len(unreadable := frame["time"][np.isnan(seconds) & (frame["time"] != "")]):
            raise UserError(f"The engagement time {unreadable.iloc[0][:40]!r} is not a time such as 2024-01-31 14:05.")
        self.frame = frame.assign(time=seconds)[frame["article"] != ""]
        self._spread = self._reach_and_speed()
        self._visits = self.frame.loc[self.frame["user"] != "", ["article", "user"]].drop_duplicates()

    def _reach_and_speed(self) -> pd.DataFrame:
        articles = self.frame["article"]
        hours = (self.frame["time"] - self.frame.groupby("article")["time"].transform("min")) / 3600
        by_article = hours.groupby(articles)
        return pd.DataFrame(
            {
                "engagements": by_article.size(),
                "users reached": self.frame.groupby("article")["user"].nunique(),
                "hours to half of the engagements": by_article.median(),
                "hours active": by_article.max(),
                "share in the first hour": (hours <= 1).groupby(articles).mean(),
            }
        )

    def _visits_to(self, ids: pd.Series, salt: str) -> pd.DataFrame:
        visits = self._visits[self._visits["article"].isin(ids)]
        return visits.assign(user=visits["user"].map({user: disguise(user, salt) for user in visits["user"].unique()}))

    def audience(self, ids: pd.Series, labels: np.ndarray, classes: int, salt: str) -> Audience:
        visits = self._visits_to(ids, salt).merge(pd.DataFrame({"article": ids.to_numpy(), "label": labels}))
        counts = (
            visits.groupby(["user", "label"]).size().unstack(fill_value=0).reindex(columns=range(classes), fill_value=0)
        )
        return dict(zip(counts.index, counts.to_numpy().tolist(), strict=True))

    def features(self, ids: pd.Series, audience: Audience, labels: list[str], salt: str) -> pd.DataFrame:
        """One row for each id. An article without engagements has a reach of 0 and nothing else."""
        visits = self._visits_to(ids, salt)
        counts = np.array([audience.get(user, [0] * len(labels)) for user in visits["user"]]).reshape(-1, len(labels))
        seen = counts.sum(axis=1)
        leanings = (counts + 1 / len(labels)) / (seen[:, None] + 1)
        users = {"share of known users": seen > 0, "audience activity": np.log1p(seen)}
        users |= {f"audience's share of {label}": leanings[:, n] for n, label in enumerate(labels[:-1])}
        table = self._spread.reindex(ids).join(pd.DataFrame(users).groupby(visits["article"].to_numpy()).mean())
        return table.fillna({"engagements": 0, "users reached": 0}).reset_index(drop=True).astype(float)

    def out_of_fold(self, ids: pd.Series, truth: np.ndarray, labels: list[str], salt: str) -> pd.DataFrame:
        """Features of training articles, each from an audience that never saw that article's label."""
        folds = np.array([int(disguise(article, salt), 16) % _FOLDS for article in ids])
        parts = []
        for fold in np.unique(folds):
            inside = folds == fold
            audience = self.audience(ids[~inside], truth[~inside], len(labels), salt)
            parts.append(self.features(ids[inside], audience, labels, salt).set_axis(np.flatnonzero(inside)))
        return pd.concat(parts).sort_index()
