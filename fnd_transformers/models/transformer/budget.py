"""Scaling the text length and the epochs to a corpus, and foreseeing the time that it takes."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from fnd_transformers.models.contract import Inputs

_LENGTHS = (128, 192, 256, 384, 512)
_WORTHWHILE_EPOCHS = 2
_MOST_EPOCHS = 4
# A tiny corpus needs more passes than that to take enough steps.
_FEWEST_STEPS = 80
_TIMED_TEXTS = 24


def choose_length(tokens: Sequence[int], budget: int, limit: int) -> int:
    """The longest that leaves the budget a few epochs, and no longer than nearly every text needs."""
    enough = np.quantile(tokens, 0.99)
    chosen = _LENGTHS[0]
    for length in _LENGTHS[1:]:
        if chosen < enough and np.minimum(tokens, length).sum() * _WORTHWHILE_EPOCHS <= budget:
            chosen = length
    return min(chosen, limit)


def choose_epochs(epoch_tokens: int, epoch_steps: int, budget: int, enough_steps: int | None) -> float:
    most = max(_MOST_EPOCHS, min(20, -(-_FEWEST_STEPS // epoch_steps)))
    if enough_steps:
        most = min(most, max(_WORTHWHILE_EPOCHS, round(enough_steps / epoch_steps)))
    return float(np.clip(budget // epoch_tokens, 1, most))


def seconds_per_text(work: Callable[[Inputs], object], inputs: Inputs) -> float:
    """Timed on a few texts that span the lengths, after one that wakes the weights."""
    order = np.argsort([len(text) for text in inputs.texts], kind="stable")
    rows = order[((np.arange(_TIMED_TEXTS) + 0.5) / _TIMED_TEXTS * len(order)).astype(int)]
    work(inputs.part(rows[:1]))
    started = time.perf_counter()
    work(inputs.part(rows))
    return (time.perf_counter() - started) / _TIMED_TEXTS
