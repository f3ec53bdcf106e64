"""Votes and stacks of any models."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fnd_transformers.errors import UserError
from fnd_transformers.evaluation.calibration import fit_temperature
from fnd_transformers.evaluation.metrics import confusion_matrix, macro_f1
from fnd_transformers.files import read_json
from fnd_transformers.models.contract import Fit, Inputs, Job, Model, build_model, load_model, spec_from
from fnd_transformers.models.specs import EnsembleSpec, Spec
from fnd_transformers.models.stacking import Stacker
from fnd_transformers.runtime import say
from fnd_transformers.text.normaliser import Span, union_of_spans

_FOLDS = 5
_FLOOR = 1e-4


class EnsembleModel(Model[EnsembleSpec]):
    members: list[Model[Any]]
    stacker: Stacker | None = None

    def fit(self, job: Job) -> Fit:
        fit, truth = Fit(), job.validation_labels
        # Finished runs go first, so that a wrong one is refused before anything trains.
        finished = {n: self._finished(Path(m["run"]), job) for n, m in enumerate(self.spec.members) if "run" in m}
        candidates = [finished.get(n) or self._train(n, job, fit) for n in range(len(self.spec.members))]
        predictions = _predictions(candidates, job.validation)
        scores = [
            float(macro_f1(confusion_matrix(truth, p.argmax(axis=1), p.shape[1]))) for p in predictions.swapaxes(0, 1)
        ]
        kept = sorted(np.argsort(-np.array(scores), kind="stable")[: self.spec.keep].tolist())
        self.members = [candidates[n] for n in kept]
        listed = (f"{m.spec.name} {scores[n]:.3f}{'' if n in kept else ' (dropped)'}" for n, m in enumerate(candidates))
        fit.notes.append(f"Members' validation macro-F1: {', '.join(listed)}.")
        if self._stacks:
            fit.held_out_logits = self._fit_stacker(predictions[:, kept], truth, job.seed)
        fit.notes = list(dict.fromkeys(fit.notes))
        return fit

    @property
    def _stacks(self) -> bool:
        return self.spec.combine in {"linear", "xgboost"}

    def specs(self) -> list[Spec]:
        return [spec for member in self.members for spec in member.specs()]

    def _train(self, number: int, job: Job, fit: Fit) -> Model[Any]:
        member = build_model(spec_from(self.spec.members[number]), self.task)
        say(f"Member {number + 1} of {len(self.spec.members)}: {member.spec.name}")
        own = member.fit(replace(job, workdir=job.workdir / f"member-{number}"))
        # A vote counts its members' own probabilities, as the published systems do.
        if self._stacks:
            logits = member.logits(job.validation) if own.held_out_logits is None else own.held_out_logits
            member.calibrate(fit_temperature(job.validation_labels, logits))
        fit.notes += own.notes
        fit.curves |= own.curves
        self.spec.members[number] = member.spec.model_dump(mode="json")
        return member

    def _finished(self, run: Path, job: Job) -> Model[Any]:
        if not (run / "metrics.json").is_file():
            raise UserError(f"{run} is not a finished run.")
        if read_json(run / "metrics.json")["data"]["fingerprint"] != job.fingerprint:
            raise UserError(
                f"{run} was trained on other rows, splits or context, so it may have seen this validation or test "
                "split. Use the data settings of its config.yaml, or train it again."
            )
        return load_model(run / "model", self.task)

    def _fit_stacker(self, predictions: np.ndarray, truth: np.ndarray, seed: int) -> np.ndarray:
        boosted = self.spec.combine == "xgboost"
        self.stacker = Stacker.fit(predictions, truth, boosted, seed)
        held_out = np.empty((len(truth), predictions.shape[2]))
        folds = np.argsort(np.argsort(truth, kind="stable")) % _FOLDS
        for inside in (folds == fold for fold in np.unique(folds)):
            held_out[inside] = Stacker.fit(predictions[~inside], truth[~inside], boosted, seed).logits(
                predictions[inside]
            )
        return held_out

    def logits(self, inputs: Inputs) -> np.ndarray:
        predictions = _predictions(self.members, inputs)
        if self.stacker:
            return self.stacker.logits(predictions)
        mean = np.exp(predictions).mean(axis=1)
        if self.spec.combine == "soft-vote":
            return np.log(mean)
        # The mean is worth less than one vote, so it only breaks ties and grades the confidence.
        return np.eye(mean.shape[1])[predictions.argmax(axis=2)].sum(axis=1) + 0.99 * mean

    def read_spans(self, inputs: Inputs) -> list[list[Span] | None]:
        each = zip(*(member.read_spans(inputs) for member in self.members), strict=True)
        return [None if None in spans else union_of_spans([span for own in spans for span in own]) for spans in each]

    def exported(self, workdir: Path, int8: bool) -> Model[Any]:
        members = [member.exported(workdir / f"member-{n}", int8) for n, member in enumerate(self.members)]
        if members == self.members:
            return self
        exported = copy(self)
        exported.members = members
        return exported

    def _save(self, folder: Path) -> dict[str, Any]:
        for number, member in enumerate(self.members):
            member.save(folder / f"member-{number}")
        return {"kept": len(self.members), "weights": self.stacker.save(folder) if self.stacker else None}

    def _load(self, folder: Path, state: dict[str, Any]) -> None:
        self.members = [load_model(folder / f"member-{number}", self.task) for number in range(state["kept"])]
        if self._stacks:
            self.stacker = Stacker.load(folder, state["weights"], self.spec.combine == "xgboost")


def _predictions(members: list[Model[Any]], inputs: Inputs) -> np.ndarray:
    return np.log(np.stack([member.predict_proba(inputs) for member in members], axis=1) + _FLOOR)
