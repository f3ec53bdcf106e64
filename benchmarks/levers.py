"""What each way of training an encoder is worth, without the test split. It needs a GPU to finish in minutes.

Usage: python benchmarks/levers.py FOLDER PROCESSES [PATTERN]

A small corpus is cross-validated in the folds of `best`; a large one is scored on its validation split. The last
checkpoint is scored, so the held-out rows choose nothing. Logits are kept in FOLDER as CORPUS/LEVER/FOLD-SEED.npy, and
those that match the pattern are computed unless they are there.
"""

import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from common import corpus, header, row
from filelock import FileLock
from stock import NO_EXTRAS

from fnd_transformers.data.duplicates import copy_groups
from fnd_transformers.data.reading import CLEAN
from fnd_transformers.evaluation.metrics import confusion_matrix, macro_f1
from fnd_transformers.models.catalogue import resolve_spec
from fnd_transformers.models.contract import Inputs, Job, build_model
from fnd_transformers.models.folds import Folds
from fnd_transformers.models.network.hardware import device

# Each with another corpus of its language.
CORPORA = {
    "urdufake-2021": "ax-to-grind",
    "urdufake-2020": "ax-to-grind",
    "dubawa": "liar",
    "ax-to-grind": "hook-and-bait",
    "covid-constraint": "liar",
}
DECAYED = {"preset": "full", "learning_rate": 6e-5, "layer_decay": 0.85}
LEVERS: dict[str, dict[str, Any]] = {
    "fast": {"preset": "fast"},
    "fast-windows": {"preset": "fast", "long_text": "windows"},
    "6-layers": {"preset": "fast", "layers": 6, "layer_decay": 0.85},
    "12-layers": {"preset": "full", "learning_rate": 2e-5, "layer_decay": 1},
    "12-layers-decayed": DECAYED,
    "masked-first": DECAYED,
    "other-corpus-first": DECAYED,
}
SMALL, MASKED_EPOCHS = 2500, 5
loaded = cache(corpus)


def sides(name: str) -> list[tuple[Job, Inputs, np.ndarray]]:
    """Each job, with the rows that it holds out and their labels."""
    job = loaded(name).job(Path(), 42)
    if len(job.train) > SMALL:
        return [(job, job.validation, job.validation_labels)]
    folds = Folds(job, 5)
    return [(folds.job(train), folds.whole.part(held), folds.truth[held]) for train, held in folds.sides]


def fitted(name: str, encoder: str, changes: dict[str, Any], job: Job, held: Inputs) -> Any:
    changes = changes | {"training_arguments": NO_EXTRAS | {"load_best_model_at_end": False}}
    model = build_model(resolve_spec(encoder, changes, ""), loaded(name).task)
    with tempfile.TemporaryDirectory() as workdir:
        model.fit(replace(job, validation=held, validation_labels=np.zeros(len(held), int), workdir=Path(workdir)))
    return model


def after_masked_training(name: str, encoder: str, folder: Path) -> None:
    """On the text of the training split. Only the tokens in it are candidates for a masked place."""
    data, tokenizer = loaded(name), transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForMaskedLM.from_pretrained(encoder).to(device()).train()
    ids = tokenizer(data.normaliser.many(data.inputs("train").texts), truncation=True, max_length=512)["input_ids"]
    absent = torch.full((model.config.vocab_size,), -1e4).index_fill(0, torch.tensor(np.unique(np.hstack(ids))), 0)
    batches = torch.utils.data.DataLoader(
        ids, 32, True, collate_fn=transformers.DataCollatorForLanguageModeling(tokenizer)
    )
    optimiser, steps = torch.optim.AdamW(model.parameters(), 5e-5, fused=True), MASKED_EPOCHS * len(batches)
    schedule, absent = transformers.get_linear_schedule_with_warmup(optimiser, steps // 10, steps), absent.to(device())
    for batch in (batch for _ in range(MASKED_EPOCHS) for batch in batches):
        tokens, labels = batch["input_ids"].to(device()), batch["labels"].to(device())
        with torch.autocast(device().type, torch.bfloat16):
            states = model.base_model(tokens, tokens != tokenizer.pad_token_id).last_hidden_state[labels >= 0]
            loss = torch.nn.functional.cross_entropy(model.lm_head(states) + absent, labels[labels >= 0])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step(), schedule.step(), optimiser.zero_grad()
    model.save_pretrained(folder), tokenizer.save_pretrained(folder)


def after_other_corpus(name: str, encoder: str, folder: Path) -> None:
    """Two passes over its training split, less every copy or near-copy of any row of this corpus."""
    other, own = loaded(CORPORA[name]), loaded(name).usable.frame[CLEAN].tolist()
    groups, job = copy_groups(own + other.splits["train"][CLEAN].tolist()), other.job(Path(), 0)
    rows = np.flatnonzero(~np.isin(groups[len(own) :], groups[: len(own)]))
    job = replace(job, train=job.train.part(rows), train_labels=job.train_labels[rows])
    changes = DECAYED | {"epochs": 2, "batch_size": 64, "max_length": 128}
    fitted(name, encoder, changes, job, job.validation).encoder.model.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)


def measure(folder: Path, name: str, lever: str, fold: int, seed: int) -> None:
    encoder = resolve_spec(loaded(name).task.language.model, {}, "").encoder
    if prepare := {"masked-first": after_masked_training, "other-corpus-first": after_other_corpus}.get(lever):
        prepared = folder / "encoders" / f"{name}-{lever}"
        with FileLock(f"{prepared}.lock"):
            if not prepared.exists():
                transformers.set_seed(0)
                prepare(name, encoder, prepared)
        encoder = str(prepared)
    job, held, _ = sides(name)[fold]
    logits = fitted(name, encoder, LEVERS[lever], replace(job, seed=seed), held).logits(held)
    (folder / name / lever).mkdir(parents=True, exist_ok=True)
    np.save(folder / name / lever / f"{fold}-{seed}.npy", logits)


def cell(folder: Path, name: str) -> str:
    """The mean of the seeds' scores, then the score of their mean logits."""
    truth, scores = [labels for *_, labels in sides(name)], []
    files = [[folder / f"{fold}-{seed}.npy" for fold in range(len(truth))] for seed in (0, 1)]
    seeds = [np.vstack(list(map(np.load, own))) for own in files if all(map(Path.exists, own))]
    for logits in [*seeds, sum(seeds)] if seeds else []:
        scores.append(macro_f1(confusion_matrix(np.hstack(truth), logits.argmax(axis=1), 2)))
    return f"{np.mean(scores[:-1]):.3f}" + f" ({scores[-1]:.3f})" * (len(seeds) > 1) if seeds else ""


if __name__ == "__main__":
    folder, pattern = Path(sys.argv[1]), "".join(sys.argv[3:])
    counts = {name: len(sides(name)) for name in CORPORA}
    tasks = [(n, lever, f, seed) for seed in (0, 1) for lever in LEVERS for n in CORPORA for f in range(counts[n])]
    with ProcessPoolExecutor(int(sys.argv[2]), get_context("spawn")) as pool:
        paths = {task: "{}/{}/{}-{}.npy".format(*task) for task in tasks}
        wanted = [task for task, path in paths.items() if re.search(pattern, path) and not (folder / path).exists()]
        for future in [pool.submit(measure, folder, *task) for task in wanted]:
            future.result()
    header("Encoder", *CORPORA)
    for lever in LEVERS:
        row(lever, *(cell(folder / name / lever, name) for name in CORPORA))
