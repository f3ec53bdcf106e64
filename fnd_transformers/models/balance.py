"""Evening out the classes and the languages of the training split."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

_NEIGHBOURS = 5


@dataclass(frozen=True)
class Examples:
    """Training examples as blends of two rows: `share` of the first and the rest of the second.

    A real row is a blend with itself. Only real-valued features are ever blended.
    """

    first: np.ndarray
    second: np.ndarray
    share: np.ndarray

    def blend(self, features: Any) -> Any:
        if len(self.first) == features.shape[0]:
            return features
        shares = np.concatenate([self.share, 1 - self.share]).astype(np.float32)
        places = (np.tile(np.arange(len(self.first)), 2), np.concatenate([self.first, self.second]))
        return sparse.csr_matrix((shares, places), shape=(len(self.first), features.shape[0])) @ features


def class_weights(labels: np.ndarray, method: str) -> np.ndarray:
    counts = np.bincount(labels)
    return len(labels) / (len(counts) * counts) if method == "weights" else np.ones(len(counts))


def balanced_examples(
    labels: np.ndarray, method: str, features: Callable[[], Any], seed: int, languages: np.ndarray | None = None
) -> Examples:
    """Every row once, and for `oversample` or `smote` enough more to match the largest class."""
    random = np.random.default_rng(seed)
    everything = np.arange(len(labels))
    if languages is not None and method != "none":
        everything = np.concatenate([everything, *_repeats(labels, languages, random)])
    first, second, share = [everything], [everything], [np.ones(len(everything))]
    counts = np.bincount(labels[everything])
    for label in np.flatnonzero(counts < counts.max()) if method in {"oversample", "smote"} else ():
        rows = np.flatnonzero(labels == label)
        drawn = random.integers(len(rows), size=counts.max() - counts[label])
        first.append(rows[drawn])
        if method == "smote" and len(rows) > 1:
            neighbours = _neighbours(features()[rows])
            second.append(rows[neighbours[drawn, random.integers(neighbours.shape[1], size=len(drawn))]])
            share.append(random.random(len(drawn)))
        else:
            second.append(rows[drawn])
            share.append(np.ones(len(drawn)))
    return Examples(np.concatenate(first), np.concatenate(second), np.concatenate(share))


def _repeats(labels: np.ndarray, languages: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """Each class of each language grows to the geometric mean of its size and the largest one's.

    Equal sizes would repeat a small language until it was learned by heart.
    """
    _, cells, sizes = np.unique(
        np.column_stack([labels, languages[: len(labels)]]), axis=0, return_inverse=True, return_counts=True
    )
    wanted = np.sqrt(sizes * sizes.max()).astype(int) - sizes
    return [np.resize(random.permutation(np.flatnonzero(cells == cell)), more) for cell, more in enumerate(wanted)]


def _neighbours(features: Any) -> np.ndarray:
    from sklearn import config_context
    from sklearn.neighbors import NearestNeighbors

    with config_context(working_memory=64):
        search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, features.shape[0] - 1)).fit(features)
        return search.kneighbors(return_distance=False)
