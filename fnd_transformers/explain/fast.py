"""LIME's weights from far fewer model calls.

The weights are linear in the model. So they equal a surrogate's, which come from free samples, plus those of the
model's residuals from it, which are small and need few. Residuals are always taken from a surrogate that did not see
them, which keeps the estimate unbiased and its intervals honest.
"""

from itertools import product

import numpy as np
from scipy.special import comb
from threadpoolctl import ThreadpoolController

from fnd_transformers.explain.interactions import Interactions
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
# Interactions cost more to fit than a few hundred samples of a cheap model, so they wait until this many are foreseen.
_HARD_SAMPLES = 1000
# Their own weights are sampled until that adds this share to the variance.
_FREE_SHARE = 0.1
_MOST_FREE_SAMPLES = 100_000
_MOST_FREE_CELLS = 20_000_000
# NumPy's and SciPy's idle threads spin, and take the cores from each other and from the model.
_on_one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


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
        shortfall = sampler.shortfall()
        if wanted >= _FEWEST_SAMPLES and wanted * shortfall > _HARD_SAMPLES:
            sampler.fit_interactions()
            shortfall = sampler.shortfall()
        if wanted == most or (shortfall := max(shortfall, _FEWEST_SAMPLES / wanted)) <= 1:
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
        masks = self._random_masks(count, chances)
        self.masks, self.values = np.vstack([self.masks, masks]), np.concatenate([self.values, self.scorer(masks)])
        self._expected_draws += count * chances
        self._refit()

    def _random_masks(self, count: int, chances: np.ndarray) -> np.ndarray:
        sizes = self.random.choice(self.target.units, count, p=chances)
        return self.random.permuted(np.arange(self.target.units) < sizes[:, None], axis=1)

    @_on_one_thread
    def _refit(self) -> None:
        target, sizes = self.target, self.masks.sum(axis=1)
        self.importance = target.mass[sizes] / self._expected_draws[sizes]
        self.folds = np.arange(len(sizes)) % _FOLDS
        self.residuals = np.empty(len(sizes))
        self.interactions: list[Interactions] = []
        self.corrections = np.zeros(len(sizes))
        self.leverage = leverage = self.importance**2 * target.influence_norm[sizes]
        for fold, surrogate in enumerate(self.surrogates):
            held = self.folds == fold
            surrogate.fit(self.masks[~held], self.values[~held], leverage[~held])
            self.residuals[held] = self.values[held] - surrogate(self.masks[held])
        nearness = np.exp(-0.5 * ((target.share[:, None] - target.share[sizes]) / 0.08) ** 2)
        # The floor keeps drawing sizes that have looked quiet so far.
        floor = 0.2 * np.average(self.residuals**2, weights=self.importance) + 1e-20
        self._residual_power = nearness @ self.residuals**2 / (nearness.sum(axis=1) + 1e-9) + floor

    @_on_one_thread
    def fit_interactions(self) -> None:
        """Until the next draw. They are kept only if they shrink the residuals of the samples that they did not see."""
        found, corrections = [], np.empty(len(self.values))
        for fold, surrogate in enumerate(self.surrogates):
            held = self.folds == fold
            found.append(Interactions(surrogate, self.masks[~held], self.values[~held]))
            corrections[held] = found[-1](self.masks[held])
        if self.leverage @ (self.residuals - corrections) ** 2 < (1 - _FREE_SHARE) * self.leverage @ self.residuals**2:
            self.interactions, self.corrections = found, corrections

    def _sampled(self, masks: np.ndarray, weighted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights of a function, from its importance-weighted values, and their variance."""
        pulls = weighted[:, None] * self.target.influence(masks)
        return pulls.sum(axis=0), len(pulls) * pulls.var(axis=0)

    def _over_folds(self, each: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
        shares = np.bincount(self.folds) / len(self.folds)
        means, variances = zip(*each, strict=True)
        return shares @ means, shares**2 @ variances

    def _of_surrogates(self, orders: int) -> tuple[np.ndarray, np.ndarray]:
        return self._over_folds([own.lime_weights(self.target, orders, self.random) for own in self.surrogates])

    def _of_interactions(self) -> tuple[np.ndarray, np.ndarray]:
        left = self.leverage @ (self.residuals - self.corrections) ** 2
        wanted = len(self.values) * (self.leverage @ self.corrections**2) / (_FREE_SHARE * left + 1e-30)
        count = (
            int(np.clip(wanted, len(self.values), min(_MOST_FREE_SAMPLES, _MOST_FREE_CELLS // self.target.units)))
            // _FOLDS
        )
        chances, each = self._expected_draws / len(self.values), []
        for correct in self.interactions:
            masks = self._random_masks(count, chances)
            each.append(self._sampled(masks, (self.target.mass / chances / count)[masks.sum(axis=1)] * correct(masks)))
        return self._over_folds(each)

    def _of_the_rest(self) -> tuple[np.ndarray, np.ndarray]:
        return self._sampled(self.masks, self.importance * (self.residuals - self.corrections))

    @_on_one_thread
    def shortfall(self) -> float:
        """How many times too large the variance still is."""
        target, sizes = self.target, self.masks.sum(axis=1)
        weights = (
            self._of_surrogates(_FREE_ORDERS // 20)[0] + self._sampled(self.masks, self.importance * self.residuals)[0]
        )
        variance = self._of_the_rest()[1] * (1 + _FREE_SHARE * bool(self.interactions))
        misfit = residuals_of(self.masks, self.values, self.importance, weights)
        stock = self.importance @ (target.units * target.mass[sizes] * target.influence_norm[sizes] * misfit**2)
        accuracy = variance.sum() / max(_VARIANCE_SHARE * stock / STOCK_SAMPLES, 1e-14)
        # The top words are settled when each is clear of zero, or when stock LIME could not do much better either.
        top = np.argsort(-np.abs(weights))[:_TOP_WORDS]
        doubt = (9 * variance[top] / np.maximum(weights[top] ** 2, 1e-20)).max()
        return float(max(accuracy, min(doubt, 2 * accuracy)))

    @_on_one_thread
    def estimate(self) -> Estimate:
        parts = [self._of_surrogates(_FREE_ORDERS), self._of_the_rest()]
        weights, variance = np.sum([*parts, self._of_interactions()] if self.interactions else parts, axis=0)
        fit = local_fit(self.masks, self.values, self.importance, weights)
        return Estimate(weights, np.sqrt(variance), fit)
