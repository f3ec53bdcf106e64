"""How confident a label must be to count as a verdict."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import betaincinv

UNCERTAIN = "uncertain"
_BOUND_CONFIDENCE = 0.95


def fit_thresholds(truth: np.ndarray, probabilities: np.ndarray, error_rate: float) -> list[float | None]:
    """For each class, the lowest confidence above which its held-out verdicts were rarely enough wrong.

    The error is counted among the verdicts given, by a one-sided Clopper-Pearson bound. None: never a verdict.
    """
    predicted, thresholds = probabilities.argmax(axis=1), []
    for label in range(probabilities.shape[1]):
        confidence, wrong = probabilities[predicted == label, label], truth[predicted == label] != label
        order = np.argsort(-confidence)
        confidence, errors = confidence[order], np.cumsum(wrong[order])
        given = np.arange(1, len(order) + 1)
        bound = np.where(errors < given, betaincinv(errors + 1, np.maximum(given - errors, 1), _BOUND_CONFIDENCE), 1)
        # Rows of equal confidence pass or fail together.
        passing = confidence[(bound <= error_rate) & (np.diff(confidence, append=-1) < 0)]
        thresholds.append(float(passing[-1]) if len(passing) else None)
    return thresholds


def verdict_scores(truth: Sequence[str], verdicts: Sequence[str], labels: Sequence[str]) -> dict[str, Any]:
    given, right = np.array(verdicts), np.array(verdicts) == np.array(truth)
    return {
        "answered": float((given != UNCERTAIN).mean()),
        "per_verdict": {
            label: {
                "n": int((given == label).sum()),
                "precision": float(right[given == label].mean()) if label in verdicts else None,
            }
            for label in labels
        },
    }
