"""Evening out an encoder's activations, so that int8 can hold them. In full precision it changes nothing."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from torch import nn

# A channel that was quiet in the sample may not be in another text.
_QUIETEST = 0.05


@torch.no_grad()
def smooth(model: Any, pieces: Iterable[list[int]]) -> None:
    """A few channels are tens of times larger than the rest, and would take all of int8's range.

    Each linear layer's input is centred and gives half its spread to the weights, as in SmoothQuant.
    """
    for layer, (tokens, total, squares) in _input_sums(model, pieces).items():
        centre = total / tokens
        spread = (squares / tokens - centre**2).clamp(min=1e-12).sqrt()
        centre, moved = centre.float(), (spread + _QUIETEST * spread.mean()).sqrt().float()
        layer.bias = nn.Parameter(layer(centre))
        layer.weight = nn.Parameter(layer.weight * moved)
        layer.register_forward_pre_hook(partial(_evened, centre, 1 / moved))


def _evened(centre: torch.Tensor, scale: torch.Tensor, _: nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
    return (inputs[0] - centre) * scale


def _input_sums(model: Any, pieces: Iterable[list[int]]) -> dict[nn.Linear, Any]:
    sums: dict[nn.Linear, Any] = defaultdict(int)

    def add(layer: nn.Linear, inputs: tuple[torch.Tensor]) -> None:
        # The head, which sees one row for each text, stays in full precision.
        if inputs[0].ndim == 3:
            rows = inputs[0][0].double()
            sums[layer] += torch.stack([(rows**power).sum(dim=0) for power in range(3)])

    hooks = [layer.register_forward_pre_hook(add) for layer in model.modules() if isinstance(layer, nn.Linear)]
    for piece in pieces:
        model(input_ids=torch.tensor([piece]))
    for hook in hooks:
        hook.remove()
    return sums
