"""Votes and stacks of any models."""

import time
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from fnd_transformers.errors import UserError
from fnd_transformers.evaluation.calibration import fit_temperature
from fnd_transformers.evaluation.metrics import confusion_matrix, macro_f1
from fnd_transformers.files import read_json
from fnd_transformers.models.contract import Fit, Inputs, Job, Model, build_model, load_model, spec_from
from fnd_transformers.models.folds import Folds, deal_folds
from fnd_transformers.models.specs import EnsembleSpec, Spec
from fnd_transformers.models.stacking import Stacker
from fnd_transformers.runtime import main_process_says, say
from fnd_transformers.text.normaliser import Span, union_of_spans

_STACKER_FOLDS = 5
_FLOOR = 1e-4


@dataclass
class _Candidate:
    model: Model[Any]
    settings: dict[str, Any]
    probabilities: np.ndarray
    """Of rows that it was not fitted on."""


class EnsembleModel(Model[EnsembleSpec]):
    members: list[Model[Any]]
    stacker: Stacker | None = None

    def fit(self, job: Job) -> Fit:
        spec, fit = self.spec, Fit()
        if spec.time_budget:
            job = replace(job, deadline=min(job.deadline, time.monotonic() + 60 * spec.time_budget))
        folds = Folds(job, spec.cross_validation) if spec.cross_validation else None
        truth = folds.truth if folds else job.validation_labels
        candidates = self._candidates(job, folds, fit)
        predictions = _logarithms([candidate.probabilities for candidate in candidates])
        classes = predictions.shape[2]
        scores = [float(macro_f1(confusion_matrix(truth, c.probabilities.argmax(axis=1), classes))) for c in candidates]
        kept = np.sort(np.argsort(-np.array(scores), kind="stable")[: spec.keep])
        held_out = self._combine(predictions[:, kept])
        if self._stacks:
            held_out = self._fit_stacker(predictions[:, kept], truth, job.seed)
            kept = kept[self.stacker.drop_unused()] if self.stacker else kept
        self.members = [candidates[n].model for n in kept]
        fit.held_out_logits = held_out[-len(job.validation) :]
        listed = (
            f"{c.model.spec.name} {scores[n]:.3f}" + " (dropped)" * (n not in kept) for n, c in enumerate(candidates)
        )
        how = "Out-of-fold" if folds else "Validation"
        fit.notes = list(dict.fromkeys([*fit.notes, f"{how} macro-F1 of {spec.name}'s members: {', '.join(listed)}."]))
        # What was trained is recorded in place of the budget, so that the run repeats on any machine.
        spec.members, spec.time_budget = [candidate.settings for candidate in candidates], None
        return fit

    @property
    def _stacks(self) -> bool:
        return self.spec.combine in {"linear", "xgboost"}

    def specs(self) -> list[Spec]:
        return [spec for member in self.members for spec in member.specs()]

    def _candidates(self, job: Job, folds: Folds | None, fit: Fit) -> list[_Candidate]:
        # Finished runs go first, so that a wrong one is refused before anything trains.
        found = {n: self._finished(m, job) for n, m in enumerate(self.spec.members) if "run" in m}
        for number, settings in enumerate(self.spec.members):
            if number in found:
                continue
            own = replace(folds.job() if folds else job, workdir=job.workdir / f"member-{number}")
            if found and (late := main_process_says(self._too_late(settings, own))):
                fit.notes.append(late)
                continue
            say(f"Member {number + 1} of {len(self.spec.members)}: {settings['name']}")
            found[number] = self._train(settings, own, folds, fit)
        return [found[number] for number in sorted(found)]

    def _build(self, settings: dict[str, Any]) -> Model[Any]:
        return build_model(spec_from(settings), self.task)

    def _too_late(self, settings: dict[str, Any], job: Job) -> str | None:
        # A member that was cut short had been given its time already.
        if job.deadline == np.inf or any(job.workdir.glob("checkpoint-*")):
            return None
        if time.monotonic() >= job.deadline:
            return f"Skipped {settings['name']}: the --time-budget was spent."
        needed = self._build(settings).seconds_needed(job)
        if needed <= (left := job.deadline - time.monotonic()):
            return None
        return (
            f"Skipped {settings['name']}: it needs about {needed / 60:.1f} minutes, "
            f"and the --time-budget had {max(left, 0) / 60:.1f} left."
        )

    def _train(self, settings: dict[str, Any], job: Job, folds: Folds | None, fit: Fit) -> _Candidate:
        if folds:
            member, own, logits = folds.fitted(partial(self._build, settings))
        else:
            member = self._build(settings)
            own = member.fit(job)
            logits = own.validation_logits(member, job)
        # A vote counts its members' own probabilities, as the published systems do.
        temperature = fit_temperature(folds.truth if folds else job.validation_labels, logits) if self._stacks else 1.0
        member.calibrate(temperature)
        fit.notes += own.notes
        fit.curves |= own.curves
        return _Candidate(member, member.spec.model_dump(mode="json"), softmax(logits / temperature, axis=1))

    def _finished(self, settings: dict[str, Any], job: Job) -> _Candidate:
        run = Path(settings["run"])
        if not (run / "metrics.json").is_file():
            raise UserError(f"{run} is not a finished run.")
        if read_json(run / "metrics.json")["data"]["fingerprint"] != job.fingerprint:
            raise UserError(
                f"{run} was trained on other rows, splits or context, so it may have seen this validation or test "
                "split. Use the data settings of its config.yaml, or train it again."
            )
        # As saved, because a stack has seen its validation rows and would predict them too well.
        held_out = np.array(read_json(run / "predictions.json")["validation_probabilities"])
        return _Candidate(load_model(run / "model", self.task), settings, held_out)

    def _fit_stacker(self, predictions: np.ndarray, truth: np.ndarray, seed: int) -> np.ndarray:
        # A validation split alone has too few rows to place the threshold by.
        shifted = bool(self.spec.cross_validation)
        fit = partial(Stacker.fit, boosted=self.spec.combine == "xgboost", shifted=shifted, seed=seed)
        self.stacker = fit(predictions, truth)
        held_out = np.empty((len(truth), predictions.shape[2]))
        folds = deal_folds(truth, np.arange(len(truth)), _STACKER_FOLDS, seed)
        for inside in (folds == fold for fold in np.unique(folds)):
            held_out[inside] = fit(predictions[~inside], truth[~inside]).logits(predictions[inside])
        return held_out

    def logits(self, inputs: Inputs) -> np.ndarray:
        return self._combine(_logarithms([member.predict_proba(inputs) for member in self.members]))

    def _combine(self, predictions: np.ndarray) -> np.ndarray:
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

    def exported(self, workdir: Path, int8: bool, sample: Inputs) -> Model[Any]:
        members = [member.exported(workdir / f"member-{n}", int8, sample) for n, member in enumerate(self.members)]
        if members == self.members:
            return self
        exported = copy(self)
        exported.members = members
        return exported

    def _save(self, folder: Path) -> dict[str, Any]:
        for number, member in enumerate(self.members):
            member.save(folder / f"member-{number}")
        return {"kept": len(self.members), "stacker": self.stacker.save(folder) if self.stacker else None}

    def _load(self, folder: Path, state: dict[str, Any]) -> None:
        self.members = [load_model(folder / f"member-{number}", self.task) for number in range(state["kept"])]
        if self._stacks:
            self.stacker = Stacker.load(folder, state["stacker"], self.spec.combine == "xgboost")


def _logarithms(probabilities: list[np.ndarray]) -> np.ndarray:
    """Shaped (rows, members, classes)."""
    return np.log(np.stack(probabilities, axis=1) + _FLOOR)
