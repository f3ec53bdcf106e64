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


def _bootstrap(truth: np.ndarray, answers: np.ndarray, classes: int) -> np.ndarray:
    """Macro-F1 shaped (resamples, runs), with the same rows drawn for every run.

    Rows with the same outcome in all runs are alike, so drawing their counts is enough, and costs nothing per row.
    """
    outcomes, counts = np.unique(truth * classes + answers, axis=1, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(truth), counts / len(truth), size=_RESAMPLES).astype(float)
    cells = np.eye(classes**2)
    return np.column_stack([macro_f1((draws @ cells[run]).reshape(-1, classes, classes)) for run in outcomes])


def _interval(samples: np.ndarray) -> list[float]:
    return np.quantile(samples, [0.025, 0.975]).tolist()


def headline(
    truth: np.ndarray, predicted: np.ndarray, classes: int, against: np.ndarray | None = None
) -> dict[str, Any]:
    """Macro-F1 with its 95% interval, and a paired test if there are other predictions to set it `against`.

    Predictions may have a row for each seed, and are then averaged.
    """
    own = np.atleast_2d(predicted)
    runs = own if against is None else np.vstack([own, against])
    scores = np.array([macro_f1(confusion_matrix(truth, run, classes)) for run in runs])
    samples = _bootstrap(truth, runs, classes)
    resampled = samples[:, : len(own)].mean(axis=1)
    result = {
        "n": len(truth),
        "macro_f1": float(scores[: len(own)].mean()),
        "macro_f1_interval": _interval(resampled),
        "accuracy": float((own == truth).mean()),
    }
    if len(own) > 1:
        result["spread_of_seeds"] = float(scores[: len(own)].std(ddof=1))
    if against is not None:
        gaps = samples[:, len(own) :].mean(axis=1) - resampled
        rarer_side = min((gaps <= 0).sum(), (gaps >= 0).sum())
        result["behind"] = {
            "by": float(scores[len(own) :].mean() - scores[: len(own)].mean()),
            "interval": _interval(gaps),
            "p_value": min(1.0, float(2 * (rarer_side + 1) / (_RESAMPLES + 1))),
        }
    return result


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
        "per_class": {
            label: {name: column[n].item() for name, column in columns.items()} for n, label in enumerate(labels)
        },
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
