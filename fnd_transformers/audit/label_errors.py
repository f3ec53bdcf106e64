"""Rows whose label a model that never saw them firmly disputes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from fnd_transformers.data.reading import GROUP, LABEL, PLACE, TEXT
from fnd_transformers.evaluation.calibration import fit_temperature
from fnd_transformers.models.balance import class_weights
from fnd_transformers.models.catalogue import resolve_spec
from fnd_transformers.models.contract import Inputs, Task
from fnd_transformers.models.estimators import estimator_logits, fit_estimator
from fnd_transformers.models.features import Features
from fnd_transformers.models.specs import ClassicalSpec
from fnd_transformers.models.words import Words

_FOLDS = 3
_FIRM = 0.9
_LISTED = 50


def find_label_errors(frame: pd.DataFrame, inputs: Inputs, task: Task) -> dict[str, Any]:
    truth, labels = pd.factorize(frame[LABEL], sort=True)
    # Copies share a fold, or each would vouch for the other.
    folds = np.random.default_rng(0).integers(_FOLDS, size=frame[GROUP].max() + 1)[frame[GROUP]]
    if len(labels) < 2 or any(len(set(truth[folds != fold])) < len(labels) for fold in range(_FOLDS)):
        return {"count": 0, "rows": []}
    spec = resolve_spec("svm", {}, "")
    assert isinstance(spec, ClassicalSpec)
    features = Features.without_labels(spec.features, Words(spec, task, []), inputs)
    weights, logits = class_weights(truth, "weights")[truth], np.zeros((len(truth), len(labels)))
    for held in (folds == fold for fold in np.unique(folds)):
        estimator = fit_estimator("svm", {"tol": 0.1}, features[~held], truth[~held], weights[~held], 0)
        logits[held] = estimator_logits(estimator, features[held])
    probabilities = softmax(logits / fit_temperature(truth, logits), axis=1)
    doubt = np.where(probabilities.argmax(axis=1) == truth, 0, probabilities.max(axis=1))
    ranked = np.argsort(-doubt, kind="stable")[: min(_LISTED, int((doubt > 0).sum()))]
    return {
        "count": int((doubt >= _FIRM).sum()),
        "rows": [
            {
                "row": frame[PLACE].iloc[row],
                "label": labels[truth[row]],
                "suggested": labels[probabilities[row].argmax()],
                "confidence": float(doubt[row]),
                "text": frame[TEXT].iloc[row][:300],
            }
            for row in ranked
        ],
    }
