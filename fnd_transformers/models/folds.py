"""Cross-validation on the training and validation rows together."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from fnd_transformers.errors import UserError
from fnd_transformers.models.contract import Fit, Inputs, Job, Model


def deal_folds(truth: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each row's fold. Groups are dealt in turn, by class and size, so that the folds come out alike."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), sizes, np.bincount(groups, truth) / sizes))
    return (np.argsort(order) % count)[groups]


class Folds:
    def __init__(self, job: Job, count: int) -> None:
        context = (
            None if job.train.context is None else sparse.vstack([job.train.context, job.validation.context], "csr")
        )
        self._job, self._whole = job, Inputs(job.train.texts + job.validation.texts, context)
        self.truth = np.concatenate([job.train_labels, job.validation_labels])
        groups = np.arange(len(self.truth)) if job.groups is None else job.groups
        folds = deal_folds(self.truth, groups, count, job.seed)
        self._sides = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
        if any(set(self.truth[train]) != set(self.truth) for train, _ in self._sides):
            raise UserError("One class has too few different texts or groups to cross-validate. Add rows.")

    def job(self, train: np.ndarray | None = None) -> Job:
        """To fit on some rows, or on all, with no validation rows."""
        train = np.arange(len(self.truth)) if train is None else train
        return replace(
            self._job,
            train=self._whole.part(train),
            train_labels=self.truth[train],
            validation=Inputs([]),
            validation_labels=self.truth[:0],
            groups=None,
            languages=None if self._job.languages is None else self._job.languages[train],
        )

    def fitted(self, build: Callable[[], Model[Any]]) -> tuple[Model[Any], Fit, np.ndarray]:
        """A model fitted on every row, and each row's logits from one that did not see it."""
        logits = np.empty((len(self.truth), self.truth.max() + 1))
        for train, held in self._sides:
            model = build()
            model.fit(self.job(train))
            logits[held] = model.logits(self._whole.part(held))
        model = build()
        return model, model.fit(self.job()), logits
