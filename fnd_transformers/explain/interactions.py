"""What a sum over the units leaves out: kernel ridge regression on the surrogate's residuals."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from fnd_transformers.explain.surrogate import Surrogate

_MOST_SAMPLES = 1000
_NARROWNESS = 3.0
_NOISE = 0.4
_MASKS_AT_ONCE = 512


class Interactions:
    """Two masks are alike if they keep the same units, above all those that matter most."""

    def __init__(self, surrogate: Surrogate, masks: np.ndarray, values: np.ndarray) -> None:
        self.surrogate = surrogate
        strength = np.abs(surrogate.terms) + 1e-12
        self._emphasis = np.sqrt(0.3 + 0.7 * strength / strength.mean()).astype(np.float32)
        # The latest samples were drawn where the residuals are largest.
        masks, values = masks[-_MOST_SAMPLES:], values[-_MOST_SAMPLES:]
        self._places = self._place(masks)
        likeness = self._likeness(masks) + _NOISE * np.eye(len(masks), dtype=np.float32)
        residuals = (values - surrogate(masks)) / self._spread(masks)
        self._pulls = cho_solve(cho_factor(likeness, check_finite=False), residuals.astype(np.float32))

    def _place(self, masks: np.ndarray) -> np.ndarray:
        """On the unit sphere. The extra coordinate gives the empty text a place."""
        places = np.column_stack([masks * self._emphasis, np.ones(len(masks), dtype=np.float32)])
        return places / np.linalg.norm(places, axis=1, keepdims=True)

    def _likeness(self, masks: np.ndarray) -> np.ndarray:
        likeness = (_NARROWNESS * self._place(masks)) @ self._places.T
        likeness -= _NARROWNESS
        return np.exp(likeness, out=likeness)

    def _spread(self, masks: np.ndarray) -> np.ndarray:
        """Residuals are small where the sigmoid is flat."""
        level = self.surrogate.level(masks)
        return (level * (1 - level) + 0.01) ** 0.75

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        parts = np.array_split(masks, 1 + len(masks) // _MASKS_AT_ONCE)
        return np.concatenate([self._spread(part) * (self._likeness(part) @ self._pulls) for part in parts])
