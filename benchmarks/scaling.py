"""How time and memory grow with the rows: each family, the audit, and streamed prediction.

Usage: python benchmarks/scaling.py [families|audit|streaming ...]

Rows are a random 8,000 of hook-and-bait, then all 78,409. Networks make one pass. Each figure has its own process.
"""

import csv
import sys
import tempfile
from pathlib import Path

from common import header, in_new_process, report, row, timed

from fnd_transformers.data.corpora import load_rows
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.runtime import use_threads

FAMILIES = {
    "svm": {},
    "gradient-boosting": {},
    "stack": {"members": ["svm", "logreg", "naive-bayes"]},
    "lstm": {"epochs": 1},
    "minilm": {"epochs": 1, "preset": "fast", "layers": 2, "max_length": 32},
}
SIZES = (8_000, 78_409)


def fit_and_predict(name: str, rows: Path, workdir: Path) -> None:
    import pandas as pd

    from fnd_transformers.models.catalogue import resolve_spec
    from fnd_transformers.models.contract import Inputs, Job, Task, build_model
    from fnd_transformers.text.languages import load_language
    from fnd_transformers.text.normaliser import Normaliser

    frame, language = pd.read_parquet(rows), load_language("ur")
    texts, truth = frame["text"].tolist(), (frame["label"] == "real").to_numpy(dtype=int)
    train, test = int(0.7 * len(texts)), int(0.8 * len(texts))
    task = Task(language, Normaliser.for_language(language), ["fake", "real"])
    model = build_model(resolve_spec(name, FAMILIES[name], ""), task)
    job = Job(Inputs(texts[:train]), truth[:train], Inputs(texts[train:test]), truth[train:test], workdir, 0)
    report(fit=timed(lambda: model.fit(job))[1], predict=timed(lambda: model.predict_proba(Inputs(texts[test:])))[1])


def command(*arguments: str) -> None:
    from fnd_transformers.cli import main

    report(seconds=timed(lambda: main(arguments))[1])


def families(files: list[Path], folder: Path) -> None:
    header("Model", "Training s", "Prediction s", "Peak GB")
    for name in FAMILIES:
        small, large = (in_new_process("--fit", name, file, folder / f"{name}-{file.stem}") for file in files)
        row(name, *(f"{small[key]:.1f} → {large[key]:.1f}" for key in ("fit", "predict", "peak_gb")))


def audit(files: list[Path], folder: Path) -> None:
    header("Rows", "`fnd audit` s", "Peak GB")
    for file in files:
        figures = in_new_process("--fnd", "audit", "--lang", "ur", "--data", file)
        row(file.stem, f"{figures['seconds']:.1f}", f"{figures['peak_gb']:.2f}")


def streaming(files: list[Path], folder: Path) -> None:
    in_new_process(
        "--fnd", "train", "--lang", "en", "--data", "sample", "--model", "svm", "--output-dir", folder / "svm"
    )
    texts = [text[:60] for text in load_rows("sample", "en", ReadOptions()).frame["text"]]
    header("Rows", "`fnd predict` s", "Peak GB")
    for size in (100_000, 1_000_000):
        with (folder / "in.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerow(["id", "text"])
            csv.writer(file).writerows([n, f"{texts[n % len(texts)]} {n % 997}"] for n in range(size))
        figures = in_new_process(
            "--fnd", "predict", folder / "svm", "--data", folder / "in.csv", "-o", folder / "out.csv"
        )
        row(f"{size:,}", f"{figures['seconds']:.1f}", f"{figures['peak_gb']:.2f}")


if __name__ == "__main__":
    use_threads()
    if sys.argv[1:2] == ["--fit"]:
        fit_and_predict(sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
    elif sys.argv[1:2] == ["--fnd"]:
        command(*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            rows = (
                load_rows("hook-and-bait", "ur", ReadOptions()).frame[["text", "label"]].sample(frac=1, random_state=0)
            )
            files = [Path(scratch, f"{size}.parquet") for size in SIZES]
            for size, file in zip(SIZES, files, strict=True):
                rows[:size].to_parquet(file, index=False)
            for part in (families, audit, streaming):
                if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                    part(files, Path(scratch))
