"""Prediction speed beside `transformers.pipeline`, and the server under load.

Usage: python benchmarks/inference.py FOLDER [--prepare]

The model is 12-layer XLM-R after one pass over 1,600 rows of covid-constraint. It and its int8 export are made in
FOLDER unless they are there; --prepare stops at that.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import transformers
from common import corpus, header, row, serving, timed

from fnd_transformers import Detector, train
from fnd_transformers.cli import main
from fnd_transformers.evaluation.metrics import confusion_matrix, macro_f1
from fnd_transformers.runtime import use_threads

SPEED_TEXTS, ARTICLES = 256, 16
BATCH_SIZES = (1, 4, 16)
CLIENTS, REQUESTS, ROUNDS = 32, 256, 4


def prepare(run: Path, export: Path) -> None:
    splits = corpus("covid-constraint").splits
    held_out = splits["validation"][["text", "label"]].sample(frac=1, random_state=0)
    if not (run / "metrics.json").exists():
        rows = splits["train"][["text", "label"]].sample(1600, random_state=0)
        data = {"train": rows, "validation": held_out[:100], "test": held_out[100:200]}
        settings = {"preset": "full", "epochs": 1, "max_length": 512, "learning_rate": 4e-5}
        train("en", data=data, model="xlm-r", output_dir=run, training_arguments={"eval_steps": 100}, **settings)
    if not export.exists():
        held_out[200:500].to_csv(texts := run.with_name("held-out.csv"), index=False)
        main(["export", str(run), "--output-dir", str(export), "--data", str(texts)])


def speeds(run: Path, export: Path) -> None:
    pipeline = transformers.pipeline("text-classification", str(run / "model"), truncation=True)
    ours = [Detector.from_pretrained(folder) for folder in (run, export)]
    data = corpus("covid-constraint")
    tweets = data.inputs("test").texts
    articles = [text for text in corpus("isot-3k").inputs("test").texts if len(text) > 3000][:ARTICLES]
    header("Texts", "`pipeline` texts/s (best batch)", "Ours", "Ratio", "Ours in int8", "Ratio")
    for name, texts in (("tweets", tweets[:SPEED_TEXTS]), ("articles", articles)):
        trial = texts[: max(4, len(texts) // 8)]
        pipeline(trial[:2])
        best = min(BATCH_SIZES, key=lambda size: timed(lambda: pipeline(trial, batch_size=size))[1])
        stock = len(texts) / timed(lambda: pipeline(texts, batch_size=best))[1]
        cells = []
        for detector in ours:
            detector.predict(trial[:2])
            rate = len(texts) / timed(lambda: detector.predict(texts))[1]
            cells += [f"{rate:.1f}", f"{rate / stock:.1f}x"]
        row(name, f"{stock:.1f} ({best})", *cells)
    print()
    header("Model", "Test macro-F1", "Cold start to first prediction, s", "MB")
    for folder, detector in zip((run, export), ours, strict=True):
        score = macro_f1(confusion_matrix(data.truth("test"), detector.predict_proba(tweets).argmax(axis=1), 2))
        command = [sys.executable, "-m", "fnd_transformers", "predict", folder, "--text", "Rain fell."]
        seconds = timed(lambda: subprocess.run(command, capture_output=True, check=True))[1]
        row(folder.name, f"{score:.4f}", f"{seconds:.1f}", f"{sum(detector.manifest.files.values()) / 1e6:.0f}")


def load(export: Path) -> None:
    texts = corpus("covid-constraint").inputs("test").texts[:REQUESTS]
    expected = Detector.from_pretrained(export).predict_proba(texts)[:, 0]
    print()
    header("Round", "Requests/s", "p50 ms", "p99 ms", "Wrong or lost", "Server MB")
    with serving(export) as (post, server), ThreadPoolExecutor(CLIENTS) as clients:

        def ask(text: str) -> tuple[float, float]:
            return timed(lambda: post("/predict", texts=[text])["predictions"][0]["probabilities"]["fake"])

        for number in range(1, ROUNDS + 1):
            results, seconds = timed(lambda: list(clients.map(ask, texts)))
            answers, waits = np.array(results).T
            figures = len(texts) / seconds, *np.quantile(waits * 1000, [0.5, 0.99])
            memory = psutil.Process(server).memory_info().rss / 1e6
            row(number, *(f"{n:.0f}" for n in (*figures, (np.abs(answers - expected) > 1e-6).sum(), memory)))


if __name__ == "__main__":
    use_threads()
    folders = Path(sys.argv[1], "fp32"), Path(sys.argv[1], "int8")
    prepare(*folders)
    if "--prepare" not in sys.argv:
        speeds(*folders)
        load(folders[1])
