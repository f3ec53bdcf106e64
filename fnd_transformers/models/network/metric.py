"""Macro-F1 for the `Trainer`. `evaluate.load("f1")` would download a script, and fail offline."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np
from scipy.special import softmax

from fnd_transformers.evaluation.metrics import confusion_matrix, macro_f1


class MacroF1(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features({"predictions": datasets.Value("int64"), "references": datasets.Value("int64")})
        return evaluate.MetricInfo(description="Macro-averaged F1", citation="", features=features)

    def _compute(self, predictions: Sequence[int], references: Sequence[int], classes: int) -> dict[str, float]:
        return {"macro_f1": float(macro_f1(confusion_matrix(np.array(references), np.array(predictions), classes)))}


def validation_metrics(scored: Any) -> dict[str, float]:
    logits, truth = scored.predictions, scored.label_ids
    metric = MacroF1(keep_in_memory=True)
    score = metric.compute(predictions=logits.argmax(axis=1), references=truth, classes=logits.shape[1])["macro_f1"]
    # A small validation split gives many ties, and the first of them is the least trained.
    confidence = float(softmax(logits, axis=1)[np.arange(len(truth)), truth].mean())
    return {"macro_f1": score, "rank": score + 1e-6 * confidence}
