"""Training low-rank adapters in place of an encoder's weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from fnd_transformers.errors import require


@contextmanager
def with_adapters(model: Any, rank: int, train_embeddings: bool) -> Iterator[None]:
    """The adapters are merged afterwards, so the saved model is a plain one."""
    require("lora", "peft")
    from peft import LoraConfig, LoraModel

    inside = {id(module) for module in model.base_model.modules()}
    layers = [
        name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear) and id(module) in inside
    ]
    # The head is new, and so are any word pieces that were added: those cannot stay frozen.
    new = [module for module in model.children() if id(module) not in inside]
    new += [model.get_input_embeddings()] if train_embeddings else []
    tuner = LoraModel(model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers), "default")
    for module in new:
        module.requires_grad_()
    yield
    tuner.merge_and_unload()
