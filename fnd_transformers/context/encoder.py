"""The social context that a model was asked to use, as one sparse matrix for any family."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from fnd_transformers.config import Schema
from fnd_transformers.context.columns import Column
from fnd_transformers.context.engagements import ARTICLE_NAMES, Audience, Engagements
from fnd_transformers.data.columns import name_key, named, require_column
from fnd_transformers.data.table import as_text
from fnd_transformers.errors import UserError, listing


class ContextEncoder(Schema):
    salt: str
    labels: list[str]
    requested: list[str]
    id_column: str | None = None
    """Set when the model uses engagements."""
    audience: Audience = {}
    columns: list[Column] = []
    averages: list[list[float]] = []
    """Each column's mean features in training, which stand for "an ordinary value" in explanations."""

    @classmethod
    def fit(
        cls,
        frame: pd.DataFrame,
        truth: np.ndarray,
        labels: list[str],
        *,
        columns: Sequence[str],
        engagements: Engagements | None,
        id_column: str | None,
        salt: str,
    ) -> tuple["ContextEncoder", sparse.csr_matrix]:
        """The encoder, and the training rows' features, in which anything that uses labels is out of fold."""
        names = list(frame.columns)
        encoder = cls(salt=salt, labels=labels, requested=[require_column(names, name, "The data") for name in columns])
        values = frame[encoder.requested].reset_index(drop=True)
        if engagements is not None:
            encoder.id_column = _id_column(names, id_column)
            ids = frame[encoder.id_column].str.strip()
            if not engagements.frame["article"].isin(ids).any():
                raise UserError(f"No engagement names an article of column {encoder.id_column!r}. Check --id-column.")
            encoder.audience = engagements.audience(ids, truth, len(labels), salt)
            values = _with_derived(values, engagements.out_of_fold(ids, truth, labels, salt))
        encoder.columns = [Column.fit(name, values[name], salt) for name in values]
        blocks = encoder._blocks(values)
        encoder.averages = [np.asarray(block.mean(axis=0)).ravel().round(5).tolist() for block in blocks]
        return encoder, _joined(blocks)

    @property
    def width(self) -> int:
        return sum(map(len, self.averages))

    def values(self, frame: pd.DataFrame, engagements: Engagements | None) -> pd.DataFrame:
        """The cells that the model reads, with what is derived from the engagements."""
        given = {name_key(str(name)): name for name in frame.columns}
        needed = [*self.requested, *filter(None, [self.id_column])]
        if absent := [name for name in needed if name_key(name) not in given]:
            raise UserError(
                f"This model also reads the columns {listing(absent)}. Pass --data with a file that has them "
                "(`context=` in Python); a cell may be empty."
            )
        cells = pd.DataFrame({name: frame[given[name_key(name)]].to_numpy(dtype=object) for name in needed}).map(
            as_text
        )
        if self.id_column is None:
            return cells
        if engagements is None:
            raise UserError("This model also reads engagements. Pass --engagements FILE (`engagements=` in Python).")
        derived = engagements.features(cells[self.id_column].str.strip(), self.audience, self.labels, self.salt)
        return _with_derived(cells[self.requested], derived)

    def transform(self, values: pd.DataFrame) -> sparse.csr_matrix:
        return _joined(self._blocks(values))

    def with_each_ordinary(self, values: pd.DataFrame) -> sparse.csr_matrix:
        """For one row: a copy for each column, in which that column holds the training average."""
        blocks = self._blocks(values)
        ordinary = [sparse.csr_matrix([average]) for average in self.averages]
        copies = [_joined([*blocks[:place], ordinary[place], *blocks[place + 1 :]]) for place in range(len(blocks))]
        return sparse.vstack(copies, format="csr")

    def _blocks(self, values: pd.DataFrame) -> list[sparse.csr_matrix]:
        return [column.features(values[column.name], self.salt) for column in self.columns]


def _with_derived(cells: pd.DataFrame, derived: pd.DataFrame) -> pd.DataFrame:
    return cells.join(derived.map(as_text).rename(columns=lambda name: f"{name} (derived)" if name in cells else name))


def _joined(blocks: list[sparse.csr_matrix]) -> sparse.csr_matrix:
    return sparse.hstack(blocks, format="csr", dtype=np.float32)


def _id_column(columns: list[str], requested: str | None) -> str:
    found = [require_column(columns, requested, "The data")] if requested else named(columns, ARTICLE_NAMES)
    if len(found) != 1:
        raise UserError(f"Say with --id-column which column the engagements refer to. There are {listing(columns)}.")
    return found[0]
