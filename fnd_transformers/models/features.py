"""Texts to a sparse matrix of n-gram weights and pooled word vectors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file
from scipy import sparse

from fnd_transformers.models.contract import Inputs, Job
from fnd_transformers.models.specs import FeatureBlock
from fnd_transformers.models.vectors import word_vectors
from fnd_transformers.models.words import Words
from fnd_transformers.text.ngrams import Symbols, hash_strings

_FILE = "features.safetensors"
# Texts are turned into n-grams this many symbols at a time, which bounds the scratch memory.
_CHUNK_SYMBOLS = 500_000
_VECTOR_WORDS = 50_000
_EDGE_CHARACTERS = 40


@dataclass
class _Fitted:
    block: FeatureBlock
    hashes: np.ndarray
    weights: np.ndarray
    """Each n-gram's inverse document frequency or class ratio, or each word's vector."""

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
        cls, blocks: list[FeatureBlock], words: Words, job: Job, vectors: str | None, notes: list[str]
    ) -> "Features":
        return cls(words, [_fit(block, words, job, vectors, notes) for block in blocks])

    @classmethod
    def without_labels(cls, blocks: list[FeatureBlock], words: Words, inputs: Inputs) -> sparse.csr_matrix:
        """The n-gram matrix of `inputs`, in their own vocabulary."""
        return cls(words, [_vocabulary(block, words, inputs) for block in blocks]).of(inputs)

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
        return sparse.vstack([_weigh(fitted, counts) for counts in _counts(fitted, self.words, inputs)], format="csr")

    def save(self, folder: Path) -> None:
        arrays = {f"{n}.{part}": getattr(f, part) for n, f in enumerate(self._fitted) for part in ("hashes", "weights")}
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / _FILE)

    @classmethod
    def load(cls, folder: Path, blocks: list[FeatureBlock], words: Words) -> "Features":
        arrays = load_file(folder / _FILE)
        return cls(words, [_Fitted(b, arrays[f"{n}.hashes"], arrays[f"{n}.weights"]) for n, b in enumerate(blocks)])


def _ngrams(block: FeatureBlock, words: Words, inputs: Inputs) -> Iterator[tuple[int, Symbols]]:
    texts: list = words.of(inputs) if block.unit in {"words", "vectors"} else words.characters_of(inputs)
    if block.unit == "edges":
        texts = [f"\2{text[:_EDGE_CHARACTERS]}\0{text[-_EDGE_CHARACTERS:]}\3" for text in texts]
    if block.unit == "length":
        # Overlapping bands of the logarithm, so that texts of like length share most of theirs.
        texts = ["".join(chr(int(6 * np.log(len(text))) + band) for band in range(4)) for text in texts]
    symbols = Symbols.of_words if block.unit in {"words", "vectors"} else Symbols.of_characters
    chunk_of_text = np.cumsum([len(text) for text in texts]) // _CHUNK_SYMBOLS
    edges = [0, *(np.flatnonzero(np.diff(chunk_of_text)) + 1), len(texts)]
    for start, end in zip(edges, edges[1:], strict=False):  # noqa: RUF007
        yield end - start, symbols(texts[start:end]).ngrams(*block.ngrams)


def _counts(fitted: _Fitted, words: Words, inputs: Inputs) -> Iterator[sparse.csr_matrix]:
    """How often each text has each n-gram of the vocabulary, some texts at a time."""
    if inputs.origin:
        whole, rows = inputs.origin
        key = ("counts", words.folder.key, fitted.block.unit, fitted.block.ngrams, hash(fitted.hashes.tobytes()))
        yield whole.derived(key, lambda: sparse.vstack(list(_counts(fitted, words, whole)), format="csr"))[rows]
        return
    for count, ngrams in _ngrams(fitted.block, words, inputs):
        columns = fitted.index.get_indexer(ngrams.values)
        known = columns >= 0
        yield _count(ngrams.rows[known], columns[known], (count, len(fitted.hashes)))


def _count(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_matrix:
    # One sort of packed keys is several times faster than scipy's summing of duplicates.
    cells, counts = np.unique((rows.astype(np.int64) << 32) | columns, return_counts=True)
    starts = np.searchsorted(cells, np.arange(shape[0] + 1) << 32)
    return sparse.csr_matrix((counts.astype(np.float32), cells & 0xFFFFFFFF, starts), shape=shape)


def _fit(block: FeatureBlock, words: Words, job: Job, vectors: str | None, notes: list[str]) -> _Fitted:
    texts = job.train.whole
    if block.unit == "vectors":
        vocabulary, table = word_vectors(
            words,
            texts,
            file=vectors,
            method="fasttext",
            size=block.size,
            most=_VECTOR_WORDS,
            seed=job.seed,
            notes=notes,
        )
        return _Fitted(block, hash_strings(vocabulary), table.astype(np.float32))
    fitted = _vocabulary(block, words, texts)
    return replace(fitted, weights=_ratios(fitted, words, job)) if block.weighting == "ratios" else fitted


def _ratios(fitted: _Fitted, words: Words, job: Job) -> np.ndarray:
    """Naive Bayes' log-count ratio of each class to the rest, at its largest (Wang and Manning's NB-SVM)."""
    counts = sparse.vstack(list(_counts(fitted, words, job.train)), format="csr")
    own = np.stack([counts[job.train_labels == label].getnnz(axis=0) for label in np.unique(job.train_labels)])
    own_share, rest_share = (
        (side + 1) / (side + 1).sum(axis=1, keepdims=True) for side in (own, own.sum(axis=0) - own)
    )
    return (np.abs(np.log(own_share / rest_share)).max(axis=0) * (own.sum(axis=0) > 1)).astype(np.float32)


def _vocabulary(block: FeatureBlock, words: Words, train: Inputs) -> _Fitted:
    key = ("vocabulary", words.folder.key, block.unit, block.ngrams, block.max_features)
    return _Fitted(block, *train.derived(key, lambda: _commonest(block, words, train)))


def _commonest(block: FeatureBlock, words: Words, train: Inputs) -> tuple[np.ndarray, np.ndarray]:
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
    return hashes[kept], (np.log((1 + len(train)) / (1 + texts_with[kept])) + 1).astype(np.float32)


def _weigh(fitted: _Fitted, counts: sparse.csr_matrix) -> sparse.csr_matrix:
    block = fitted.block
    if block.unit == "vectors":
        totals = np.maximum(np.asarray(counts.sum(axis=1)), 1) if block.pooling == "mean" else 1
        return sparse.csr_matrix(counts @ fitted.weights * block.scale / totals)
    if block.weighting != "counts":
        counts.data = (1 + np.log(counts.data) if block.weighting == "tfidf" else 1) * fitted.weights[counts.indices]
        counts.eliminate_zeros()
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        counts.data /= np.sqrt(np.bincount(rows, counts.data**2))[rows].astype(np.float32)
    counts.data *= block.scale
    return counts
