"""Prediction and explanation on a GPU, beside `transformers.pipeline` and stock LIME.

Usage: python benchmarks/gpu.py RUN

RUN is XLM-R with the full preset. The peer is timed in fp32, which is its default, and in fp16, at its best batch size.
"""

import sys
from collections.abc import Callable

import numpy as np
import torch
import transformers
from common import corpus, header, row, timed
from lime.lime_text import LimeTextExplainer

from fnd_transformers import Detector
from fnd_transformers.runtime import use_threads
from fnd_transformers.text.words import split_words

BATCH_SIZES = (16, 64, 256)
EXPLAINED = 8


def first_class(pipeline: transformers.Pipeline, texts: list[str], batch_size: int) -> np.ndarray:
    answers = pipeline(list(texts), batch_size=batch_size, truncation=True, top_k=None)
    return np.array([next(own["score"] for own in answer if own["label"] == "fake") for answer in answers])


def fastest(work: Callable[[], object]) -> float:
    """Of two runs, since a GPU's first run of each shape loads or compiles kernels."""
    return min(timed(work)[1] for _ in range(2))


if __name__ == "__main__":
    use_threads()
    detector = Detector.from_pretrained(sys.argv[1])
    exact, half = (
        transformers.pipeline("text-classification", f"{sys.argv[1]}/model", dtype=kind)
        for kind in (torch.float32, torch.float16)
    )
    header("Texts", "`pipeline` texts/s: fp32", "fp16", "Ours", "Ratios", "Largest difference from fp32")
    for name in ("covid-constraint", "amharic-posts"):
        texts = corpus(name).inputs("test").texts
        rates = [
            len(texts) / min(fastest(lambda: first_class(peer, texts, size)) for size in BATCH_SIZES)
            for peer in (exact, half)
        ]
        ours = len(texts) / fastest(lambda: detector.predict(texts))
        difference = np.abs(detector.predict_proba(texts)[:, 0] - first_class(exact, texts, 64)).max()
        ratios = ", ".join(f"{ours / rate:.1f}x" for rate in rates)
        row(name, *(f"{rate:,.0f}" for rate in (*rates, ours)), ratios, f"{difference:.4f}")
    print()
    header("Words", "Stock LIME s, fp16", "Ours", "Gain")
    explainer = LimeTextExplainer(split_expression=split_words, feature_selection="none", random_state=1)
    detector.explain(texts[-1])
    for text in [text for text in texts if 12 <= len(split_words(text)) <= 70][:EXPLAINED]:
        stock = timed(lambda: explainer.explain_instance(text, lambda t: first_class(half, t, 256)[:, None], [0]))[1]
        ours = timed(lambda: detector.explain(text, by="word"))[1]
        row(len(split_words(text)), f"{stock:.2f}", f"{ours:.2f}", f"{stock / ours:.1f}x")
