"""Forming batches for prediction."""

from collections.abc import Iterator

import numpy as np


def batches_by_cost(costs: np.ndarray, budget: int) -> Iterator[np.ndarray]:
    """Rows of like length together, up to a budget of tokens."""
    order = np.argsort(-costs, kind="stable")
    start = 0
    while start < len(order):
        size = min(max(1, budget // max(1, costs[order[start]])), 512)
        yield order[start : start + size]
        start += size
