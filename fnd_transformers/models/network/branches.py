"""A network is a sum of branches, each of which turns its own view of the inputs into logits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from fnd_transformers.models.contract import Inputs


class Branch(nn.Module, ABC):
    @abstractmethod
    def encode(self, inputs: Inputs) -> list[Any]:
        """One item for each input row."""

    @abstractmethod
    def collate(self, items: Sequence[Any]) -> dict[str, Any]:
        """The arguments of `forward`."""

    def cost(self, item: Any) -> int:
        """Roughly the work in an item, in an encoder's tokens, for forming batches."""
        return 1

    def enable_checkpointing(self) -> None:
        """Trade time for memory, in a branch that is deep enough to gain from it."""


class TokenBranch(Branch):
    """Reads token ids. An item is the pieces of a text that are read, whose logits are averaged."""

    padding_id = 0
    token_cost = 1.0

    def cost(self, item: list[list[int]]) -> int:
        return math.ceil(self.token_cost * sum(map(len, item)))

    def collate(self, items: Sequence[list[list[int]]]) -> dict[str, Any]:
        pieces = sorted(((piece, row) for row, item in enumerate(items) for piece in item), key=lambda p: -len(p[0]))
        lengths = [len(piece) for piece, _ in pieces]
        ids = np.full((len(pieces), lengths[0]), self.padding_id)
        pooling = np.zeros((len(items), len(pieces)), dtype=np.float32)
        for place, (piece, row) in enumerate(pieces):
            ids[place, : len(piece)] = piece
            pooling[row, place] = 1 / len(items[row])
        # The lengths stay a list, so that reading them never waits for a GPU.
        return {"ids": torch.from_numpy(ids), "lengths": lengths, "pooling": torch.from_numpy(pooling)}

    def forward(self, ids: torch.Tensor, lengths: list[int], pooling: torch.Tensor) -> torch.Tensor:
        return _mix(pooling, self.piece_logits(ids, lengths))

    @abstractmethod
    def piece_logits(self, ids: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        """Logits for padded rows of ids, longest first."""


class SparseBranch(Branch):
    """Dense layers over a sparse matrix, which is never made dense."""

    def __init__(self, width: int, hidden: Sequence[int], dropout: float, classes: int) -> None:
        super().__init__()
        first, *rest = [*hidden, classes]
        self.first = nn.EmbeddingBag(max(width, 1), first, mode="sum")
        nn.init.normal_(self.first.weight, std=0.02)
        self.bias = nn.Parameter(torch.zeros(first))
        self.rest = nn.Sequential(nn.ReLU(), dense_layers(first, rest, dropout)) if rest else nn.Identity()

    def matrix(self, inputs: Inputs) -> Any:
        return inputs.context

    def encode(self, inputs: Inputs) -> list[Any]:
        matrix = self.matrix(inputs)
        return list(zip(*(np.split(part, matrix.indptr[1:-1]) for part in (matrix.indices, matrix.data)), strict=True))

    def collate(self, items: Sequence[Any]) -> dict[str, Any]:
        columns, values = (torch.from_numpy(np.concatenate(part)) for part in zip(*items, strict=True))
        starts = torch.tensor([0, *(len(item[0]) for item in items[:-1])]).cumsum(0)
        return {"columns": columns.long(), "starts": starts, "values": values.float()}

    def forward(self, columns: torch.Tensor, starts: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        return self.rest(self.first(columns, starts, values) + self.bias)


def dense_layers(width: int, sizes: Sequence[int], dropout: float) -> nn.Sequential:
    """Dropout and a linear layer for each size, with ReLU between them."""
    layers: list[nn.Module] = []
    for size in sizes:
        layers += [nn.Dropout(dropout), nn.Linear(width, size), nn.ReLU()]
        width = size
    return nn.Sequential(*layers[:-1])


class Network(nn.Module):
    """Adding the branches' logits equals joining their last layers under one linear head."""

    def __init__(self, branches: dict[str, Branch]) -> None:
        super().__init__()
        self.branches = nn.ModuleDict(branches)

    def encode(self, inputs: Inputs) -> list[tuple[Any, ...]]:
        return list(zip(*(branch.encode(inputs) for branch in self.branches.values()), strict=True))

    def cost(self, row: tuple[Any, ...]) -> int:
        return next(iter(self.branches.values())).cost(row[0])

    def collate(self, rows: Sequence[tuple[Any, ...]]) -> dict[str, Any]:
        columns = zip(self.branches.items(), zip(*rows, strict=True), strict=True)
        return {name: branch.collate(items) for (name, branch), items in columns}

    def activation_checkpointing_enable(self, **_: Any) -> None:
        for branch in self.branches.values():
            branch.enable_checkpointing()

    def forward(
        self, batch: dict[str, Any], blend: torch.Tensor | None = None, labels: torch.Tensor | None = None
    ) -> dict[str, torch.Tensor]:
        """`blend` makes SMOTE's examples. The head is linear, so it blends the last hidden layer's features."""
        logits = sum(branch(**batch[name]).float() for name, branch in self.branches.items())
        return {"logits": logits if blend is None else _mix(blend, logits)}


def _mix(weights: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
    with torch.autocast(logits.device.type, enabled=False):
        return weights @ logits.float()
