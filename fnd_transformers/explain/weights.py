"""A probability function and a text to word weights, with intervals and a faithfulness check."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from fnd_transformers.config import Schema
from fnd_transformers.errors import UserError
from fnd_transformers.explain.classic import estimate_classic
from fnd_transformers.explain.fast import estimate_exactly, estimate_fast
from fnd_transformers.explain.scorer import Scorer
from fnd_transformers.explain.target import Estimate
from fnd_transformers.explain.units import ReadText, Units

_Z_95 = 1.96
_LONG_TEXT_WORDS = 120
_MOST_WORDS = 1000
_KEY_PASSAGES = 3
_TOP_WORDS = 5
# Below the rounding of the model's own arithmetic.
_NEGLIGIBLE = 1e-5


class ExplainOptions(Schema):
    estimator: Literal["fast", "classic"] = "fast"
    by: Literal["auto", "word", "sentence"] = "auto"
    samples: Annotated[int, Field(ge=50, le=100_000)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0


def weigh_text(
    original: str, read: ReadText, probability: Callable[[list[str]], np.ndarray], options: ExplainOptions
) -> dict[str, Any]:
    """A long text is explained by sentence, then by word inside the sentences that matter."""
    words, sentences, calls = read.words(), [], 0
    if not len(words):
        return {"words": [], "sentences": [], "fit": None, "faithfulness": None, "model_calls": 0}
    if options.by == "word" and len(words) > _MOST_WORDS:
        raise UserError(f"{len(words):,} different words are too many for --by word (at most {_MOST_WORDS:,}).")
    if options.by == "sentence" or (options.by == "auto" and len(words) > _LONG_TEXT_WORDS):
        passages = Scorer(read.passages(), probability)
        estimate = _estimate(passages, options)
        sentences, calls = _entries("sentence", original, read, passages.units, estimate), passages.calls
        key = np.argsort(-np.abs(estimate.weights), kind="stable")[:_KEY_PASSAGES]
        words = read.words([passages.units.spans[passage][0] for passage in key], _LONG_TEXT_WORDS)
    scorer = Scorer(words, probability)
    estimate = _estimate(scorer, options)
    entries = _entries("word", original, read, words, estimate)
    return {
        "words": entries,
        "sentences": sentences,
        "fit": estimate.fit,
        "faithfulness": _faithfulness(scorer, estimate, original, read),
        "model_calls": calls + scorer.calls,
    }


def _estimate(scorer: Scorer, options: ExplainOptions) -> Estimate:
    # With one unit, LIME would draw the same empty text every time.
    if len(scorer.units) == 1:
        return estimate_exactly(scorer)
    return (estimate_fast if options.estimator == "fast" else estimate_classic)(scorer, options.samples, options.seed)


def _is_clear(estimate: Estimate) -> np.ndarray:
    return np.abs(estimate.weights) > np.maximum(_Z_95 * estimate.errors, _NEGLIGIBLE)


def _entries(kind: str, original: str, read: ReadText, units: Units, estimate: Estimate) -> list[dict[str, Any]]:
    entries = []
    for own, weight, error, clear in zip(
        units.spans, estimate.weights, estimate.errors, _is_clear(estimate), strict=True
    ):
        spans = sorted(list(read.original_span(span)) for span in own)
        entries.append(
            {
                kind: original[slice(*spans[0])],
                "weight": float(weight),
                "interval": [float(weight - _Z_95 * error), float(weight + _Z_95 * error)],
                "clear": bool(clear),
                "spans": spans,
            }
        )
    return sorted(entries, key=lambda entry: -abs(entry["weight"]))


def _faithfulness(scorer: Scorer, estimate: Estimate, original: str, read: ReadText) -> dict[str, Any] | None:
    """The probability without the words that most support the label, and with those alone."""
    supporting = np.flatnonzero(_is_clear(estimate) & (estimate.weights > 0))
    top = supporting[np.argsort(-estimate.weights[supporting], kind="stable")][:_TOP_WORDS]
    if not len(top):
        return None
    chosen = np.isin(np.arange(len(estimate.weights)), top)
    spans = [scorer.units.spans[unit] for unit in top]
    alone = " ".join(read.text[slice(*span)] for span in sorted(span for own in spans for span in own))
    return {
        "words": [original[slice(*read.original_span(own[0]))] for own in spans],
        "without": float(scorer(~chosen[None])[0]),
        "alone": float(scorer.probability([alone])[0]),
    }
