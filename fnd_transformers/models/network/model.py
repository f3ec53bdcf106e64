"""What the encoder and neural families share: a network, its context branch, and batched prediction."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from accelerate.utils import send_to_device

from fnd_transformers.models.batching import batches_by_cost
from fnd_transformers.models.contract import Inputs, Model
from fnd_transformers.models.network.branches import Branch, Network, SparseBranch
from fnd_transformers.models.network.hardware import device, reuse_freed_memory, training_precision
from fnd_transformers.models.specs import TorchSpec

S = TypeVar("S", bound=TorchSpec)

# A CPU is fastest when a batch's activations stay in its cache; a GPU, when it is full.
_BATCH_TOKENS = {"cpu": 2048, "cuda": 32768}
_CONTEXT_UNITS = 64


class TorchModel(Model[S]):
    network: Network

    def _assemble(self, branches: dict[str, Branch]) -> None:
        if self.task.context_size:
            branches["context"] = SparseBranch(self.task.context_size, [_CONTEXT_UNITS], 0.3, len(self.task.labels))
        self.network = Network(branches)
        reuse_freed_memory()

    def logits(self, inputs: Inputs) -> np.ndarray:
        return outputs_of(self.network, inputs, len(self.task.labels))


def outputs_of(network: Network, inputs: Inputs, width: int, done: Callable[[int], object] = int) -> np.ndarray:
    """A row for each text. `done` is told how many more are finished."""
    rows, where = network.encode(inputs), device()
    network.to(where).eval()
    costs = np.array([network.cost(row) for row in rows])
    outputs = np.empty((len(rows), width), dtype=np.float32)
    mixed = where.type == "cuda" and training_precision("auto") == "bf16"
    with torch.inference_mode(), torch.autocast(where.type, torch.bfloat16, enabled=mixed):
        for places in batches_by_cost(costs, _BATCH_TOKENS[where.type]):
            batch = send_to_device(network.collate([rows[place] for place in places]), where)
            outputs[places] = network(batch)["logits"].cpu().numpy()
            done(len(places))
    return outputs
