"""What users hold: a model with its language, labels and calibration."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fnd_transformers.context.engagements import Engagements
from fnd_transformers.data.decoding import too_long
from fnd_transformers.data.options import MAX_TEXT_CHARACTERS, ReadOptions, Trained
from fnd_transformers.data.reading import has_lost_letters, rows_with_text, text_columns
from fnd_transformers.data.sources import open_source
from fnd_transformers.data.table import Table, as_text
from fnd_transformers.errors import UserError
from fnd_transformers.evaluation.verdicts import UNCERTAIN
from fnd_transformers.hub import CARD_FILE, check_publishable, model_folder, push
from fnd_transformers.manifest import Manifest, Standard
from fnd_transformers.models.contract import Inputs, Model, Task, load_model
from fnd_transformers.text.normaliser import Normaliser

if TYPE_CHECKING:
    from fnd_transformers.explanation import Explanation

Prediction = dict[str, Any]
# Texts are scored this many at a time, so that memory does not grow with the input.
CHUNK_ROWS = 2048


class Detector:
    def __init__(self, model: Model[Any], manifest: Manifest, folder: Path | None = None) -> None:
        self.folder = folder
        self.model = model
        self.manifest = manifest

    @classmethod
    def from_pretrained(cls, model: str | Path) -> "Detector":
        """Load a run folder, its `model/` folder or a Hub id. No code of the model's author is run."""
        folder = model_folder(model)
        manifest = Manifest.load(folder)
        width = manifest.context.width if manifest.context else 0
        task = Task(manifest.language, Normaliser(**manifest.normaliser), manifest.labels, width)
        return cls(load_model(folder, task), manifest, folder)

    def save(self, folder: str | Path) -> None:
        if any(Path(folder).glob("*")):
            raise UserError(f"{folder} is not empty. Save the model in a new folder.")
        self.model.save(Path(folder))
        self.manifest.save(Path(folder))
        if self.folder and (self.folder / CARD_FILE).exists():
            shutil.copyfile(self.folder / CARD_FILE, Path(folder, CARD_FILE))

    def push_to_hub(self, repo_id: str, *, public: bool = False, dry_run: bool = False) -> list[str]:
        """Upload the model and its card in one commit, and return the files. A new repository is private by default."""
        for spec in self.model.specs():
            check_publishable(spec)
        if self.folder is None:
            raise UserError("Only a saved model can be pushed. Load it with Detector.from_pretrained.")
        return push(self.folder, repo_id, public=public, dry_run=dry_run)

    @property
    def labels(self) -> list[str]:
        """The classes, in the order of `predict_proba`'s columns."""
        return self.manifest.labels

    @property
    def name(self) -> str:
        return self.model.spec.name

    def __repr__(self) -> str:
        return f"Detector({self.name!r}, {self.manifest.language.name}, trained on {self.manifest.trained_on!r})"

    def predict_proba(self, texts: Any, context: Any = None, engagements: Any = None) -> np.ndarray:
        """Calibrated probabilities, one row per text. `texts` is a list, or a DataFrame or `Dataset` with them."""
        chunks = [self.model.predict_proba(inputs) for inputs in self._chunks(texts, context, engagements)]
        return np.vstack(chunks or [np.empty((0, len(self.labels)))])

    def predict(self, texts: Any, context: Any = None, engagements: Any = None) -> list[Prediction]:
        """For each text: its label, probabilities, verdict (with a reason if uncertain) and the share read."""
        chunks = self._chunks(texts, context, engagements)
        return [row for inputs in chunks for row in self.judge(inputs, self.model.predict_proba(inputs))]

    def explain(self, text: str, context: Any = None, engagements: Any = None, **options: Any) -> "Explanation":
        """Which words drove the prediction. `options`: estimator, by, samples and seed."""
        from fnd_transformers.explanation import explain

        return explain(self, text, context, engagements, **options)

    def judge(self, inputs: Inputs, probabilities: np.ndarray) -> list[Prediction]:
        rows = zip(
            inputs.texts,
            inputs.normalised(self.model.task.normaliser),
            probabilities.tolist(),
            self.model.read_spans(inputs),
            strict=True,
        )
        predictions = []
        for text, clean, row, spans in rows:
            best = row.index(max(row))
            standard = self.manifest.standard_for(clean)
            reason = self._objection(standard, clean) or self._doubt(standard, best, row[best])
            read = 1.0 if spans is None else sum(end - start for start, end in spans) / max(1, len(text))
            predictions.append(
                {
                    "label": self.labels[best],
                    "probabilities": dict(zip(self.labels, row, strict=True)),
                    "verdict": UNCERTAIN if reason else self.labels[best],
                    "reason": reason,
                    "share_read": round(read, 4),
                }
            )
        return predictions

    def _objection(self, standard: Standard, clean: str) -> str | None:
        if not self.manifest.reads_text:
            return None
        return (
            "the text's letters were saved as ????"
            if has_lost_letters(clean)
            else standard.familiarity.objection(clean)
        )

    def _doubt(self, standard: Standard, label: int, confidence: float) -> str | None:
        threshold, promise = standard.thresholds[label], f"{100 * (1 - self.manifest.error_rate):g}%"
        if threshold is None:
            return (
                f"held-out data could not show that this model's {self.labels[label]!r} is right {promise} of the time"
            )
        if confidence < threshold:
            return (
                f"below the confidence ({threshold:.1%}) from which held-out verdicts were right {promise} of the time"
            )
        return None

    def read_options(self, options: ReadOptions) -> ReadOptions:
        """A file is read as the training data was, unless told otherwise."""
        trained = {
            "trained": Trained(**{name: getattr(self.manifest, name) for name in Trained.model_fields}),
            "with_title": options.with_title or self.manifest.with_title,
        }
        return options.model_copy(update=trained)

    def text_columns(self, table: Table, options: ReadOptions) -> list[str]:
        return text_columns(table, self.read_options(options)) if self.manifest.reads_text else []

    def context_values(self, context: Any, engagements: Any, rows: int) -> pd.DataFrame | None:
        if self.manifest.context is None:
            return None
        one_row = isinstance(context, dict) and not any(pd.api.types.is_list_like(value) for value in context.values())
        frame = pd.DataFrame([context] if one_row else context, dtype=object)
        if engagements is not None and not isinstance(engagements, Engagements):
            engagements = Engagements(engagements)
        values = self.manifest.context.values(frame, engagements)
        if len(values) != rows:
            raise UserError(f"There are {rows} texts but {len(values)} rows of context. Give one row for each text.")
        return values

    def inputs(self, texts: list[str], values: pd.DataFrame | None) -> Inputs:
        if any(len(text) > MAX_TEXT_CHARACTERS for text in texts):
            raise too_long("A text")
        encoder = self.manifest.context
        return Inputs(texts, None if encoder is None or values is None else encoder.transform(values))

    def _chunks(self, texts: Any, context: Any, engagements: Any) -> Iterable[Inputs]:
        if isinstance(texts, pd.DataFrame) or hasattr(texts, "features"):
            table = open_source(texts, ReadOptions())[0].table
            rows = list(rows_with_text(table, self.text_columns(table, ReadOptions())))
            texts, context = [text for _, _, text in rows], [row for _, row, _ in rows] if context is None else context
        elif isinstance(texts, dict | Path | bytes):
            raise UserError(f"Pass a text, a list of texts, a DataFrame or a Dataset, not a {type(texts).__name__}.")
        texts = [texts] if isinstance(texts, str) else list(texts)
        if any(isinstance(text, dict | list | tuple | bytes) for text in texts):
            raise UserError("Each text must be a string. Pass rows with several columns as a DataFrame.")
        values = self.context_values(context, engagements, len(texts)) if texts else None
        for start in range(0, len(texts), CHUNK_ROWS):
            part = slice(start, start + CHUNK_ROWS)
            yield self.inputs([as_text(text) for text in texts[part]], None if values is None else values[part])
