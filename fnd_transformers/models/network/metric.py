"""Macro-F1 for the `Trainer`. `evaluate.load("f1")` would download a script, and fail offline."""

from collections.abc import Sequence

import datasets
import evaluate
import numpy as np

from fnd_transformers.evaluation.metrics import confusion_matrix, macro_f1


class MacroF1(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features({"predictions": datasets.Value("int64"), "references": datasets.Value("int64")})
        return evaluate.MetricInfo(description="Macro-averaged F1", citation="", features=features)

    def _compute(self, predictions: Sequence[int], references: Sequence[int], classes: int) -> dict[str, float]:
        return {"macro_f1": float(macro_f1(confusion_matrix(np.array(references), np.array(predictions), classes)))}
