"""Putting a score in its place: the audit, the baselines, and harder versions of the test."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fnd_transformers.audit.findings import audit_rows, summarise, without_shortcuts
from fnd_transformers.data.reading import GROUP, SPLIT, TEXT
from fnd_transformers.dataset import Data
from fnd_transformers.detector import Detector
from fnd_transformers.evaluation.metrics import headline
from fnd_transformers.models.catalogue import resolve_spec
from fnd_transformers.models.contract import build_model
from fnd_transformers.scoring import Scored


class Study:
    """What every run on the same data shares: its audit and its baselines."""

    def __init__(self, data: Data) -> None:
        self.data = data

    @cached_property
    def _audit_and_svm(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        data = self.data
        job = data.job(Path(), seed=0)
        findings = audit_rows(data.usable.frame, data.splits.frame, data.splits["train"], job.train, data.task)
        audit = {"data": data.rows.name, "summary": summarise(findings), **findings}
        if not data.has_text:
            return audit, {}
        svm = build_model(resolve_spec("svm", {}, ""), replace(data.task, context_size=0))
        svm.fit(job)
        return audit, {split: svm.logits(data.inputs(split)).argmax(axis=1) for split in ("validation", "test")}

    @property
    def audit(self) -> dict[str, Any]:
        return self._audit_and_svm[0]

    def baselines(self, test: Scored) -> dict[str, Any]:
        """Test scores, with the validation scores inside, and a paired test of the run against each."""
        data, classes = self.data, len(self.data.labels)
        commonest = np.bincount(data.truth("train")).argmax()
        answers = {"majority": {split: np.full_like(data.truth(split), commonest) for split in ("validation", "test")}}
        answers |= {"svm": self._audit_and_svm[1]} if data.has_text else {}
        return {
            name: {
                **headline(test.truth, answer["test"], classes, against=test.probabilities.argmax(axis=1)),
                "validation": headline(data.truth("validation"), answer["validation"], classes),
            }
            for name, answer in answers.items()
        }


def harder_tests(detector: Detector, test: Scored, study: Study) -> dict[str, Any]:
    """The test score without the rows that training also has, and without the audit's strongest shortcuts."""
    splits, results = study.data.splits, {}
    frame = splits["test"]
    fresh = ~frame[GROUP].isin(splits.frame[GROUP][splits.frame[SPLIT] != "test"]).to_numpy()
    if fresh.any() and not fresh.all():
        results["test_without_overlap"] = test.on(fresh)
    masked, cues = without_shortcuts(frame[TEXT].tolist(), study.audit)
    changed = np.flatnonzero(frame[TEXT].to_numpy() != np.array(masked, dtype=object))
    if len(changed) and detector.manifest.reads_text:
        predicted = test.probabilities.argmax(axis=1)
        again = detector.predict_proba([masked[row] for row in changed], frame.iloc[changed], study.data.engagements)
        predicted[changed] = again.argmax(axis=1)
        results["test_shortcuts_masked"] = {**headline(test.truth, predicted, len(detector.labels)), "masked": cues}
    return results


def warnings_about(metrics: dict[str, Any]) -> list[str]:
    test, warnings = metrics["test"], []
    if test["predicts_one_class"]:
        warnings.append("This model gives every test text the same label. It has learned nothing: do not use it.")
    elif metrics["baselines"]["majority"]["behind"]["interval"][0] <= 0 or test["macro_f1_interval"][0] <= 1 / len(
        metrics["labels"]
    ):
        warnings.append("This model is not clearly better than guessing.")
    if "svm" in metrics["baselines"] and metrics["baselines"]["svm"]["behind"]["interval"][1] < 0:
        warnings.append("A plain SVM (--model svm) scores clearly higher on this test split.")
    return warnings
