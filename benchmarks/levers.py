"""What each way of training an encoder is worth on the validation split. The test split is never scored.

Usage: python benchmarks/levers.py FOLDER [PATTERN]

Every run has half the fast preset's tokens, and its last checkpoint is scored, so the validation rows choose nothing.
Logits are kept in FOLDER as CORPUS/LEVER.npy, and those that match the pattern are computed unless they are there.
"""

import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from accelerate.utils import send_to_device
from common import corpus, header, row
from sklearn.metrics import roc_auc_score
from stock import BATCH, NO_EXTRAS

from fnd_transformers.data.duplicates import copy_groups
from fnd_transformers.data.reading import CLEAN
from fnd_transformers.dataset import Data
from fnd_transformers.evaluation.metrics import confusion_matrix, macro_f1
from fnd_transformers.models.catalogue import resolve_spec
from fnd_transformers.models.contract import Job, build_model
from fnd_transformers.models.network.hardware import device, reuse_freed_memory, training_precision
from fnd_transformers.models.transformer.embeddings import only_rows
from fnd_transformers.models.transformer.loading import load_pretrained
from fnd_transformers.models.transformer.model import EncoderBranch
from fnd_transformers.models.transformer.packed import packed_states
from fnd_transformers.runtime import use_threads

# Each with another corpus of its language.
CORPORA = {
    "dubawa": "liar",
    "urdufake-2020": "ax-to-grind",
    "urdufake-2021": "ax-to-grind",
    "ax-to-grind": "hook-and-bait",
    "covid-constraint": "liar",
}
BASE = {"preset": "fast", "token_budget": 700_000, "training_arguments": NO_EXTRAS | {"load_best_model_at_end": False}}
LEVERS: dict[str, dict[str, Any]] = {
    "fast": {},
    "second-seed": {},
    "windows": {"long_text": "windows"},
    "6-layers": {"layers": 6, "layer_decay": 0.85},
    "masked-first": {},
    "other-corpus-first": {},
}
MASKED_SHARE, MASKED_LENGTH, MASKED_EPOCHS, OTHER_ROWS = 0.15, 256, 2, 6000


def fitted(data: Data, encoder: str, changes: dict[str, Any], job: Job) -> Any:
    model = build_model(resolve_spec(encoder, BASE | changes, ""), data.task)
    model.fit(job)
    return model


def after_masked_training(data: Data, encoder: str, job: Job) -> Any:
    """On the training split's text. The head is new, since the encoder's own reads its twelfth layer."""
    pretrained = load_pretrained(resolve_spec(encoder, BASE | {"max_length": MASKED_LENGTH}, ""), data.task, None, 0)
    model, reader, width = pretrained.model, pretrained.reader, pretrained.model.config.hidden_size
    branch, texts = EncoderBranch(model, reader), reader.pieces(job.train)
    mask = reader.backend.token_to_id(reader.special_tokens["mask_token"])
    used = {mask, branch.padding_id, *(token for (piece,) in texts for token in piece)}
    head = torch.nn.Sequential(torch.nn.Linear(width, width), torch.nn.GELU(), torch.nn.LayerNorm(width))
    batches, where = torch.utils.data.DataLoader(texts, BATCH, shuffle=True, collate_fn=branch.collate), device()
    with only_rows(model, used):
        table, trained = model.get_input_embeddings(), torch.nn.ModuleList([model, head]).to(where).train()
        groups = [{"params": model.parameters(), "lr": 1e-4}, {"params": head.parameters(), "lr": 1e-3}]
        optimiser, steps = torch.optim.AdamW(groups, weight_decay=0, fused=True), MASKED_EPOCHS * len(batches)
        schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
        for batch in (send_to_device(batch, where) for _ in range(MASKED_EPOCHS) for batch in batches):
            ids, lengths = batch["ids"], batch["lengths"]
            real = (torch.arange(ids.shape[1]) < torch.tensor(lengths)[:, None]).to(where)
            hidden = real & (torch.rand(ids.shape, device=where) < MASKED_SHARE)
            with torch.autocast(where.type, torch.bfloat16, training_precision("auto") == "bf16"):
                *_, states = packed_states(model, ids.masked_fill(hidden, mask), lengths)
                logits = head(states[: sum(lengths)][hidden[real]]) @ table.weight.T
                torch.nn.functional.cross_entropy(logits, table.places[ids[hidden]]).backward()
            torch.nn.utils.clip_grad_norm_(trained.parameters(), 1)
            optimiser.step(), schedule.step(), optimiser.zero_grad()
    return model


def after_other_corpus(data: Data, encoder: str, job: Job) -> Any:
    """One pass over some of its training rows, none a copy or near-copy of any row of this corpus."""
    other, own = corpus(CORPORA[data.rows.name]), data.usable.frame[CLEAN].tolist()
    groups, job = copy_groups(own + other.splits["train"][CLEAN].tolist()), other.job(job.workdir, job.seed)
    fresh = np.flatnonzero(~np.isin(groups[len(own) :], groups[: len(own)]))
    rows = np.random.default_rng(0).permutation(fresh)[:OTHER_ROWS]
    job = replace(job, train=job.train.part(rows), train_labels=job.train_labels[rows])
    return fitted(data, encoder, {"epochs": 1}, job).encoder.model


def measure(data: Data, lever: str, workdir: Path) -> np.ndarray:
    encoder = resolve_spec(data.task.language.model, {}, "").encoder
    job = data.job(workdir / "work", seed=int(lever == "second-seed"))
    if prepare := {"masked-first": after_masked_training, "other-corpus-first": after_other_corpus}.get(lever):
        transformers.set_seed(job.seed)
        prepare(data, encoder, job).base_model.save_pretrained(workdir / "encoder")
        transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(workdir / "encoder")
        encoder = str(workdir / "encoder")
    return fitted(data, encoder, LEVERS[lever], job).logits(job.validation)


def cell(data: Data, files: list[Path]) -> str:
    if not all(map(Path.exists, files)):
        return "–"
    logits, truth = sum(map(np.load, files)), data.truth("validation")
    score = macro_f1(confusion_matrix(truth, logits.argmax(axis=1), 2))
    return f"{score:.3f} ({roc_auc_score(truth, logits[:, 1] - logits[:, 0]):.3f})"


if __name__ == "__main__":
    use_threads(), reuse_freed_memory()
    folder, corpora = Path(sys.argv[1]), {name: corpus(name) for name in CORPORA}
    for name, data in corpora.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for lever in LEVERS:
            if re.search("".join(sys.argv[2:]), f"{name}/{lever}") and not (folder / name / f"{lever}.npy").exists():
                with tempfile.TemporaryDirectory() as workdir:
                    np.save(folder / name / lever, measure(data, lever, Path(workdir)))
    header("Validation macro-F1 (AUC)", *CORPORA)
    for title, levers in ({lever: [lever] for lever in LEVERS} | {"both seeds": ["fast", "second-seed"]}).items():
        row(title, *(cell(data, [folder / name / f"{n}.npy" for n in levers]) for name, data in corpora.items()))
