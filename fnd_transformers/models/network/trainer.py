"""The one training loop, on the Hugging Face `Trainer`."""

import dataclasses
import math
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from datasets import Dataset
from torch.nn import functional

from fnd_transformers.config import as_number
from fnd_transformers.errors import UserError, first_line, suggestion
from fnd_transformers.models.balance import Examples, balanced_examples, class_weights
from fnd_transformers.models.contract import Fit, Job, Task
from fnd_transformers.models.network.branches import Network
from fnd_transformers.models.network.callbacks import CHECKPOINT_COMPLETE, MarkCheckpoints, Progress, StopEarly
from fnd_transformers.models.network.hardware import release_freed_memory, training_precision
from fnd_transformers.models.network.metric import validation_metrics
from fnd_transformers.models.specs import TorchSpec
from fnd_transformers.runtime import is_main_process, process_count, say

_FEWEST_CHECKS = 6
_CPU_BATCH_TOKENS = 2048
_BATCH_ARGUMENTS = {"per_device_train_batch_size", "gradient_accumulation_steps"}
# Each would break a promise of the toolkit, or has a setting of its own that does the job correctly.
_REFUSED_ARGUMENTS = {
    "output_dir": "use --output-dir",
    "push_to_hub": "it would upload checkpoints and your token",
    "hub_token": "it would be saved in clear text",
    "remove_unused_columns": "the loop needs every column",
    "resume_from_checkpoint": "use --resume",
}


class _Arguments(transformers.TrainingArguments):
    @property
    def n_gpu(self) -> int:
        # Several GPUs need a process each. DataParallel would cut batches apart from their lengths.
        return min(super().n_gpu, 1)


class Collator:
    """Looks up encoded rows. Examples hold only row numbers, so that SMOTE can blend any kind of input."""

    def __init__(self, network: Network, rows: Sequence[tuple[Any, ...]]) -> None:
        self.network = network
        self.rows = rows

    def __call__(self, examples: list[dict[str, Any]]) -> dict[str, Any]:
        blended = [(place, example) for place, example in enumerate(examples) if example["share"] < 1]
        numbers = [example["first"] for example in examples] + [example["second"] for _, example in blended]
        batch = {
            "labels": torch.tensor([example["label"] for example in examples]),
            "batch": self.network.collate([self.rows[number] for number in numbers]),
        }
        if blended:
            batch["blend"] = torch.eye(len(examples), len(numbers))
            for column, (place, example) in enumerate(blended, start=len(examples)):
                batch["blend"][place, [place, column]] = torch.tensor([example["share"], 1 - example["share"]])
        return batch


def weighted_loss(weights: torch.Tensor, smoothing: float) -> Callable[..., torch.Tensor]:
    """Summed, then divided by the whole step's examples: a mean is wrong under accumulation and class weights."""

    def loss(outputs: dict[str, torch.Tensor], labels: torch.Tensor, num_items_in_batch: Any = None) -> torch.Tensor:
        each = functional.cross_entropy(outputs["logits"], labels, reduction="none", label_smoothing=smoothing)
        total = (each * weights.to(labels.device)[labels]).sum()
        return total / (len(labels) if num_items_in_batch is None else num_items_in_batch)

    return loss


def build_trainer(
    network: Network,
    rows: Sequence[tuple[Any, ...]],
    spec: TorchSpec,
    task: Task,
    job: Job,
    rates: dict[str, float | None] | None = None,
    shares: dict[str, float] | None = None,
) -> transformers.Trainer:
    """`rows` are the encoded training rows, then the validation rows.

    `rates` maps a part of a parameter's name to a rate of its own, and `shares` to a share of the main rate.
    """
    examples = balanced_examples(
        job.train_labels, spec.balance, lambda: _neighbourhood(task, job), job.seed, job.languages
    )
    held_out = len(job.train) + np.arange(len(job.validation))
    labels = np.concatenate([job.train_labels, job.validation_labels])
    costs = np.array([network.cost(row) for row in rows])

    def dataset(examples: Examples) -> Dataset:
        return Dataset.from_dict({**vars(examples), "label": labels[examples.first], "length": costs[examples.first]})

    arguments = _arguments(spec, job, len(examples.first), _parts(spec.batch_size, costs.mean()))
    optimiser, options = transformers.Trainer.get_optimizer_cls_and_kwargs(arguments, network)
    own_rates = [(part, rate) for part, rate in (rates or {}).items() if rate]
    own_rates += [(part, share * arguments.learning_rate) for part, share in (shares or {}).items()]
    weights = torch.tensor(class_weights(labels[examples.first], spec.balance), dtype=torch.float32)
    # The Trainer applies its own smoothing only to its own loss.
    smoothing, arguments.label_smoothing_factor = arguments.label_smoothing_factor, 0.0
    network.to(arguments.device)
    release_freed_memory()
    trainer = transformers.Trainer(
        model=network,
        args=arguments,
        data_collator=Collator(network, rows),
        train_dataset=dataset(examples),
        eval_dataset=dataset(Examples(held_out, held_out, np.ones(len(held_out)))),
        compute_loss_func=weighted_loss(weights, smoothing),
        compute_metrics=validation_metrics,
        optimizer_cls_and_kwargs=(optimiser, {**options, "params": _groups(network, arguments, own_rates)}),
        callbacks=[StopEarly(spec.patience), MarkCheckpoints(), Progress(spec.name)],
    )
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer


def run_trainer(trainer: transformers.Trainer, name: str, fit: Fit) -> None:
    """Train, carrying on from the last whole checkpoint in the work folder."""
    checkpoint = _last_checkpoint(Path(trainer.args.output_dir))
    trainer.accelerator.wait_for_everyone()
    if checkpoint:
        say(f"Resuming from step {checkpoint.name.removeprefix('checkpoint-')}.")
    trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
    network = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    network.zero_grad()
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise UserError(f"Training {name} diverged: its weights are no longer numbers. Lower --learning-rate.")
    keys = ("epoch", "loss", "eval_loss", "eval_macro_f1")
    logs = [log for log in trainer.state.log_history if "loss" in log or "eval_loss" in log]
    fit.curves[name] = [{key: log[key] for key in keys if math.isfinite(log.get(key, math.nan))} for log in logs]
    if trainer.state.global_step < trainer.state.max_steps:
        fit.notes.append(f"{name} stopped early after {trainer.state.epoch:.1f} epochs, and kept its best checkpoint.")
    trainer.accelerator.wait_for_everyone()
    trainer.optimizer.state.clear()
    trainer.accelerator.free_memory()
    release_freed_memory()


def _parts(batch_size: int, tokens: float) -> int:
    """On a CPU, long texts go through in parts of a batch: the same gradient in a fraction of the memory."""
    divisors = (parts for parts in range(1, batch_size + 1) if batch_size % parts == 0)
    fitting = (parts for parts in divisors if batch_size / parts * tokens <= _CPU_BATCH_TOKENS)
    return 1 if torch.cuda.is_available() else next(fitting, batch_size)


def _arguments(spec: TorchSpec, job: Job, examples: int, parts: int) -> transformers.TrainingArguments:
    known = [field.name for field in dataclasses.fields(transformers.TrainingArguments)]
    for key in spec.training_arguments:
        if key not in known:
            raise UserError(f"training_arguments has no field {key!r}.{suggestion(key, known)}")
        if key in _REFUSED_ARGUMENTS:
            raise UserError(f"training_arguments cannot set {key!r}: {_REFUSED_ARGUMENTS[key]}.")
    parts = 1 if _BATCH_ARGUMENTS & set(spec.training_arguments) else parts
    precision = training_precision(spec.precision)
    values = {
        "output_dir": str(job.workdir),
        "seed": job.seed,
        "use_cpu": not torch.cuda.is_available(),
        "bf16": precision == "bf16",
        "fp16": precision == "fp16",
        "num_train_epochs": spec.epochs,
        "per_device_train_batch_size": spec.batch_size // parts,
        "per_device_eval_batch_size": spec.batch_size // parts,
        "gradient_accumulation_steps": spec.accumulation * parts,
        "learning_rate": spec.learning_rate,
        "weight_decay": spec.weight_decay,
        "warmup_steps": spec.warmup,
        "label_smoothing_factor": spec.label_smoothing,
        "optim": "adamw_torch_fused",
        "eval_strategy": "steps",
        "save_strategy": "steps",
        # The newest may be half-written when a run is killed, so one more is kept beside it and the best.
        "save_total_limit": 3,
        "load_best_model_at_end": True,
        "metric_for_best_model": "rank",
        "restore_callback_states_from_checkpoint": True,
        "remove_unused_columns": False,
        "label_names": ["labels"],
        "dataloader_pin_memory": torch.cuda.is_available(),
        "ddp_find_unused_parameters": False,
        "disable_tqdm": True,
        "report_to": "none",
        **{key: as_number(value) for key, value in spec.training_arguments.items()},
    }
    step_size = values["per_device_train_batch_size"] * values["gradient_accumulation_steps"] * process_count()
    epoch_steps = math.ceil(examples / step_size)
    steps = values["max_steps"] if values.get("max_steps", 0) > 0 else epoch_steps * values["num_train_epochs"]
    check_steps = values.get("eval_steps") or min(epoch_steps, math.ceil(steps / _FEWEST_CHECKS))
    cadence = {
        "eval_steps": check_steps,
        "save_steps": check_steps,
        "logging_steps": math.ceil(min(check_steps, steps) / 4),
    }
    try:
        return _Arguments(**(cadence | values))
    except (ValueError, TypeError) as error:
        raise UserError(f"Bad training_arguments: {first_line(error)}") from None


def _groups(network: Network, arguments: Any, rates: list[tuple[str, float]]) -> list[dict[str, Any]]:
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            rate = next((rate for part, rate in rates if part in name), arguments.learning_rate)
            # Without decay, an embedding row that no text uses never moves, so it need not be trained at all.
            decay = arguments.weight_decay if parameter.ndim > 1 and "embedding" not in name else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
    return [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]


def _neighbourhood(task: Task, job: Job) -> Any:
    """The space in which SMOTE looks for a text's neighbours: word TF-IDF."""
    from fnd_transformers.models.features import Features
    from fnd_transformers.models.specs import FeatureBlock, WordsSpec
    from fnd_transformers.models.words import Words

    return Features.without_labels([FeatureBlock(unit="words")], Words(WordsSpec(), task, []), job.train)


def _last_checkpoint(folder: Path) -> Path | None:
    whole = []
    for checkpoint in folder.glob("checkpoint-*"):
        if (checkpoint / CHECKPOINT_COMPLETE).exists():
            whole.append(checkpoint)
        elif is_main_process():
            shutil.rmtree(checkpoint)
    return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
