"""Scoring a detector on labelled rows."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fnd_transformers.data.reading import LABEL, LANGUAGE, SOURCE, TEXT, topics_of
from fnd_transformers.detector import Detector, Prediction
from fnd_transformers.evaluation.metrics import headline, score
from fnd_transformers.evaluation.verdicts import verdict_scores


@dataclass
class Scored:
    truth: np.ndarray
    probabilities: np.ndarray
    predictions: list[Prediction]
    metrics: dict[str, Any]

    def on(self, rows: np.ndarray) -> dict[str, Any]:
        return headline(self.truth[rows], self.probabilities[rows].argmax(axis=1), self.probabilities.shape[1])


def score_rows(detector: Detector, frame: pd.DataFrame, engagements: Any = None) -> Scored:
    started = time.perf_counter()
    predictions = detector.predict(frame[TEXT].tolist(), frame, engagements)
    seconds = time.perf_counter() - started
    probabilities = np.array([list(prediction["probabilities"].values()) for prediction in predictions])
    truth = frame[LABEL].map(detector.labels.index).to_numpy(dtype=np.int64)
    metrics = score(truth, probabilities, detector.labels)
    metrics["verdicts"] = verdict_scores(
        frame[LABEL].tolist(), [row["verdict"] for row in predictions], detector.labels
    )
    metrics["share_cut_short"] = float(np.mean([row["share_read"] < 1 for row in predictions]))
    metrics["detection_ms_per_text"] = 1000 * seconds / len(frame)
    scored = Scored(truth, probabilities, predictions, metrics)
    blank = [""] * len(frame)
    kinds = {"topic": topics_of(frame), "language": frame.get(LANGUAGE, blank), "corpus": frame.get(SOURCE, blank)}
    for kind, values in kinds.items():
        names = sorted(set(values) - {""})
        metrics[f"per_{kind}"] = {name: scored.on(np.asarray(values) == name) for name in names if len(names) > 1}
    return scored
