"""Labels and probabilities to scores, with intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fnd_transformers.evaluation.calibration import calibration_error, reliability

_RESAMPLES = 2000
_ROC_POINTS = 100


def confusion_matrix(truth: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Rows are true classes and columns are predicted ones."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.maximum(bottom, 1)


def macro_f1(confusion: np.ndarray) -> np.ndarray:
    """Of one confusion matrix or a stack of them. A class that is neither present nor predicted is not counted."""
    involved = confusion.sum(axis=-1) + confusion.sum(axis=-2)
    return _ratio(2 * np.diagonal(confusion, axis1=-2, axis2=-1), involved).sum(axis=-1) / (involved > 0).sum(axis=-1)


def _resampled(counts: np.ndarray) -> np.ndarray:
    """Bootstrapping rows is the same as drawing the table of their outcomes, which costs nothing per row."""
    draws = np.random.default_rng(0).multinomial(counts.sum(), counts.ravel() / counts.sum(), size=_RESAMPLES)
    return draws.reshape(_RESAMPLES, *counts.shape)


def _interval(samples: np.ndarray) -> list[float]:
    return np.quantile(samples, [0.025, 0.975]).tolist()


def paired_test(truth: np.ndarray, first: np.ndarray, second: np.ndarray, classes: int) -> dict[str, Any]:
    """A paired bootstrap of the first predictions' macro-F1 less the second's."""
    joint = np.bincount((truth * classes + first) * classes + second, minlength=classes**3).reshape([classes] * 3)
    draws = _resampled(joint)
    differences = macro_f1(draws.sum(axis=3)) - macro_f1(draws.sum(axis=2))
    rarer_side = min((differences <= 0).sum(), (differences >= 0).sum())
    return {
        "difference": float(macro_f1(joint.sum(axis=2)) - macro_f1(joint.sum(axis=1))),
        "interval": _interval(differences),
        "p_value": min(1.0, float(2 * (rarer_side + 1) / (_RESAMPLES + 1))),
    }


def headline(truth: np.ndarray, predicted: np.ndarray, classes: int) -> dict[str, Any]:
    confusion = confusion_matrix(truth, predicted, classes)
    return {
        "n": len(truth),
        "macro_f1": float(macro_f1(confusion)),
        "macro_f1_interval": _interval(macro_f1(_resampled(confusion))),
        "accuracy": float(np.trace(confusion) / len(truth)),
    }


def score(truth: np.ndarray, probabilities: np.ndarray, labels: Sequence[str]) -> dict[str, Any]:
    predicted = probabilities.argmax(axis=1)
    confusion = confusion_matrix(truth, predicted, len(labels))
    right, actual, called = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    columns = {
        "precision": _ratio(right, called),
        "recall": _ratio(right, actual),
        "f1": _ratio(2 * right, actual + called),
        "support": actual,
    }
    # With two classes, the second curve would mirror the first.
    curves = {
        label: _roc(truth == number, probabilities[:, number])
        for number, label in enumerate(labels[:1] if len(labels) == 2 else labels)
        if 0 < actual[number] < len(truth)
    }
    return {
        **headline(truth, predicted, len(labels)),
        "roc_auc": float(np.mean([curve["auc"] for curve in curves.values()])) if curves else None,
        "per_class": {label: {name: column[n].item() for name, column in columns.items()} for n, label in enumerate(labels)},
        "confusion_matrix": confusion.tolist(),
        "predicts_one_class": bool((called > 0).sum() == 1 and (actual > 0).sum() > 1),
        "calibration_error": calibration_error(truth, probabilities),
        "reliability": reliability(truth, probabilities),
        "roc": curves,
    }


def _roc(positive: np.ndarray, scores: np.ndarray) -> dict[str, Any]:
    from sklearn.metrics import auc, roc_curve

    false_rate, true_rate, _ = roc_curve(positive, scores)
    kept = np.unique(np.linspace(0, len(true_rate) - 1, _ROC_POINTS).astype(int))
    return {
        "auc": float(auc(false_rate, true_rate)),
        "false_positive_rate": false_rate[kept].round(4).tolist(),
        "true_positive_rate": true_rate[kept].round(4).tolist(),
    }
