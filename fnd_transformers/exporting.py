"""`fnd export`: a faster copy of a detector, kept only if it gives the same answers."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from fnd_transformers.config import read_yaml
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.data.reading import TEXT
from fnd_transformers.dataset import Data
from fnd_transformers.detector import Detector
from fnd_transformers.errors import UserError
from fnd_transformers.evaluating import held_out_rows
from fnd_transformers.files import write_text
from fnd_transformers.hub import CARD_FILE
from fnd_transformers.models.contract import Inputs
from fnd_transformers.reports.card import card_of_export
from fnd_transformers.run_folder import RunFolder
from fnd_transformers.runtime import say
from fnd_transformers.settings import IN_MEMORY, DataSettings

_CHECKED_TEXTS = 500
_SAMPLE_TEXTS = 24
MOST_LABELS_CHANGED = 0.01
MOST_MEAN_SHIFT = 0.02


def export(detector: Detector, output: Path, int8: bool, data: Any, options: ReadOptions) -> str:
    """Returns what the check found."""
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise UserError(f"{output} is not empty. Pass a new folder to --output-dir.")
    texts = _held_out_texts(detector, data, options)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=output.parent) as scratch:
        say("Exporting.")
        model = detector.model.exported(Path(scratch, "work"), int8, Inputs(texts[:_SAMPLE_TEXTS]))
        if model is detector.model:
            raise UserError(f"{detector.name} already predicts without torch, so there is nothing to export.")
        exported = Detector(model, detector.manifest.model_copy())
        before, after = detector.predict_proba(texts), exported.predict_proba(texts)
        changed, shift = (
            (before.argmax(axis=1) != after.argmax(axis=1)).sum(),
            np.abs(before - after).max(axis=1).mean(),
        )
        found = f"On {len(texts):,} held-out texts, {changed} labels changed; mean shift in probability {shift:.4f}."
        if not (changed <= MOST_LABELS_CHANGED * len(texts) and shift <= MOST_MEAN_SHIFT):
            raise UserError(f"The export changes the answers, so it was not kept. {found}" + " Try --fp32." * int8)
        staged = Path(scratch, "model")
        exported.save(staged)
        if detector.folder and (card := detector.folder / CARD_FILE).exists():
            write_text(staged / CARD_FILE, card_of_export(card.read_text(encoding="utf-8"), int8, found))
        if output.exists():
            output.rmdir()
        staged.rename(output)
    return found


def _held_out_texts(detector: Detector, data: Any, options: ReadOptions) -> list[str]:
    run = detector.folder.parent if detector.folder else None
    if data is not None:
        frame = held_out_rows(detector, data, options, labels="ignored")
    elif run and RunFolder(run).is_finished and IN_MEMORY not in (values := read_yaml(run / "config.yaml")).values():
        settings = DataSettings(**{key: value for key, value in values.items() if key in DataSettings.model_fields})
        try:
            frame = Data.load(settings).splits["validation"]
        except UserError as error:
            raise UserError(f"{error} To check the export on other texts, pass them with --data.") from None
    else:
        raise UserError("The run's data is not at hand to check the export on. Pass some texts with --data.")
    return frame[TEXT].sample(min(len(frame), _CHECKED_TEXTS), random_state=0).tolist()
