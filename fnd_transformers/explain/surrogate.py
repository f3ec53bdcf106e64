"""A cheap stand-in for the model: a sigmoid of a sum over the kept units."""

import numpy as np
from scipy.special import expit

from fnd_transformers.explain.target import Target

_PENALTY = 0.0015
_SIZE_TERMS = 4


class Surrogate:
    """Each unit's term is scaled by a power of the share kept, since many models average over their words."""

    def __init__(self, units: int) -> None:
        self.units = units
        share = (np.arange(units) + 1) / units
        self._scale = share**-0.5
        self._size_terms = np.column_stack([np.ones(units), share, share**2, np.log(share)])
        self.parameters = np.zeros(units + _SIZE_TERMS)
        self.low, self.span = 0.0, 1.0

    def _design(self, masks: np.ndarray) -> np.ndarray:
        sizes = masks.sum(axis=1)
        centred = (masks - sizes[:, None] / self.units) * self._scale[sizes, None]
        return np.hstack([centred, self._size_terms[sizes]])

    @property
    def terms(self) -> np.ndarray:
        return self.parameters[: self.units] - self.parameters[: self.units].mean()

    def level(self, masks: np.ndarray) -> np.ndarray:
        """From 0 to 1."""
        return expit(self._design(masks) @ self.parameters)

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        return self.low + self.span * self.level(masks)

    def fit(self, masks: np.ndarray, values: np.ndarray, importance: np.ndarray) -> None:
        """Weighted least squares by damped Gauss-Newton steps, carrying on from the last fit."""
        # A fine-tuned model's probability levels off short of 0 and 1, so the sigmoid spans what was seen.
        self.low, self.span = values.min(), max(np.ptp(values), 1e-9)
        design, wanted = self._design(masks), (values - self.low) / self.span
        importance = importance / importance.mean()
        penalty = np.full(len(self.parameters), _PENALTY)

        def loss(parameters: np.ndarray) -> float:
            return importance @ (wanted - expit(design @ parameters)) ** 2 + penalty @ parameters**2

        current = loss(self.parameters)
        for _ in range(25):
            fitted = expit(design @ self.parameters)
            slopes = design * (np.sqrt(importance) * fitted * (1 - fitted))[:, None]
            pull = slopes.T @ (np.sqrt(importance) * (wanted - fitted)) - penalty * self.parameters
            step = np.linalg.solve(slopes.T @ slopes + np.diag(penalty), pull)
            while (reached := loss(self.parameters + step)) > current and np.abs(step).max() > 1e-4:
                step /= 2
            self.parameters += step
            if reached > 0.99 * current:
                break
            current = reached

    def lime_weights(self, target: Target, orders: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Its own LIME weights and their variance, from free samples.

        Adding the units in a random order gives one mask of every size for the price of a running sum.
        """
        units, terms = self.units, self.terms
        order = random.permuted(np.tile(np.arange(units), (orders, 1)), axis=1)

        def running(per_unit: np.ndarray) -> np.ndarray:
            added = per_unit[order]
            return added.cumsum(axis=1) - added

        def influences(values: np.ndarray) -> np.ndarray:
            pulls = values * target.mass
            after = pulls.sum(axis=1, keepdims=True) - pulls.cumsum(axis=1)
            each = np.empty_like(pulls)
            np.put_along_axis(each, order, target.slope * after + (pulls @ target.offset)[:, None], axis=1)
            return each

        values = self.low + self.span * expit(running(terms) * self._scale + self._size_terms @ self.parameters[units:])
        # What depends on the size alone, and a linear part, have exact weights. Only the rest is left to chance.
        by_size = values.mean(axis=0)
        values -= by_size
        sums = running(terms)
        linear = (values * sums).mean(axis=0) @ target.mass / max((sums**2).mean(axis=0) @ target.mass, 1e-30)
        rest = influences(values - linear * sums)
        exact = linear * terms + (target.mass * by_size) @ (target.slope * target.share + target.offset)
        return exact + rest.mean(axis=0), rest.var(axis=0) / orders
