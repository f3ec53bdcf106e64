"""A detector's explanation of one text."""

from dataclasses import dataclass
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fnd_transformers.config import checked
from fnd_transformers.data.table import as_text
from fnd_transformers.errors import UserError
from fnd_transformers.explain.units import ReadText
from fnd_transformers.explain.weights import ExplainOptions, weigh_text
from fnd_transformers.files import check_suffix, write_json, write_text
from fnd_transformers.models.contract import Inputs
from fnd_transformers.reports.pages import render_explanations
from fnd_transformers.text.words import split_words

if TYPE_CHECKING:
    from fnd_transformers.detector import Detector


@dataclass
class Explanation:
    """Displays itself in a notebook. A positive weight pushes towards `label`."""

    _values: dict[str, Any]

    @property
    def label(self) -> str:
        return self._values["label"]

    @property
    def probabilities(self) -> dict[str, float]:
        return self._values["probabilities"]

    @property
    def words(self) -> list[dict[str, Any]]:
        """Strongest first."""
        return self._values["words"]

    def to_dict(self) -> dict[str, Any]:
        return self._values

    def to_frame(self) -> pd.DataFrame:
        rows = [
            (word["word"], word["weight"], *word["interval"], word["clear"], word["shortcut"]) for word in self.words
        ]
        return pd.DataFrame(rows, columns=["word", "weight", "low", "high", "clear", "shortcut"])

    def to_html(self) -> str:
        return render_explanations([self._values])

    def save(self, path: str | Path) -> None:
        """As a page or as JSON, by the file's ending."""
        save_explanations([self._values], Path(path))

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles away from the notebook's.
        return f'<iframe sandbox srcdoc="{escape(self.to_html())}" style="width:100%;height:46rem;border:0"></iframe>'

    def __repr__(self) -> str:
        top = ", ".join(f"{word['word']} {word['weight']:+.3f}" for word in self.words[:5])
        return f"Explanation({self.label} {self.probabilities[self.label]:.0%}: {top})"


def save_explanations(explanations: list[dict[str, Any]], path: Path, source: str = "") -> None:
    if check_suffix(path, (".html", ".json")) == ".json":
        write_json(path, explanations)
    else:
        write_text(path, render_explanations(explanations, source))


def explain(detector: "Detector", text: str, context: Any, engagements: Any, **settings: Any) -> Explanation:
    if not isinstance(text, str):
        raise UserError(f"Explain one text at a time, not a {type(text).__name__}.")
    options, text = checked(ExplainOptions, settings), as_text(text)
    model, manifest = detector.model, detector.manifest
    values = detector.context_values(context, engagements, 1)
    inputs = detector.inputs([text], values)
    (prediction,) = detector.judge(inputs, model.predict_proba(inputs))
    label = detector.labels.index(prediction["label"])

    def probability(texts: list[str]) -> np.ndarray:
        same_context = None if inputs.context is None else inputs.context[np.zeros(len(texts), dtype=int)]
        return model.predict_proba(Inputs(texts, same_context))[:, label]

    (spans,) = model.read_spans(inputs)
    read = ReadText.of(text, model.task.normaliser, spans)
    weighed = weigh_text(text, read, probability, options)
    pairs = (pair for pair in pairwise(split_words(read.text.casefold())) if " ".join(pair) in manifest.shortcut_words)
    shortcuts = set(manifest.shortcut_words).union(*pairs)
    for entry in weighed["words"]:
        entry["shortcut"] = model.task.normaliser(entry["word"]).casefold() in shortcuts
    effects = []
    if manifest.context and values is not None:
        ordinary = manifest.context.with_each_ordinary(values)
        changed = model.predict_proba(Inputs([text] * ordinary.shape[0], ordinary))[:, label]
        weights = prediction["probabilities"][prediction["label"]] - changed
        effects = [
            {"column": column.name, "value": values[column.name].iloc[0], "weight": float(weight)}
            for column, weight in zip(manifest.context.columns, weights, strict=True)
        ]
    return Explanation(
        {
            "text": text,
            **prediction,
            **weighed,
            "context": sorted(effects, key=lambda effect: -abs(effect["weight"])),
            "unread": read.gaps(text),
            "estimator": options.estimator,
            "model": detector.name,
            "trained_on": manifest.trained_on,
            "language": manifest.language.name,
            "caveat": manifest.caveat,
        }
    )
