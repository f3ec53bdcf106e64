"""Score, training time, memory and prediction speed beside the stock `Trainer` recipe, SetFit and model2vec.

Usage: python benchmarks/peers.py FOLDER [CORPUS ...]

Every system gets the same normalised rows and splits, in a process of its own, and is timed from loading its
pretrained weights to being ready to predict. Figures are kept in FOLDER, and a system that has them is not run again.
The peers are not dependencies: `pip install setfit "model2vec[distill,train]"`.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import corpus, header, in_new_process, report, row, timed
from stock import BATCH, LENGTH, stock_trainer

from fnd_transformers.dataset import Data
from fnd_transformers.evaluation.metrics import headline
from fnd_transformers.files import read_json, write_json
from fnd_transformers.models.catalogue import resolve_spec
from fnd_transformers.models.contract import Inputs, build_model
from fnd_transformers.runtime import use_threads

Predictor = Callable[[list[str]], Any]
SENTENCE_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SETFIT_SECONDS = 120
PLOT = Path(__file__).parents[1] / "docs" / "peers.png"


def rows_of(data: Data, split: str) -> tuple[list[str], list[int]]:
    return data.normaliser.many(data.inputs(split).texts), data.truth(split).tolist()


def ours(name: str, data: Data, workdir: Path, **changes: Any) -> Predictor:
    model = build_model(resolve_spec(name, changes, data.task.language.model), data.task)
    model.fit(data.job(workdir, 42))
    return lambda texts: model.logits(Inputs(texts)).argmax(axis=1)


def stock(data: Data, workdir: Path) -> Predictor:
    """Twelve layers, in the precision that ours uses."""
    import transformers

    from fnd_transformers.models.network.hardware import training_precision

    encoder = resolve_spec(data.task.language.model, {}, "").encoder
    trainer = stock_trainer(encoder, *rows_of(data, "train"), training_precision("auto"), workdir)
    trainer.train()
    model, tokenizer = (
        trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False),
        trainer.processing_class,
    )
    pipeline = transformers.pipeline("text-classification", model.eval(), tokenizer=tokenizer)
    return lambda texts: [
        model.config.label2id[answer["label"]]
        for answer in pipeline(texts, truncation=True, max_length=LENGTH, batch_size=4)
    ]


def setfit(data: Data, workdir: Path) -> Predictor:
    """Contrastive training stops at the cap. The head is then fitted on every training row."""
    import datasets
    import transformers
    from setfit import SetFitModel, Trainer, TrainingArguments

    class Cap(transformers.TrainerCallback):
        def on_train_begin(self, *_: Any, **__: Any) -> None:
            self.deadline = time.monotonic() + SETFIT_SECONDS

        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            control.should_training_stop |= time.monotonic() > self.deadline

    texts, labels = rows_of(data, "train")
    model = SetFitModel.from_pretrained(SENTENCE_ENCODER)
    # Its default warm-up is a tenth of all the pairs, which the cap would never get past.
    settings = {"num_iterations": 1, "warmup_proportion": 0.01, "save_strategy": "no", "report_to": "none"}
    arguments = TrainingArguments(str(workdir), batch_size=BATCH, max_length=LENGTH, **settings)
    rows = datasets.Dataset.from_dict({"text": texts, "label": labels})
    Trainer(model, arguments, train_dataset=rows, callbacks=[Cap()]).train()
    return partial(model.predict, as_numpy=True)


def model2vec(data: Data, workdir: Path) -> Predictor:
    from model2vec.train import StaticModelForClassification

    model, (texts, labels) = StaticModelForClassification.from_pretrained(static_vectors()), rows_of(data, "validation")
    return model.fit(*rows_of(data, "train"), X_val=texts, y_val=labels).predict


def static_vectors() -> Path:
    """Distilled once, and not timed, since users can download such vectors."""
    folder = Path(sys.argv[1], "static-vectors")
    if not folder.exists():
        from model2vec.distill import distill

        distill(SENTENCE_ENCODER).save_pretrained(folder)
    return folder


OURS = {name: partial(ours, name) for name in ("svm", "lstm", "transformer")}
OURS["1 epoch"] = partial(ours, "transformer", epochs=1)
SYSTEMS = OURS | {"model2vec": model2vec, "SetFit": setfit, "stock Trainer": stock}


def measure(system: str, name: str) -> None:
    data = corpus(name)
    with tempfile.TemporaryDirectory() as workdir:
        predict, seconds = timed(lambda: SYSTEMS[system](data, Path(workdir)))
    # Ours normalise for themselves, inside their time.
    texts = data.inputs("test").texts if system in OURS else rows_of(data, "test")[0]
    answers, predicting = timed(lambda: predict(texts))
    score = headline(data.truth("test"), np.asarray(answers, dtype=int), len(data.labels))
    report(**score, seconds=seconds, rate=len(texts) / predicting)


def plot(results: dict[str, dict[str, Any]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5 * len(results), 3.8), layout="constrained")
    for axes, (name, systems) in zip(figure.subplots(1, len(results), squeeze=False)[0], results.items(), strict=True):
        for system, own in systems.items():
            place = own["seconds"], own["macro_f1"]
            colour, marker = ("#0072b2", "o") if system in OURS else ("#d55e00", "s")
            axes.vlines(own["seconds"], *own["macro_f1_interval"], color=colour, alpha=0.4)
            axes.plot(*place, marker, color=colour)
            # Beyond the intervals' ends, ours above and the peers' below, so that close neighbours stay legible.
            end, offset = (own["macro_f1_interval"][1], 3) if system in OURS else (own["macro_f1_interval"][0], -11)
            shift = -22 if system == "1 epoch" else 0, offset
            label = {"xytext": shift, "textcoords": "offset points", "ha": "center", "color": colour, "size": 9}
            axes.annotate(system, (own["seconds"], end), **label)
        axes.set(title=name, xscale="log", xlabel="Training time, seconds", ylabel="Test macro-F1")
        axes.margins(x=0.15, y=0.1)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PLOT, dpi=100)


if __name__ == "__main__":
    use_threads()
    if sys.argv[2:3] == ["--measure"]:
        measure(*sys.argv[3:])
        sys.exit()
    static_vectors()
    results: dict[str, dict[str, Any]] = {name: {} for name in sys.argv[2:] or ["amharic-posts", "covid-constraint"]}
    header("Corpus", "System", "Test macro-F1", "Training s", "Peak GB", "Texts/s")
    for name, systems in results.items():
        for system in SYSTEMS:
            if not (kept := Path(sys.argv[1], name, f"{system}.json")).exists():
                write_json(kept, in_new_process(sys.argv[1], "--measure", system, name))
            own = systems[system] = read_json(kept)
            score = "{:.3f} ({:.3f}–{:.3f})".format(own["macro_f1"], *own["macro_f1_interval"])
            row(name, system, score, f"{own['seconds']:.0f}", f"{own['peak_gb']:.1f}", f"{own['rate']:,.0f}")
    plot(results)
