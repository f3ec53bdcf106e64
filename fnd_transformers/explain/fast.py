"""LIME's weights from far fewer model calls.

The weights are linear in the model. So they equal a surrogate's, which come from free samples, plus those of the
model's residuals from it, which are small and need few. Residuals are always taken from a surrogate that did not see
them, which keeps the estimate unbiased and its intervals honest.
"""

from itertools import product

import numpy as np
from scipy.special import comb

from fnd_transformers.explain.scorer import Scorer
from fnd_transformers.explain.surrogate import Surrogate
from fnd_transformers.explain.target import STOCK_SAMPLES, Estimate, Target, local_fit, residuals_of

EXACT_UNITS = 9
_FOLDS = 5
_FIRST_SAMPLES = 400
_FEWEST_SAMPLES = 600
# Stop at this share of the variance that stock LIME would have on the same text.
_VARIANCE_SHARE = 0.7
_TOP_WORDS = 3
_FREE_ORDERS = 4000


def estimate_exactly(scorer: Scorer) -> Estimate:
    units = len(scorer.units)
    every = np.array(list(product([False, True], repeat=units)))
    values = scorer(every)
    if units == 1:
        return Estimate(np.diff(values), np.zeros(1), 1.0)
    masks, values, target = every[:-1], values[:-1], Target(units)
    sizes = masks.sum(axis=1)
    importance = target.mass[sizes] / comb(units, sizes)
    weights = (importance * values) @ target.influence(masks)
    return Estimate(weights, np.zeros(units), local_fit(masks, values, importance, weights))


def estimate_fast(scorer: Scorer, samples: int | None, seed: int) -> Estimate:
    """`samples` caps the model calls. Without it, sampling stops once it is more accurate than stock LIME."""
    most = samples or STOCK_SAMPLES
    if len(scorer.units) <= EXACT_UNITS or (samples and 2 ** len(scorer.units) <= samples):
        return estimate_exactly(scorer)
    sampler = _Sampler(scorer, np.random.default_rng(seed))
    wanted = min(most, _FIRST_SAMPLES)
    while True:
        sampler.draw(wanted - len(sampler.values))
        if wanted == most or (shortfall := max(sampler.shortfall(), _FEWEST_SAMPLES / wanted)) <= 1:
            return sampler.estimate()
        # The surrogate improves as it goes, so the gap closes faster than in proportion.
        wanted = min(most, int(wanted * np.clip(shortfall**0.7, 1.2, 1.8)))


class _Sampler:
    def __init__(self, scorer: Scorer, random: np.random.Generator) -> None:
        self.scorer, self.random = scorer, random
        units = len(scorer.units)
        self.target = Target(units)
        self.surrogates = [Surrogate(units) for _ in range(_FOLDS)]
        self.masks, self.values = np.empty((0, units), dtype=bool), np.empty(0)
        self._expected_draws = np.zeros(units)
        self._residual_power = np.ones(units)

    def draw(self, count: int) -> None:
        """Sizes are drawn by variance over cost: heavily cut texts vary most, and are the cheapest to score."""
        target = self.target
        cost = target.share + self.scorer.units.fixed_share / 2 + 0.05
        chances = target.mass * np.sqrt(target.influence_norm * self._residual_power / cost)
        chances /= chances.sum()
        sizes = self.random.choice(target.units, count, p=chances)
        masks = self.random.permuted(np.arange(target.units) < sizes[:, None], axis=1)
        self.masks, self.values = np.vstack([self.masks, masks]), np.concatenate([self.values, self.scorer(masks)])
        self._expected_draws += count * chances
        self._refit()

    def _refit(self) -> None:
        target, sizes = self.target, self.masks.sum(axis=1)
        self.importance = target.mass[sizes] / self._expected_draws[sizes]
        self.folds = np.arange(len(sizes)) % _FOLDS
        self.residuals = np.empty(len(sizes))
        leverage = self.importance**2 * target.influence_norm[sizes]
        for fold, surrogate in enumerate(self.surrogates):
            held = self.folds == fold
            surrogate.fit(self.masks[~held], self.values[~held], leverage[~held])
            self.residuals[held] = self.values[held] - surrogate(self.masks[held])
        nearness = np.exp(-0.5 * ((target.share[:, None] - target.share[sizes]) / 0.08) ** 2)
        # The floor keeps drawing sizes that have looked quiet so far.
        floor = 0.2 * np.average(self.residuals**2, weights=self.importance) + 1e-20
        self._residual_power = nearness @ self.residuals**2 / (nearness.sum(axis=1) + 1e-9) + floor

    def _combine(self, orders: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights, their variance from the model's samples, and their variance from the free ones."""
        pulls = (self.importance * self.residuals)[:, None] * self.target.influence(self.masks)
        shares = np.bincount(self.folds) / len(self.folds)
        means, variances = zip(
            *(s.lime_weights(self.target, orders, self.random) for s in self.surrogates), strict=True
        )
        return shares @ means + pulls.sum(axis=0), len(pulls) * pulls.var(axis=0), shares**2 @ variances

    def shortfall(self) -> float:
        """How many times too large the variance still is."""
        target, sizes = self.target, self.masks.sum(axis=1)
        weights, variance, _ = self._combine(_FREE_ORDERS // 20)
        misfit = residuals_of(self.masks, self.values, self.importance, weights)
        stock = self.importance @ (target.units * target.mass[sizes] * target.influence_norm[sizes] * misfit**2)
        accuracy = variance.sum() / max(_VARIANCE_SHARE * stock / STOCK_SAMPLES, 1e-14)
        # The top words are settled when each is clear of zero, or when stock LIME could not do much better either.
        top = np.argsort(-np.abs(weights))[:_TOP_WORDS]
        doubt = (9 * variance[top] / np.maximum(weights[top] ** 2, 1e-20)).max()
        return float(max(accuracy, min(doubt, 2 * accuracy)))

    def estimate(self) -> Estimate:
        weights, variance, free_variance = self._combine(_FREE_ORDERS)
        fit = local_fit(self.masks, self.values, self.importance, weights)
        return Estimate(weights, np.sqrt(variance + free_variance), fit)
