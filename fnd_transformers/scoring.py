"""Scoring a detector on labelled rows."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fnd_transformers.data.columns import named
from fnd_transformers.data.reading import LABEL, TEXT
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
    topics = topics_of(frame)
    metrics["per_topic"] = {topic: scored.on(topics == topic) for topic in sorted(set(topics) - {""})}
    return scored


def topics_of(frame: pd.DataFrame) -> np.ndarray:
    """Each row's topic, or "" for all if the data has no column of a few topics."""
    for column in named(list(frame.columns), {"topic"}):
        if frame[column].nunique() <= 30:
            return frame[column].str.strip().to_numpy(dtype=object)
    return np.full(len(frame), "", dtype=object)
