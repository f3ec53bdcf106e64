"""Training steps as CUDA graphs. At these batch sizes, a GPU otherwise spends most of a step waiting for Python."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from typing import Any

import torch
import transformers

# Each graph keeps its activations' memory, so new shapes run unrecorded once this share of the card is taken.
_MEMORY_SHARE = 0.25


class ReplayingTrainer(transformers.Trainer):
    """Records the forward and backward pass of a shape when it comes a second time, and replays it from then on."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._trained = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
        sizes = [parameter.numel() for parameter in self._trained]
        # A graph adds into fixed addresses, so the gradients outlive `zero_grad`.
        self._gradients = self._trained[0].new_zeros(sum(sizes))
        self._views = [part.view_as(own) for part, own in zip(self._gradients.split(sizes), self._trained, strict=True)]
        self._pool = torch.cuda.graph_pool_handle()
        self._seen: set[tuple[Any, ...]] = set()
        self._graphs: dict[tuple[Any, ...], tuple[Any, list[torch.Tensor], torch.Tensor]] = {}

    def training_step(self, model: Any, inputs: dict[str, Any], num_items_in_batch: Any = None) -> torch.Tensor:
        if self._trained[0].grad is None:
            self._gradients.zero_()
            for parameter, view in zip(self._trained, self._views, strict=True):
                parameter.grad = view
        step = partial(super().training_step, model)
        given = {"inputs": inputs, "num_items_in_batch": num_items_in_batch}
        shapes = tuple(tensor.shape for tensor in _tensors(given))
        if shapes not in self._graphs:
            if shapes not in self._seen or not _has_room():
                self._seen.add(shapes)
                return step(**given)
            graph, fixed = torch.cuda.CUDAGraph(), deepcopy(given)
            with torch.cuda.graph(graph, self._pool):
                self._graphs[shapes] = graph, list(_tensors(fixed)), step(**fixed)
        graph, slots, loss = self._graphs[shapes]
        for slot, tensor in zip(slots, _tensors(given), strict=True):
            slot.copy_(tensor)
        graph.replay()
        return loss.clone()


def _tensors(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, dict):
        for part in value.values():
            yield from _tensors(part)
    elif torch.is_tensor(value):
        yield value


def _has_room() -> bool:
    return torch.cuda.memory_reserved() < _MEMORY_SHARE * torch.cuda.get_device_properties().total_memory
