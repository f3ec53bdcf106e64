"""The weights that LIME converges to, in closed form.

LIME removes k of d units, with k uniform in 1..d, weighs each sample by a kernel of k alone, and fits a linear model.
Every unit is treated alike, so the fit's normal equations need no samples: each weight is a plain expectation,
E[influence(mask) * f(mask)].
"""

from dataclasses import dataclass

import numpy as np

KERNEL_WIDTH = 25
STOCK_SAMPLES = 5000


@dataclass(frozen=True)
class Estimate:
    weights: np.ndarray
    errors: np.ndarray
    """Each weight's standard error."""
    fit: float
    """The share of the model's variation that the weights account for (weighted R²)."""


def kernel(kept: np.ndarray, units: int) -> np.ndarray:
    return np.exp(-0.5 * (100 * (1 - np.sqrt(kept / units)) / KERNEL_WIDTH) ** 2)


class Target:
    """For two units or more. Arrays are indexed by the number of units kept, 0 to d - 1."""

    def __init__(self, units: int) -> None:
        self.units = units
        sizes = np.arange(units)
        self.mass = kernel(sizes, units) / kernel(sizes, units).sum()
        self.share = sizes / units
        self.mean_share = self.mass @ self.share
        # The masks' covariance has two eigenvalues: one for which units are kept, one for how many.
        self._which = self.mass @ (self.share * (1 - self.share)) * units / (units - 1)
        self._how_many = self.mass @ (self.share - self.mean_share) ** 2 * units
        self.slope = 1 / self._which
        self.offset = (self.share - self.mean_share) / self._how_many - self.share / self._which
        self.influence_norm = sizes * (self.slope + self.offset) ** 2 + (units - sizes) * self.offset**2
        """The squared length of a mask's influence, which depends only on its size."""

    def influence(self, masks: np.ndarray) -> np.ndarray:
        return self.slope * masks + self.offset[masks.sum(axis=1), None]


def residuals_of(masks: np.ndarray, values: np.ndarray, importance: np.ndarray, weights: np.ndarray) -> np.ndarray:
    residuals = values - masks @ weights
    return residuals - np.average(residuals, weights=importance)


def local_fit(masks: np.ndarray, values: np.ndarray, importance: np.ndarray, weights: np.ndarray) -> float:
    variation = importance @ (values - np.average(values, weights=importance)) ** 2
    left = importance @ residuals_of(masks, values, importance, weights) ** 2
    return float(np.clip(1 - left / variation, 0, 1)) if variation > 1e-12 else 1.0
