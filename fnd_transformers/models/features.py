"""Texts to a sparse matrix of n-gram weights and pooled word vectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file
from scipy import sparse

from fnd_transformers.models.contract import Inputs
from fnd_transformers.models.specs import FeatureBlock
from fnd_transformers.models.vectors import word_vectors
from fnd_transformers.models.words import Words
from fnd_transformers.text.ngrams import Symbols, hash_strings

_FILE = "features.safetensors"
# Texts are turned into n-grams this many symbols at a time, which bounds the scratch memory.
_CHUNK_SYMBOLS = 500_000
_VECTOR_WORDS = 50_000


@dataclass
class _Fitted:
    block: FeatureBlock
    hashes: np.ndarray
    weights: np.ndarray
    """Each n-gram's inverse document frequency, or each word's vector."""

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.hashes)

    @cached_property
    def key(self) -> tuple[object, ...]:
        return self.block.model_dump_json(), hash(self.hashes.tobytes()), hash(self.weights.tobytes())

    @property
    def width(self) -> int:
        return self.weights.shape[1] if self.block.unit == "vectors" else len(self.hashes)


class Features:
    def __init__(self, words: Words, fitted: list[_Fitted]) -> None:
        self.words = words
        self._fitted = fitted

    @classmethod
    def fit(
        cls, blocks: list[FeatureBlock], words: Words, train: Inputs, vectors: str | None, seed: int, notes: list[str]
    ) -> "Features":
        return cls(words, [_fit(block, words, train, vectors, seed, notes) for block in blocks])

    @property
    def width(self) -> int:
        return sum(fitted.width for fitted in self._fitted)

    def is_ngram(self) -> np.ndarray:
        return np.repeat([f.block.unit != "vectors" for f in self._fitted], [f.width for f in self._fitted]).astype(
            bool
        )

    def of(self, inputs: Inputs) -> sparse.csr_matrix:
        def joined() -> sparse.csr_matrix:
            blocks = [self._transform(fitted, inputs) for fitted in self._fitted]
            return sparse.hstack(blocks or [sparse.csr_matrix((len(inputs), 0))], format="csr", dtype=np.float32)

        return inputs.derived(("features", self.words.folder.key, *(fitted.key for fitted in self._fitted)), joined)

    def _transform(self, fitted: _Fitted, inputs: Inputs) -> sparse.csr_matrix:
        parts = []
        for count, ngrams in _ngrams(fitted.block, self.words, inputs):
            columns = fitted.index.get_indexer(ngrams.values)
            known = columns >= 0
            parts.append(_weigh(fitted, _count(ngrams.rows[known], columns[known], (count, len(fitted.hashes)))))
        return sparse.vstack(parts, format="csr")

    def save(self, folder: Path) -> None:
        arrays = {f"{n}.{part}": getattr(f, part) for n, f in enumerate(self._fitted) for part in ("hashes", "weights")}
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / _FILE)

    @classmethod
    def load(cls, folder: Path, blocks: list[FeatureBlock], words: Words) -> "Features":
        arrays = load_file(folder / _FILE)
        return cls(words, [_Fitted(b, arrays[f"{n}.hashes"], arrays[f"{n}.weights"]) for n, b in enumerate(blocks)])


def _ngrams(block: FeatureBlock, words: Words, inputs: Inputs) -> Iterator[tuple[int, Symbols]]:
    texts: list = words.characters_of(inputs) if block.unit == "characters" else words.of(inputs)
    symbols = Symbols.of_characters if block.unit == "characters" else Symbols.of_words
    chunk_of_text = np.cumsum([len(text) for text in texts]) // _CHUNK_SYMBOLS
    edges = [0, *(np.flatnonzero(np.diff(chunk_of_text)) + 1), len(texts)]
    for start, end in zip(edges, edges[1:], strict=False):  # noqa: RUF007
        yield end - start, symbols(texts[start:end]).ngrams(*block.ngrams)


def _count(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_matrix:
    # One sort of packed keys is several times faster than scipy's summing of duplicates.
    cells, counts = np.unique((rows.astype(np.int64) << 32) | columns, return_counts=True)
    starts = np.searchsorted(cells, np.arange(shape[0] + 1) << 32)
    return sparse.csr_matrix((counts.astype(np.float32), cells & 0xFFFFFFFF, starts), shape=shape)


def _fit(block: FeatureBlock, words: Words, train: Inputs, vectors: str | None, seed: int, notes: list[str]) -> _Fitted:
    if block.unit == "vectors":
        vocabulary, table = word_vectors(
            words, train, file=vectors, method="fasttext", size=block.size, most=_VECTOR_WORDS, seed=seed, notes=notes
        )
        return _Fitted(block, hash_strings(vocabulary), table.astype(np.float32))
    return train.derived(
        ("vocabulary", words.folder.key, block.model_dump_json()), lambda: _vocabulary(block, words, train)
    )


def _vocabulary(block: FeatureBlock, words: Words, train: Inputs) -> _Fitted:
    seen, frequencies = [], []
    for count, ngrams in _ngrams(block, words, train):
        columns, hashes = pd.factorize(ngrams.values)
        seen.append(hashes)
        frequencies.append(_count(ngrams.rows, columns, (count, len(hashes))).getnnz(axis=0))
    columns, hashes = pd.factorize(np.concatenate(seen))
    texts_with = np.bincount(columns, np.concatenate(frequencies))
    # An n-gram of a single text teaches nothing about another.
    usable = min(block.max_features, int((texts_with > 1).sum()) or len(hashes))
    kept = np.lexsort((hashes, -texts_with))[:usable]
    return _Fitted(block, hashes[kept], (np.log((1 + len(train)) / (1 + texts_with[kept])) + 1).astype(np.float32))


def _weigh(fitted: _Fitted, counts: sparse.csr_matrix) -> sparse.csr_matrix:
    block = fitted.block
    if block.unit == "vectors":
        totals = np.maximum(np.asarray(counts.sum(axis=1)), 1) if block.pooling == "mean" else 1
        return sparse.csr_matrix(counts @ fitted.weights / totals)
    if block.weighting == "tfidf":
        counts.data = (1 + np.log(counts.data)) * fitted.weights[counts.indices]
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        counts.data /= np.sqrt(np.bincount(rows, counts.data**2))[rows].astype(np.float32)
    return counts
