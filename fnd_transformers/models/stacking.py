"""Learning how to combine members from their predictions on held-out rows."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from fnd_transformers.evaluation.metrics import macro_f1
from fnd_transformers.models.balance import class_weights

_BOOSTER = "stacker.ubj"
# In rows' worth of evidence: how firmly the weights start out equal.
_PRIOR = 2.0
# Macro-F1 is made smooth by counting sharpened probabilities, so that no single row places the threshold.
_SHARPNESS = 5
_LEAST_SAY = 0.05


class Stacker:
    """Takes log-probabilities shaped (rows, members, classes).

    It starts from their mean and learns corrections, so that a small validation split cannot make it wild.
    """

    def __init__(self, weights: np.ndarray, shifts: np.ndarray, booster: Any = None) -> None:
        self.weights = weights
        self.shifts = shifts
        self.booster = booster

    @classmethod
    def fit(cls, members: np.ndarray, truth: np.ndarray, boosted: bool, shifted: bool, seed: int) -> "Stacker":
        """`shifted` also moves the threshold between the classes to where macro-F1 is highest."""
        from scipy.optimize import minimize

        _, present = np.unique(truth, return_inverse=True)
        importance = class_weights(present, "weights")[present]
        equal = np.full(members.shape[1], 1 / members.shape[1])

        def loss(parameters: np.ndarray) -> float:
            trial = cls(*np.split(parameters, [len(equal)]))
            fitted = log_softmax(trial.logits(members), axis=1)[np.arange(len(truth)), truth]
            return float(-importance @ fitted + _PRIOR * ((trial.weights - equal) ** 2).sum())

        shifts = np.zeros(members.shape[2])
        bounds = [(0, None)] * len(equal) + [(None, None) if shifted else (0, 0)] * len(shifts)
        stacker = cls(*np.split(minimize(loss, np.append(equal, shifts), bounds=bounds).x, [len(equal)]))
        if boosted:
            import xgboost

            settings = {"objective": "multi:softprob", "num_class": members.shape[2], "seed": seed}
            settings |= {"max_depth": 2, "eta": 0.05, "min_child_weight": 5, "lambda": 10}
            stacker.booster = xgboost.train(settings, stacker._matrix(members, label=truth, weight=importance), 40)
        if shifted:
            logits, classes = stacker.logits(members), np.eye(members.shape[2])[truth]

            def shortfall(shifts: np.ndarray) -> float:
                confusion = classes.T @ softmax(_SHARPNESS * (logits + shifts), axis=1)
                return float(shifts @ shifts - len(truth) * macro_f1(confusion))

            stacker.shifts = stacker.shifts + minimize(shortfall, shifts).x
        return stacker

    def drop_unused(self) -> np.ndarray:
        """Forget the members that have next to no say, and return which remain."""
        used = (self.weights >= _LEAST_SAY * self.weights.max()) | (self.booster is not None)
        self.weights = self.weights[used]
        return used

    def _linear(self, members: np.ndarray) -> np.ndarray:
        return np.einsum("rmc,m->rc", members, self.weights)

    def _matrix(self, members: np.ndarray, **targets: np.ndarray) -> Any:
        import xgboost

        return xgboost.DMatrix(np.exp(members).reshape(len(members), -1), base_margin=self._linear(members), **targets)

    def logits(self, members: np.ndarray) -> np.ndarray:
        if self.booster is None:
            return self._linear(members) + self.shifts
        return self.booster.predict(self._matrix(members), output_margin=True) + self.shifts

    def save(self, folder: Path) -> dict[str, list[float]]:
        if self.booster is not None:
            self.booster.save_model(folder / _BOOSTER)
        return {"weights": self.weights.tolist(), "shifts": self.shifts.tolist()}

    @classmethod
    def load(cls, folder: Path, state: dict[str, list[float]], boosted: bool) -> "Stacker":
        stacker = cls(np.array(state["weights"]), np.array(state["shifts"]))
        if boosted:
            import xgboost

            stacker.booster = xgboost.Booster(model_file=folder / _BOOSTER)
        return stacker
