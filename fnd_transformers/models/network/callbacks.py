"""Progress, early stopping and whole checkpoints."""

from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

from fnd_transformers.runtime import progress, say

CHECKPOINT_COMPLETE = "complete"


class Progress(TrainerCallback):
    def __init__(self, name: str) -> None:
        self.name = name

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar = progress(self.name, total=state.max_steps, initial=state.global_step, unit="step", smoothing=0.02)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update(state.global_step - self.bar.n)

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **_: Any) -> None:
        loss, score = metrics["eval_loss"], metrics["eval_macro_f1"]
        say(f"Epoch {state.epoch:.2f}: validation loss {loss:.4f}, macro-F1 {score:.4f}")

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.close()


class StopEarly(TrainerCallback):
    """Decides from the logged history alone, so that a resumed run stops exactly where an unbroken one does."""

    def __init__(self, patience: int) -> None:
        self.patience = patience

    def on_evaluate(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        checks = [log for log in state.log_history if "eval_macro_f1" in log]
        best_score = max(range(len(checks)), key=lambda check: checks[check]["eval_macro_f1"])
        # At the start a model may answer one class for a while; its loss shows that it is still learning.
        best_loss = min(range(len(checks)), key=lambda check: checks[check]["eval_loss"])
        warm = state.global_step > args.get_warmup_steps(state.max_steps)
        if warm and len(checks) - 1 - max(best_score, best_loss) >= self.patience:
            control.should_training_stop = True


class MarkCheckpoints(TrainerCallback):
    """Marks a checkpoint once every process has written its part."""

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if torch.distributed.is_initialized():
            torch.distributed.barrier()
        # Resuming from the checkpoint at which training stopped early would train on past it.
        stopped_early = control.should_training_stop and state.global_step < state.max_steps
        if args.should_save and not stopped_early:
            (Path(args.output_dir) / f"checkpoint-{state.global_step}" / CHECKPOINT_COMPLETE).touch()
