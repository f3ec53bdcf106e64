"""N-grams as 64-bit hashes, made with array operations: far faster than strings, and they store no text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def hash_strings(strings: Sequence[str]) -> np.ndarray:
    """Hashes that are the same in every process and on every machine."""
    return pd.util.hash_array(np.array(strings, dtype=object))


@dataclass(frozen=True)
class Symbols:
    """The symbols of many texts end to end, and the text that each belongs to."""

    values: np.ndarray
    rows: np.ndarray

    @classmethod
    def of_words(cls, texts: Sequence[Sequence[str]]) -> "Symbols":
        return cls(hash_strings(list(chain.from_iterable(texts))), _rows(texts))

    @classmethod
    def of_characters(cls, texts: Sequence[str]) -> "Symbols":
        return cls(np.frombuffer("".join(texts).encode("utf-32-le"), dtype="<u4").astype(np.uint64), _rows(texts))

    def ngrams(self, shortest: int, longest: int) -> "Symbols":
        values, rows = [], []
        hashes = self.values
        for n in range(1, longest + 1):
            if n > 1:
                mixed = hashes[:-1] * _MULTIPLIER
                hashes = (mixed ^ (mixed >> np.uint64(29))) + self.values[n - 1 :]
            if n >= shortest:
                last_rows = self.rows[n - 1 :]
                inside = self.rows[: len(last_rows)] == last_rows
                values.append(hashes[inside])
                rows.append(last_rows[inside])
        return Symbols(np.concatenate(values), np.concatenate(rows))


def _rows(texts: Sequence[Sequence[str]]) -> np.ndarray:
    return np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in texts])
