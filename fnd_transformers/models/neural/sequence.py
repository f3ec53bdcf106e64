"""Embeddings, convolution, recurrence, pooling and dense layers: the blocks of the published neural systems."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from fnd_transformers.models.contract import Inputs, Task
from fnd_transformers.models.long_text import cut
from fnd_transformers.models.network.branches import TokenBranch, dense_layers
from fnd_transformers.models.network.hardware import dropout
from fnd_transformers.models.specs import Convolution, NeuralSpec

PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2


class Recurrent(nn.Module):
    """One recurrent layer that padding cannot affect.

    Packed sequences would do the same, but they miss the fused CPU kernels and are several times slower.
    """

    def __init__(self, cell: str, width: int, units: int, bidirectional: bool) -> None:
        super().__init__()
        kind = nn.LSTM if cell == "lstm" else nn.GRU
        self.directions = nn.ModuleList(kind(width, units, batch_first=True) for _ in range(1 + bidirectional))

    def forward(self, states: torch.Tensor, lengths: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each position's state, and the state after the whole text."""
        rows = torch.arange(len(states), device=states.device)
        # Reversing each text within its own length keeps the padding behind it.
        reverse = (rows[:, None], (lengths[:, None] - 1 - torch.arange(states.shape[1], device=states.device)).clamp(0))
        outputs, finals = [], []
        for backwards, layer in enumerate(self.directions):
            output, _ = layer(states[reverse] if backwards else states)
            finals.append(output[rows, lengths - 1])
            outputs.append(output[reverse] if backwards else output)
        return torch.cat(outputs, dim=-1), torch.cat(finals, dim=-1)


class SequenceBranch(TokenBranch):
    token_cost = 1 / 8

    def __init__(self, spec: NeuralSpec, vocabulary_size: int, classes: int) -> None:
        super().__init__()
        self.spec = spec
        width = spec.embedding_size
        self.embedding = nn.Embedding(vocabulary_size, width, padding_idx=PADDING)
        self.embedding.requires_grad_(not spec.freeze_embeddings)
        self.convolutions = nn.ModuleList()
        if convolution := spec.convolution:
            self.convolutions.extend(nn.Conv1d(width, convolution.filters, w) for w in convolution.widths)
            width = convolution.filters * len(convolution.widths)
        self.recurrent = nn.ModuleList()
        for units in spec.units:
            self.recurrent.append(Recurrent(spec.cell, width, units, spec.bidirectional))
            width = units * (1 + spec.bidirectional)
        self.head = dense_layers(width * len(spec.pooling), [*spec.dense, classes], spec.dropout)

    def piece_logits(self, ids: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        sizes = torch.tensor(lengths, device=ids.device)
        real = (torch.arange(ids.shape[1], device=ids.device) < sizes[:, None])[:, :, None]
        states = dropout(self.embedding(ids), self.spec.dropout, self.training) * real
        if self.convolutions:
            channels = states.transpose(1, 2)
            outputs = [layer(functional.pad(channels, _margins(layer))) for layer in self.convolutions]
            states = torch.cat(outputs, dim=1).transpose(1, 2).relu()
        final = states[torch.arange(len(ids), device=ids.device), sizes - 1]
        for layer in self.recurrent:
            states, final = layer(states, sizes)
        pool = {
            "last": lambda: final,
            "max": lambda: states.masked_fill(~real, -torch.inf).max(dim=1).values,
            "mean": lambda: (states * real).sum(dim=1) / sizes[:, None],
        }
        return self.head(torch.cat([pool[name]() for name in self.spec.pooling], dim=-1))


def _margins(layer: nn.Conv1d) -> tuple[int, int]:
    return (layer.kernel_size[0] - 1) // 2, layer.kernel_size[0] // 2


class WordBranch(SequenceBranch):
    def __init__(
        self, spec: NeuralSpec, vocabulary: Sequence[str], words: Callable[[Inputs], list[list[str]]], classes: int
    ) -> None:
        super().__init__(spec, FIRST_WORD + len(vocabulary), classes)
        self.ids = {word: number for number, word in enumerate(vocabulary, start=FIRST_WORD)}
        self.words = words

    def encode(self, inputs: Inputs) -> list[Any]:
        # A blank text is read as one padding token, because a recurrent layer needs a step to take.
        texts = ([self.ids.get(word, UNKNOWN) for word in words] or [PADDING] for words in self.words(inputs))
        return [cut(ids, int(self.spec.max_length), self.spec.long_text) for ids in texts]


class CharacterBranch(SequenceBranch):
    """A character CNN over the text that an encoder reads."""

    # Latin, Arabic and Ethiopic letters keep distinct rows; rarer ones share.
    _ROWS = 0x1400

    def __init__(self, convolution: Convolution, task: Task, texts: Callable[[Inputs], list[str]]) -> None:
        spec = NeuralSpec(family="neural", name="characters", embedding_size=32, convolution=convolution, dropout=0.1)
        super().__init__(spec, 1 + self._ROWS, len(task.labels))
        self.texts = texts

    def encode(self, inputs: Inputs) -> list[Any]:
        return [[[1 + ord(letter) % self._ROWS for letter in text] or [PADDING]] for text in self.texts(inputs)]
