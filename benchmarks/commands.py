"""Each command's time through the command line, Python and HTTP, on a small and a large input.

Usage: python benchmarks/commands.py RUN ...

The runs are English ones. The inputs are rows of liar, on which nothing was tuned. The command line's time includes
starting Python and loading the model. Python's and HTTP's are of a model that is loaded.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from common import corpus, header, row, serving, timed

from fnd_transformers import Detector, train
from fnd_transformers.runtime import use_threads
from fnd_transformers.serve.app import MAX_TEXTS

SMALL, LARGE, EXPLAINED = 200, 4000, 10


def fnd(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "fnd_transformers", *map(str, arguments)], capture_output=True, check=True)


def measure(name: str, *ways: object) -> None:
    row(name, *(f"{timed(way)[1]:.2f}" if callable(way) else "" for way in [*ways, None, None][:3]))


def without_a_model(files: dict[int, Path], folder: Path) -> None:
    measure("`--help`", partial(fnd, "--help"))
    for rows, file in files.items():
        data = "--lang", "en", "--data", file
        measure(f"`audit`, {rows:,} rows", partial(fnd, "audit", *data))
        for model in ("svm", "lstm"):
            measure(
                f"`train --model {model}`, {rows:,} rows",
                partial(fnd, "train", *data, "--model", model, "--output-dir", folder / f"{model}-{rows}"),
                partial(train, "en", data=file, model=model, output_dir=folder / f"{model}-{rows}-python"),
            )
        models = "--models", "svm,logreg,naive-bayes", "--output-dir", folder / f"compare-{rows}"
        measure(f"`compare`, 3 classical models, {rows:,} rows", partial(fnd, "compare", *data, *models))
        search = "--model", "svm", "--trials", 5, "--output-dir", folder / f"tune-{rows}"
        measure(f"`tune`, 5 trials of `svm`, {rows:,} rows", partial(fnd, "tune", *data, *search))


def with_a_model(run: str, file: Path, folder: Path) -> None:
    detector, texts = Detector.from_pretrained(run), pd.read_csv(file)["text"].tolist()
    name, text, few = f"`{detector.name}`:", texts[0], texts[:EXPLAINED]
    with serving(run) as (post, _):
        detector.explain(texts[-1])
        post("/explain", text=texts[-1])
        measure(
            f"{name} `predict`, one text",
            partial(fnd, "predict", run, "--text", text),
            partial(detector.predict, text),
            partial(post, "/predict", texts=[text]),
        )
        measure(
            f"{name} `predict`, {len(texts):,} rows",
            partial(fnd, "predict", run, "--data", file, "-o", folder / f"{detector.name}.csv"),
            partial(detector.predict, texts),
            lambda: [post("/predict", texts=texts[n : n + MAX_TEXTS]) for n in range(0, len(texts), MAX_TEXTS)],
        )
        measure(f"{name} `evaluate`, {len(texts):,} rows", partial(fnd, "evaluate", run, "--data", file))
        measure(
            f"{name} `explain`, one text",
            partial(fnd, "explain", run, "--text", text, "-o", folder / f"{detector.name}.html"),
            partial(detector.explain, text),
            partial(post, "/explain", text=text),
        )
        measure(
            f"{name} `explain`, {EXPLAINED} rows",
            partial(fnd, "explain", run, "--data", file, "--limit", EXPLAINED, "-o", folder / f"{detector.name}.json"),
            lambda: [detector.explain(text) for text in few],
            lambda: [post("/explain", text=text) for text in few],
        )


if __name__ == "__main__":
    use_threads()
    statements = corpus("liar").splits["train"][["text", "label"]].sample(frac=1, random_state=0)
    with tempfile.TemporaryDirectory() as scratch:
        files = {rows: Path(scratch, f"{rows}.csv") for rows in (SMALL, LARGE)}
        for rows, file in files.items():
            statements[:rows].to_csv(file, index=False)
        header("Seconds", "Command line", "Python", "HTTP")
        without_a_model(files, Path(scratch))
        for run in sys.argv[1:]:
            with_a_model(run, files[LARGE], Path(scratch))
