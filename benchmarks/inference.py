"""Prediction speed beside `transformers.pipeline`, and the server under load.

Usage: python benchmarks/inference.py RUN EXPORT

RUN is a 12-layer encoder trained on covid-constraint, and EXPORT its int8 export (see docs/speed.md).
"""

import http.client
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import transformers
from common import corpus, header, row, timed

from fnd_transformers import Detector
from fnd_transformers.evaluation.metrics import confusion_matrix, macro_f1
from fnd_transformers.runtime import use_threads

SPEED_TEXTS, ARTICLES = 256, 24
BATCH_SIZES = (1, 4, 16)
CLIENTS, REQUESTS, ROUNDS = 32, 256, 4


def speeds(run: Path, export: Path) -> None:
    pipeline = transformers.pipeline("text-classification", str(run / "model"), truncation=True)
    ours = [Detector.from_pretrained(folder) for folder in (run, export)]
    data = corpus("covid-constraint")
    tweets = data.inputs("test").texts
    articles = [text for text in corpus("isot-3k").inputs("test").texts if len(text) > 3000][:ARTICLES]
    header("Texts", "`pipeline` texts/s (best batch)", "Ours", "Ratio", "Ours in int8", "Ratio")
    for name, texts in (("tweets", tweets[:SPEED_TEXTS]), ("articles", articles)):
        trial = texts[: max(16, len(texts) // 8)]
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
    command = [sys.executable, "-m", "fnd_transformers", "serve", export, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        port = int(re.findall(r":(\d+)$", server.stderr.readline())[0])

        def ask(text: str) -> float:
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request("POST", "/predict", json.dumps({"texts": [text]}), {"Content-Type": "application/json"})
            return json.load(connection.getresponse())["predictions"][0]["probabilities"]["fake"]

        try:
            print()
            header("Round", "Requests/s", "p50 ms", "p99 ms", "Wrong or lost", "Server MB")
            with ThreadPoolExecutor(CLIENTS) as clients:
                for number in range(1, ROUNDS + 1):
                    results, seconds = timed(lambda: list(clients.map(lambda text: timed(lambda: ask(text)), texts)))
                    answers, waits = np.array(results).T
                    figures = len(texts) / seconds, *np.quantile(waits * 1000, [0.5, 0.99])
                    memory = psutil.Process(server.pid).memory_info().rss / 1e6
                    row(number, *(f"{n:.0f}" for n in (*figures, (np.abs(answers - expected) > 1e-6).sum(), memory)))
        finally:
            server.terminate()


if __name__ == "__main__":
    use_threads()
    speeds(Path(sys.argv[1]), Path(sys.argv[2]))
    load(Path(sys.argv[2]))
