"""Explanations beside stock LIME and SHAP: time, error, coverage of the intervals, and faithfulness.

Usage: python benchmarks/explaining.py RUNS_FOLDER [--references] [RUN ...]

The runs are those of experiments.yaml. Every side explains by word, on the span that the model reads.
References (the lime package, 20,000 samples, fp32, a seed of their own) are computed once and kept in the runs folder;
--references stops there. SHAP is not a dependency: `pip install shap`.
"""

import hashlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from common import corpus, header, row, timed
from lime.lime_text import LimeTextExplainer

from fnd_transformers import Detector
from fnd_transformers.explain.classic import estimate_classic
from fnd_transformers.explain.scorer import Scorer
from fnd_transformers.explain.units import ReadText, Units
from fnd_transformers.files import read_json, write_json
from fnd_transformers.models.contract import Inputs
from fnd_transformers.runtime import use_threads
from fnd_transformers.text.words import split_words, word_spans

# For each corpus: the wanted number of words, and whether the model should be confident.
WANTED = {
    "amharic-posts": [(14, True), (16, False), (22, True), (70, False)],
    "covid-constraint": [(13, True), (14, False), (20, True), (22, False), (45, True)],
    "ax-to-grind": [(14, True), (16, False), (60, True)],
}
# UrduFake has only articles, whose stock explanations take ten minutes each, so the Urdu model reads shorter news.
CORPORA = {"am": "amharic-posts", "en": "covid-constraint", "ur": "ax-to-grind"}
RUNS = ["am-minilm", "en-minilm", "ur-minilm", "am-lstm", "en-lstm", "am-svm", "en-svm"]
TOP = 5


@dataclass
class Case:
    run: Path
    detector: Detector
    text: str
    units: Units
    label: int
    confidence: float

    @property
    def words(self) -> list[str]:
        return [self.units.text[slice(*spans[0])] for spans in self.units.spans]

    def probability(self, texts: list[str]) -> np.ndarray:
        return self.detector.model.predict_proba(Inputs(list(texts)))[:, self.label]

    def reference(self) -> tuple[np.ndarray, np.ndarray]:
        key = hashlib.sha256(f"{self.text} {self.confidence:.4f}".encode()).hexdigest()[:12]
        path = self.run.parent / "lime-references" / f"{self.run.name}-{key}.json"
        if not path.exists():
            estimate = estimate_classic(Scorer(self.units, self.probability), 20_000, seed=999)
            write_json(path, [estimate.weights.tolist(), estimate.errors.tolist()])
        return tuple(np.array(read_json(path)))

    def drop_without(self, units: np.ndarray) -> float:
        mask = ~np.isin(np.arange(len(self.units)), units)
        return self.confidence - self.probability(list(self.units.texts(mask[None])))[0]


def cases(run: Path) -> list[Case]:
    """Of the 25 test texts nearest each wanted length: the one of median confidence, or the least confident."""
    detector, found = Detector.from_pretrained(run), []
    name = CORPORA[run.name.partition("-")[0]]
    texts = corpus(name).splits["test"]["text"].tolist()
    lengths = np.array([len(split_words(text)) for text in texts])
    for words, confident in WANTED[name]:
        taken = {case.text for case in found}
        near = [texts[n] for n in np.argsort(np.abs(lengths - words), kind="stable") if texts[n] not in taken][:25]
        probabilities = detector.predict_proba(near)
        pick = np.argsort(probabilities.max(axis=1))[12 if confident else 0]
        spans = detector.model.read_spans(Inputs([near[pick]]))[0]
        units = ReadText.of(near[pick], detector.model.task.normaliser, spans).words()
        found.append(Case(run, detector, near[pick], units, probabilities[pick].argmax(), probabilities[pick].max()))
    return found


def stock_predictor(case: Case) -> Callable[[list[str]], np.ndarray]:
    """Plain transformers in padded batches of 64. The other families have no stock form, so they keep ours."""
    if not case.detector.model.loads_without_toolkit:
        return case.probability
    tokenizer = transformers.AutoTokenizer.from_pretrained(case.run / "model")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(case.run / "model")

    @torch.inference_mode()
    def predict(texts: list[str]) -> np.ndarray:
        batches = (list(texts[start : start + 64]) for start in range(0, len(texts), 64))
        encoded = (tokenizer(batch, padding=True, truncation=True, return_tensors="pt") for batch in batches)
        return torch.cat([model(**batch).logits.softmax(-1)[:, case.label] for batch in encoded]).numpy()

    return predict


def stock_lime(case: Case, predict: Callable[[list[str]], np.ndarray]) -> np.ndarray:
    explainer = LimeTextExplainer(split_expression=split_words, feature_selection="none", random_state=1)
    weights = dict(explainer.explain_instance(case.units.text, lambda texts: predict(texts)[:, None], [0]).as_list(0))
    return np.array([weights[word] for word in case.words])


def shap_weights(case: Case) -> np.ndarray:
    """SHAP's text explainer at its default 500 evaluations, with our splitter and our predictor."""
    import shap

    def tokenise(text: str, **_: Any) -> dict[str, Any]:
        return {"input_ids": split_words(text), "offset_mapping": word_spans(text)}

    masker = shap.maskers.Text(tokenise, mask_token="x", collapse_mask_token=True)
    # Masked words are removed, as in LIME. The constructor insists on a mask that is a token.
    masker.mask_token = " "
    values = shap.Explainer(case.probability, masker, silent=True)([case.units.text]).values[0]
    occurrences = np.array(split_words(case.units.text))
    return np.array([values[occurrences == word].sum() for word in case.words])


def measure(case: Case, predict: Callable[[list[str]], np.ndarray]) -> dict[str, Any]:
    reference, reference_errors = case.reference()
    stock, stock_seconds = timed(lambda: stock_lime(case, predict))
    explanation, seconds = timed(lambda: case.detector.explain(case.units.text, by="word", seed=1))
    entries = sorted(explanation.words, key=lambda entry: entry["spans"])
    ours, half_width = np.array([[e["weight"], e["interval"][1] - e["weight"]] for e in entries]).T
    shapley, shap_seconds = timed(lambda: shap_weights(case))
    random = np.random.default_rng(0)

    def top(weights: np.ndarray) -> set[int]:
        return set(np.argsort(-np.abs(weights))[:TOP])

    return {
        "gain": stock_seconds / seconds,
        "seconds": [stock_seconds, seconds, shap_seconds],
        "calls": explanation.to_dict()["model_calls"],
        "error": [np.linalg.norm(weights - reference) / np.linalg.norm(reference) for weights in (stock, ours)],
        "top": [len(top(weights) & top(reference)) for weights in (stock, ours)],
        # The reference has sampling error of its own, which widens the interval that it is held to.
        "covered": np.abs(ours - reference) <= np.hypot(half_width, 1.96 * reference_errors),
        "drop": [
            *(case.drop_without(np.argsort(-weights)[:TOP]) for weights in (ours, shapley)),
            np.mean([case.drop_without(random.permutation(len(ours))[:TOP]) for _ in range(10)]),
        ],
    }


def summarise(results: dict[str, list[dict[str, Any]]]) -> None:
    print()
    header(
        "Models",
        "Texts",
        "Gain: median, worst",
        "Error, stock: median, worst",
        "Ours",
        "Top 5 agreed: stock, ours",
        "Coverage",
    )
    for family, own in results.items():
        gain, error, top = (np.array([result[key] for result in own]) for key in ("gain", "error", "top"))
        covered = np.concatenate([result["covered"] for result in own])
        errors = [f"{np.median(side):.3f}, {side.max():.3f}" for side in error.T]
        agreed = "{:.1f}, {:.1f}".format(*top.mean(axis=0))
        row(
            family,
            len(own),
            f"{np.median(gain):.1f}x, {gain.min():.1f}x",
            *errors,
            agreed,
            f"{covered.mean():.1%} of {len(covered)}",
        )
    print()
    header("Models", "Drop without our top 5", "SHAP's", "5 at random", "Median s: stock LIME", "Ours", "SHAP")
    for family, own in results.items():
        drop, seconds = (np.array([result[key] for result in own]) for key in ("drop", "seconds"))
        row(family, *(f"{value:.2f}" for value in (*drop.mean(axis=0), *np.median(seconds, axis=0))))


if __name__ == "__main__":
    use_threads()
    names = [name for name in sys.argv[2:] if name != "--references"] or RUNS
    results: dict[str, list[dict[str, Any]]] = {}
    header("Run", "Words", "Confidence", "Stock s", "Ours", "Gain", "Our samples", "Error, stock", "Ours")
    for name in names:
        own = cases(Path(sys.argv[1], name))
        for case in own:
            case.reference()
        if "--references" in sys.argv:
            continue
        # SHAP compiles on first use, which is not timed.
        shap_weights(own[0])
        for case in own:
            result = measure(case, stock_predictor(case))
            results.setdefault(name.partition("-")[2] or "default encoders", []).append(result)
            seconds, errors = (f"{value:.2f}" for value in result["seconds"][:2]), (f"{e:.3f}" for e in result["error"])
            row(
                name,
                len(case.units),
                f"{case.confidence:.2f}",
                *seconds,
                f"{result['gain']:.1f}x",
                result["calls"],
                *errors,
            )
    summarise(results)
