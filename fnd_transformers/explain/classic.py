"""LIME through the `lime` package: the reference."""

import numpy as np

from fnd_transformers.explain.scorer import Scorer
from fnd_transformers.explain.target import STOCK_SAMPLES, Estimate, Target, kernel, residuals_of


def estimate_classic(scorer: Scorer, samples: int | None, seed: int) -> Estimate:
    from lime.lime_text import LimeTextExplainer
    from sklearn.linear_model import Ridge

    units = len(scorer.units)
    masks = np.zeros((samples or STOCK_SAMPLES, units), dtype=bool)

    # lime is shown one number for each unit. It draws the same samples, and never holds thousands of long texts.
    def predict(numbered: list[str]) -> np.ndarray:
        for mask, text in zip(masks, numbered, strict=True):
            mask[[int(number) for number in text.split()]] = True
        return scorer(masks)[:, None]

    # A new explainer each time, because a used one does not repeat itself.
    explainer = LimeTextExplainer(split_expression=str.split, feature_selection="none", random_state=seed)
    numbers = " ".join(map(str, range(units)))
    # The stock penalty of 1 shrinks the weights of very short texts, and of few samples.
    result = explainer.explain_instance(
        numbers, predict, [0], num_samples=len(masks), model_regressor=Ridge(alpha=1e-3)
    )
    weights = np.array([weight for _, weight in sorted(result.local_exp[0])])

    masks = masks[1:]
    importance = kernel(masks.sum(axis=1), units)
    pulls = importance * residuals_of(masks, scorer(masks), importance, weights) / importance.sum()
    errors = np.sqrt(pulls**2 @ Target(units).influence(masks) ** 2)
    return Estimate(weights, errors, float(np.clip(result.score, 0, 1)))
