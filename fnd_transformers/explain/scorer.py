"""A model as a function of which units are kept."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from fnd_transformers.explain.units import Units

_BATCH_CHARACTERS = 1_000_000


class Scorer:
    """Scores each distinct sample once, in batches of bounded size."""

    def __init__(self, units: Units, probability: Callable[[list[str]], np.ndarray]) -> None:
        self.units = units
        self.probability = probability
        self._known: dict[bytes, float] = {}

    @property
    def calls(self) -> int:
        return len(self._known)

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        keys = [row.tobytes() for row in np.packbits(masks, axis=1)]
        new = {key: row for row, key in enumerate(keys) if key not in self._known}
        texts, values = self.units.texts(masks[list(new.values())]), []
        while batch := list(islice(texts, max(1, _BATCH_CHARACTERS // len(self.units.text)))):
            values += self.probability(batch).tolist()
        self._known.update(zip(new, values, strict=True))
        return np.array([self._known[key] for key in keys])
