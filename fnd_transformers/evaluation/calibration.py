"""Making probabilities mean what they say, and measuring whether they do."""

import numpy as np
from scipy.special import log_softmax

_BINS = 10


def fit_temperature(truth: np.ndarray, logits: np.ndarray) -> float:
    """The one number that logits are divided by.

    There is no intercept, so no label changes. Classes weigh equally, as they did in training.
    """
    from scipy.optimize import minimize_scalar

    classes = logits.shape[1]
    counts = np.bincount(truth, minlength=classes)[truth]
    # Platt's targets: a few rows, all right, do not justify certainty.
    doubt = 1 / (counts + 2)
    targets = np.where(np.eye(classes, dtype=bool)[truth], 1 - doubt[:, None], doubt[:, None] / (classes - 1))

    def loss(log_temperature: float) -> float:
        scaled = log_softmax(logits.astype(np.float64) / np.exp(log_temperature), axis=1)
        return float(-((targets * scaled).sum(axis=1) / counts).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-6, 6), method="bounded").x))


def reliability(truth: np.ndarray, probabilities: np.ndarray) -> list[dict[str, float]]:
    """For each tenth of confidence that occurs, how often the label was right."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return [
        {"confidence": float(confidence[rows].mean()), "accuracy": float(right[rows].mean()), "n": int(rows.sum())}
        for rows in (bins == number for number in np.unique(bins))
    ]


def calibration_error(truth: np.ndarray, probabilities: np.ndarray) -> float:
    bins = reliability(truth, probabilities)
    return sum(part["n"] * abs(part["confidence"] - part["accuracy"]) for part in bins) / len(truth)
