"""Fixed features under a scikit-learn or XGBoost estimator."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from fnd_transformers.errors import UserError
from fnd_transformers.models.balance import balanced_examples, class_weights
from fnd_transformers.models.contract import Fit, Inputs, Job, Model, Task
from fnd_transformers.models.estimators import estimator_logits, fit_estimator, load_estimator, save_estimator
from fnd_transformers.models.features import Features
from fnd_transformers.models.specs import ClassicalSpec, EstimatorSpec
from fnd_transformers.models.words import Words
from fnd_transformers.text.normaliser import Span

S = TypeVar("S", bound=EstimatorSpec)


class EstimatorModel(Model[S]):
    """It never reads the validation rows, so it can be cross-validated."""

    @abstractmethod
    def _fit_features(self, job: Job, fit: Fit) -> None: ...

    @abstractmethod
    def _text_features(self, inputs: Inputs) -> Any: ...

    def fit(self, job: Job) -> Fit:
        spec, fit = self.spec, Fit()
        self._fit_features(job, fit)
        matrix = self._matrix(job.train)
        # A neighbour search takes no weights; copies of the rarer rows have the same effect.
        method = "oversample" if spec.estimator == "knn" and spec.balance == "weights" else spec.balance
        examples = balanced_examples(job.train_labels, method, lambda: matrix, job.seed, job.languages)
        labels = job.train_labels[examples.first]
        weights = class_weights(labels, method)[labels]
        self.estimator = fit_estimator(
            spec.estimator, spec.parameters, examples.blend(matrix), labels, weights, job.seed
        )
        return fit

    def _matrix(self, inputs: Inputs) -> Any:
        matrix = self._text_features(inputs)
        if not self.task.context_size:
            return matrix
        return sparse.hstack([matrix, inputs.context * self.spec.context_weight], format="csr")

    def logits(self, inputs: Inputs) -> np.ndarray:
        return estimator_logits(self.estimator, self._matrix(inputs))

    def _save(self, folder: Path) -> dict[str, Any]:
        save_estimator(self.estimator, folder)
        return {}

    def _load(self, folder: Path, state: dict[str, Any]) -> None:
        self.estimator = load_estimator(self.spec.estimator, folder)


class ClassicalModel(EstimatorModel[ClassicalSpec]):
    def __init__(self, spec: ClassicalSpec, task: Task) -> None:
        super().__init__(spec, task)
        self.selected: list[int] | None = None
        if not spec.features and not task.context_size:
            raise UserError(f"{spec.name} reads no text. Give it columns with --context, or --engagements.")

    def _fit_features(self, job: Job, fit: Fit) -> None:
        words = Words.fit(self.spec, self.task, job.train.whole, fit.notes)
        self.features = Features.fit(self.spec.features, words, job, self.spec.vectors, fit.notes)
        if self.spec.select:
            self.selected = self._most_telling(job, self.spec.select)

    def _most_telling(self, job: Job, count: int) -> list[int]:
        from sklearn.feature_selection import chi2

        ngrams = self.features.is_ngram()
        scores = np.nan_to_num(chi2(self.features.of(job.train)[:, ngrams], job.train_labels)[0])
        best = np.flatnonzero(ngrams)[np.argsort(-scores, kind="stable")[:count]]
        return sorted([*best.tolist(), *np.flatnonzero(~ngrams).tolist()])

    def _text_features(self, inputs: Inputs) -> sparse.csr_matrix:
        matrix = self.features.of(inputs)
        return matrix if self.selected is None else matrix[:, self.selected]

    def read_spans(self, inputs: Inputs) -> list[list[Span] | None]:
        return [None if self.spec.features else [] for _ in inputs.texts]

    def exported(self, workdir: Path, int8: bool, sample: Inputs) -> Model[Any]:
        return self

    def _save(self, folder: Path) -> dict[str, Any]:
        self.features.save(folder)
        return super()._save(folder) | {"stop_words": self.features.words.stop_words, "selected": self.selected}

    def _load(self, folder: Path, state: dict[str, Any]) -> None:
        super()._load(folder, state)
        self.features = Features.load(folder, self.spec.features, Words(self.spec, self.task, state["stop_words"]))
        self.selected = state["selected"]
