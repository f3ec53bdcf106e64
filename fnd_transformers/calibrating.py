"""A fitted model to a detector. All of its calibration comes from the validation split."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from fnd_transformers.audit.findings import shortcut_words
from fnd_transformers.data.reading import LANGUAGE, SOURCE
from fnd_transformers.dataset import Data
from fnd_transformers.detector import Detector
from fnd_transformers.evaluation.calibration import fit_temperature
from fnd_transformers.evaluation.verdicts import fit_thresholds
from fnd_transformers.manifest import Manifest, Standard
from fnd_transformers.models.contract import Fit, Job, Model
from fnd_transformers.models.specs import reads_text
from fnd_transformers.settings import Settings
from fnd_transformers.study import Study
from fnd_transformers.text.familiarity import Familiarity
from fnd_transformers.text.languages import load_language


def calibrated(model: Model[Any], fit: Fit, job: Job, study: Study, settings: Settings) -> tuple[Detector, np.ndarray]:
    """The detector, and its probabilities for the validation rows."""
    data, run = study.data, settings.run
    logits = fit.validation_logits(model, job)
    temperature = fit_temperature(job.validation_labels, logits)
    model.calibrate(temperature)
    probabilities = softmax(logits.astype(np.float64) / temperature, axis=1)
    manifest = Manifest(
        language=run.language,
        normaliser=data.normaliser.rules,
        labels=data.labels,
        trained_on=data.rows.name,
        caveat=data.rows.caveat,
        origins=data.origins,
        reads_text=reads_text(settings.spec.model_dump()),
        text_column=run.text_column,
        label_column=run.label_column,
        fake_label=run.fake_label,
        real_label=run.real_label,
        with_title=run.with_title,
        error_rate=run.error_rate,
        standards=_standards(data, job, probabilities, run.error_rate),
        shortcut_words=shortcut_words(study.audit),
        context=data.context,
    )
    return Detector(model, manifest), probabilities


def _standards(data: Data, job: Job, probabilities: np.ndarray, error_rate: float) -> list[Standard]:
    """A new text shows its script but not its corpus, so it is held to the strictest corpus of that script."""
    train, validation = (
        data.splits[split].reset_index(drop=True).assign(seen=inputs.normalised(data.normaliser))
        for split, inputs in (("train", job.train), ("validation", job.validation))
    )

    def scripts(frame: pd.DataFrame) -> pd.Series:
        return frame[LANGUAGE].map(lambda code: load_language(code).scripts[0])

    standards = []
    for script, learned in train.groupby(scripts(train), sort=False):
        held = validation[scripts(validation) == script]
        each = [
            fit_thresholds(job.validation_labels[rows.index], probabilities[rows.index], error_rate)
            for _, rows in held.groupby([SOURCE, LANGUAGE])
        ] or [[None] * len(data.labels)]
        thresholds = [None if None in found else max(found) for found in zip(*each, strict=True)]
        familiarity = Familiarity.fit(learned["seen"].tolist(), (held if len(held) else learned)["seen"].tolist())
        standards.append(Standard(script=str(script), familiarity=familiarity, thresholds=thresholds))
    return standards
