"""The embedding table: training only the rows that a corpus uses, and adding rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from fnd_transformers.models.network.hardware import page_out


class _RowsInUse(nn.Module):
    """A dense table of some rows, addressed by their ids in the full one."""

    def __init__(self, full: nn.Embedding, ids: torch.Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(full.weight.detach()[ids])
        places = torch.zeros(full.num_embeddings, dtype=torch.long).index_put((ids,), torch.arange(len(ids)))
        self.register_buffer("places", places, persistent=False)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return nn.functional.embedding(self.places[ids], self.weight)


@contextmanager
def only_rows(model: Any, ids: set[int]) -> Iterator[None]:
    """Train a compact table, then write it back. Adam never moves a row that gets no gradient and no decay."""
    full, used = model.get_input_embeddings(), torch.tensor(sorted(ids))
    compact = _RowsInUse(full, used)
    model.set_input_embeddings(compact)
    # Picking scattered rows has mapped in most of the full table.
    page_out(full.weight)
    try:
        yield
    finally:
        full.weight.data[used] = compact.weight.detach().cpu()
        model.set_input_embeddings(full.to(compact.weight.device))


def add_rows(model: Any, size: int) -> None:
    """New rows are drawn around the old ones' mean, so that the layers above see familiar magnitudes."""
    old = model.get_input_embeddings().weight.detach()
    mean, spread, count = old.mean(dim=0), old[:: max(1, len(old) // 5000)].std(dim=0), len(old)
    if size > count:
        table = model.resize_token_embeddings(size, mean_resizing=False).weight.data
        table[count:] = mean + 0.5 * spread * torch.randn(size - count, len(mean))
