"""Training speed and memory beside the stock `Trainer`: 12-layer XLM-R, batches of 16, at most 128 tokens.

Usage: python benchmarks/training.py [CORPUS ...]

Both sides make one pass over the same random training rows, the stock one grouped by length and with fused AdamW.
The first steps, which allocate the optimiser's state, are not timed.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from common import corpus, header, in_new_process, report, row, timed
from stock import BATCH, LENGTH, NO_EXTRAS, stock_trainer

from fnd_transformers.models.catalogue import resolve_spec
from fnd_transformers.models.contract import Fit, Inputs, build_model
from fnd_transformers.models.network.hardware import linear, training_precision

ENCODER = "FacebookAI/xlm-roberta-base"
STEPS = {"covid-constraint": 20}
UNTIMED_STEPS = 2
# Forward and backward through twelve layers' matrices.
FLOP_PER_TOKEN = 6 * 12 * 12 * 768**2


def tokens_per_second(trainer: Any, count: Any) -> float:
    tokens, times = [], []

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, *_: Any, **__: Any) -> None:
            times.append((time.perf_counter(), sum(tokens)))

    trainer.model.register_forward_pre_hook(lambda _, __, batch: tokens.append(count(batch)), with_kwargs=True)
    trainer.callback_handler.callbacks = [transformers.DefaultFlowCallback(), Clock()]
    trainer.train()
    seconds, done = np.subtract(times[-1], times[UNTIMED_STEPS - 1])
    return done / seconds


def measure(side: str, name: str, precision: str, workdir: Path) -> float:
    data = corpus(name)
    job = data.job(workdir, 0)
    rows = np.random.default_rng(0).permutation(len(job.train))[: BATCH * (STEPS.get(name, 6) + UNTIMED_STEPS)]
    texts, labels = [job.train.texts[n] for n in rows], job.train_labels[rows]
    if side == "ours":
        changes = {"preset": "full", "epochs": 1, "max_length": LENGTH, "precision": precision}
        changes["training_arguments"] = NO_EXTRAS | {"load_best_model_at_end": False}
        model = build_model(resolve_spec(ENCODER, changes, ""), data.task)
        # The other rows stand in as validation rows, so that the embedding table is as large as in a whole run.
        everything = Inputs(job.train.texts + job.validation.texts), np.append(job.train_labels, job.validation_labels)
        job = replace(
            job, train=Inputs(texts), train_labels=labels, validation=everything[0], validation_labels=everything[1]
        )
        with model.training(job, Fit()) as trainer:
            return tokens_per_second(trainer, lambda batch: sum(batch["batch"]["encoder"]["lengths"]))
    trainer = stock_trainer(ENCODER, data.normaliser.many(texts), labels, precision, workdir)
    return tokens_per_second(trainer, lambda batch: int(batch["attention_mask"].sum()))


@torch.no_grad()
def peak_flops(precision: str) -> float:
    """The best rate of one large matrix product, through the fastest kernel known here."""
    kind = torch.bfloat16 if precision == "bf16" else torch.float32
    rows, layer = torch.randn(2048, 768, dtype=kind), torch.nn.Linear(768, 3072, dtype=kind)
    return 2 * 2048 * 768 * 3072 / min(timed(lambda: linear(rows, layer))[1] for _ in range(30))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        with tempfile.TemporaryDirectory() as folder:
            report(rate=measure(*sys.argv[2:5], Path(folder)))
        sys.exit()
    header(
        "Corpus", "Precision", "Stock tokens/s", "Ours", "Ratio", "Stock GB", "Ours", "Share of the matrix-product peak"
    )
    for name in sys.argv[1:] or ["covid-constraint", "amharic-posts"]:
        # The first corpus is also timed in mixed precision, on both sides, where the hardware has it.
        for precision in dict.fromkeys(["fp32", training_precision("auto") if name in STEPS else "fp32"]):
            stock, ours = (in_new_process("--measure", side, name, precision) for side in ("stock", "ours"))
            peak = peak_flops(precision)
            # Ours skips ten twelfths of the last layer.
            share = ours["rate"] * FLOP_PER_TOKEN * (11 + 2 / 12) / 12 / peak
            rates = f"{stock['rate']:.0f}", f"{ours['rate']:.0f}", f"{ours['rate'] / stock['rate']:.1f}x"
            row(
                name,
                precision,
                *rates,
                f"{stock['peak_gb']:.1f}",
                f"{ours['peak_gb']:.1f}",
                f"{share:.0%} of {peak / 1e9:.0f} GFLOP/s",
            )
