"""Finding near-duplicate texts in about linear time."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from fnd_transformers.text.ngrams import Symbols
from fnd_transformers.text.scripts import without_addresses
from fnd_transformers.text.words import split_words

# Near-duplicates share half of their word pairs, or four fifths of the shorter one's if that is not a mere phrase.
_SHARED = 0.5
_CONTAINED = 0.8
_SHORTEST_CONTAINED = 10

_BANDS = 48
_NEIGHBOURS = 3


def near_duplicate_pairs(texts: Sequence[str]) -> np.ndarray:
    """Pairs of positions, as an array of two columns. Enough of them are given to connect each cluster."""
    words = [split_words(without_addresses(text).casefold()) or [text] for text in texts]
    # The end mark gives a one-word text a pair too.
    shingles = Symbols.of_words([[*text, ""] for text in words]).ngrams(2, 2)
    pairs = _candidates(shingles, len(texts))
    _, columns = np.unique(shingles.values, return_inverse=True)
    present = sparse.csr_array((np.ones(len(columns), dtype=bool), (shingles.rows, columns)))
    sizes = np.diff(present.indptr)
    chunks = np.array_split(pairs, 1 + int(sizes[pairs].sum()) // 5_000_000)
    shared = np.concatenate([present[chunk[:, 0]].multiply(present[chunk[:, 1]]).sum(axis=1) for chunk in chunks])
    shorter, union = sizes[pairs].min(axis=1), sizes[pairs].sum(axis=1) - shared
    return pairs[(shared >= _SHARED * union) | ((shared >= _CONTAINED * shorter) & (shorter >= _SHORTEST_CONTAINED))]


def _candidates(shingles: Symbols, count: int) -> np.ndarray:
    """MinHash: texts that share many shingles tend to share the smallest one under a random ordering."""
    starts = np.searchsorted(shingles.rows, np.arange(count))
    multipliers = np.random.RandomState(0).randint(1, 2**63, size=(_BANDS + 1), dtype=np.uint64) | np.uint64(1)
    minima = [np.minimum.reduceat(shingles.values * multiplier, starts) for multiplier in multipliers]
    found = []
    for band in range(_BANDS):
        # Each text meets only a few neighbours, so that a common phrase does not cost quadratic time.
        # Further minima break ties, which puts the most alike next to each other.
        order = np.lexsort((minima[band - 1], minima[band + 1], minima[band]))
        for distance in range(1, _NEIGHBOURS + 1):
            left, right = order[:-distance], order[distance:]
            same = minima[band][left] == minima[band][right]
            found.append(np.minimum(left, right)[same] * count + np.maximum(left, right)[same])
    return np.column_stack(np.divmod(np.unique(np.concatenate(found)), count))


def copy_groups(texts: Sequence[str]) -> np.ndarray:
    """A group number for each text, equal for copies and near-copies."""
    return connected_groups(len(texts), np.vstack([equal_pairs(texts), near_duplicate_pairs(texts)]))


def connected_groups(count: int, pairs: np.ndarray) -> np.ndarray:
    """A group number for each position, equal for those that pairs connect."""
    from scipy.sparse.csgraph import connected_components

    graph = sparse.coo_array((np.ones(len(pairs), dtype=bool), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def equal_pairs(values: Sequence[str]) -> np.ndarray:
    """Each position paired with the first that has its value. An empty value equals nothing."""
    first: dict[str, int] = {}
    pairs = [(first.setdefault(value, place), place) for place, value in enumerate(values) if value]
    return np.array([pair for pair in pairs if pair[0] != pair[1]], dtype=np.int64).reshape(-1, 2)
