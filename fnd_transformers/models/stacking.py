"""Learning how to combine members from their predictions on held-out rows."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import log_softmax

from fnd_transformers.models.balance import class_weights

_BOOSTER = "stacker.ubj"
# In rows' worth of evidence: how firmly the weights start out equal.
_PRIOR = 2.0


class Stacker:
    """Takes log-probabilities shaped (rows, members, classes).

    It starts from their mean and learns corrections, so that a small validation split cannot make it wild.
    """

    def __init__(self, weights: np.ndarray, booster: Any = None) -> None:
        self.weights = weights
        self.booster = booster

    @classmethod
    def fit(cls, members: np.ndarray, truth: np.ndarray, boosted: bool, seed: int) -> "Stacker":
        from scipy.optimize import minimize

        _, present = np.unique(truth, return_inverse=True)
        importance = class_weights(present, "weights")[present]
        equal = np.full(members.shape[1], 1 / members.shape[1])

        def loss(weights: np.ndarray) -> float:
            fitted = log_softmax(np.einsum("rmc,m->rc", members, weights), axis=1)[np.arange(len(truth)), truth]
            return float(-importance @ fitted + _PRIOR * ((weights - equal) ** 2).sum())

        stacker = cls(minimize(loss, equal, bounds=[(0, None)] * len(equal)).x)
        if boosted:
            import xgboost

            settings = {"objective": "multi:softprob", "num_class": members.shape[2], "seed": seed}
            settings |= {"max_depth": 2, "eta": 0.05, "min_child_weight": 5, "lambda": 10}
            stacker.booster = xgboost.train(settings, stacker._matrix(members, label=truth, weight=importance), 40)
        return stacker

    def _linear(self, members: np.ndarray) -> np.ndarray:
        return np.einsum("rmc,m->rc", members, self.weights)

    def _matrix(self, members: np.ndarray, **targets: np.ndarray) -> Any:
        import xgboost

        return xgboost.DMatrix(np.exp(members).reshape(len(members), -1), base_margin=self._linear(members), **targets)

    def logits(self, members: np.ndarray) -> np.ndarray:
        if self.booster is None:
            return self._linear(members)
        return self.booster.predict(self._matrix(members), output_margin=True)

    def save(self, folder: Path) -> list[float]:
        if self.booster is not None:
            self.booster.save_model(folder / _BOOSTER)
        return self.weights.tolist()

    @classmethod
    def load(cls, folder: Path, weights: list[float], boosted: bool) -> "Stacker":
        if not boosted:
            return cls(np.array(weights))
        import xgboost

        return cls(np.array(weights), xgboost.Booster(model_file=folder / _BOOSTER))
