"""A BERT-style classifier's forward pass with no padding. It gives the stock model's logits and gradients."""

from collections import deque
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import torch
from torch.nn import functional

from fnd_transformers.models.network.hardware import dropout, linear

_ROBERTA_TYPES = {"roberta", "xlm-roberta", "camembert"}
# CPU kernels are compiled and cached for each shape, so a few blank rows keep the shapes few.
_ROW_MULTIPLE = 32


def can_pack(config: Any) -> bool:
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return config.model_type in {"bert", *_ROBERTA_TYPES} and absolute and not getattr(config, "is_decoder", False)


def first_position(config: Any) -> int:
    """The RoBERTa family numbers its positions from after the padding id."""
    return config.pad_token_id + 1 if config.model_type in {*_ROBERTA_TYPES, "mpnet"} else 0


def packed_logits(model: Any, ids: torch.Tensor, lengths: list[int], checkpointing: bool = False) -> torch.Tensor:
    # The head reads the first token alone, so the last layer computes no other.
    (hidden,) = deque(packed_states(model, ids, lengths, ends_on_first=True, checkpointing=checkpointing), maxlen=1)
    firsts = hidden[: len(lengths), None]
    if model.config.model_type == "bert":
        return model.classifier(model.dropout(model.base_model.pooler(firsts)))
    return model.classifier(firsts)


def packed_states(
    model: Any, ids: torch.Tensor, lengths: list[int], *, ends_on_first: bool = False, checkpointing: bool = False
) -> Iterator[torch.Tensor]:
    """Each layer's output: all tokens of the batch as one matrix, perhaps with blank rows after them.

    Only attention tells the texts apart.
    """
    base = model.base_model
    real = torch.arange(ids.shape[1]) < torch.tensor(lengths)[:, None]
    texts, places = (index.to(ids.device) for index in real.nonzero(as_tuple=True))
    tokens = ids[texts, places][None]
    positions = places[None] + first_position(model.config)
    hidden = base.embeddings(input_ids=tokens, position_ids=positions, token_type_ids=torch.zeros_like(tokens))[0]
    if _loops_over_texts(ids) and (filler := -len(hidden) % _ROW_MULTIPLE):
        hidden, lengths = functional.pad(hidden, (0, 0, 0, filler)), [*lengths, filler]
    layout = _Runs(lengths) if _loops_over_texts(ids) else _Padded(real.to(ids.device), texts, places)
    firsts = torch.tensor([0, *lengths[:-1]]).cumsum(0).to(ids.device)
    for layer in base.encoder.layer:
        wanted = firsts if ends_on_first and layer is base.encoder.layer[-1] else None
        if checkpointing and model.training:
            hidden = torch.utils.checkpoint.checkpoint(_layer, layer, hidden, layout, wanted, use_reentrant=False)
        else:
            hidden = _layer(layer, hidden, layout, wanted)
        yield hidden


def _loops_over_texts(ids: torch.Tensor) -> bool:
    return ids.is_cpu


def _layer(layer: Any, hidden: torch.Tensor, layout: "_Runs | _Padded", wanted: torch.Tensor | None) -> torch.Tensor:
    attention = layer.attention.self
    source = _in_compute_type(hidden)
    asking = source if wanted is None else source[wanted]
    query, key, value = (
        linear(rows, projection).unflatten(-1, (attention.num_attention_heads, -1))
        for rows, projection in ((asking, attention.query), (source, attention.key), (source, attention.value))
    )
    rate = attention.dropout.p if layer.training else 0.0
    attended = layout.attend(query, key, value, rate, first_only=wanted is not None).flatten(1)
    hidden = _add_and_norm(layer.attention.output, attended, hidden if wanted is None else hidden[wanted])
    widened = layer.intermediate.intermediate_act_fn(linear(hidden, layer.intermediate.dense))
    return _add_and_norm(layer.output, widened, hidden)


def _in_compute_type(hidden: torch.Tensor) -> torch.Tensor:
    """Cast once for all three projections, where autocast would cast and keep three copies."""
    kind = hidden.device.type
    return hidden.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else hidden


def _add_and_norm(block: Any, rows: torch.Tensor, residual: torch.Tensor) -> torch.Tensor:
    return block.LayerNorm(dropout(linear(rows, block.dense), block.dropout.p, block.training) + residual)


class _Runs:
    """For a CPU: attention over each run of texts of equal length, which wastes no arithmetic."""

    def __init__(self, lengths: list[int]) -> None:
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        self.texts = [count for count, _ in runs]
        self.tokens = [count * length for count, length in runs]

    # In fp32, because a bf16 kernel for every length would take more memory than the model.
    @torch.autocast("cpu", enabled=False)
    def attend(
        self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, rate: float, first_only: bool
    ) -> torch.Tensor:
        query, key, value = query.float(), key.float(), value.float()
        queries = query.split(self.texts if first_only else self.tokens)
        results = []
        for count, *run in zip(self.texts, queries, key.split(self.tokens), value.split(self.tokens), strict=True):
            q, k, v = (part.unflatten(0, (count, -1)).transpose(1, 2) for part in run)
            if rate:
                # The fused kernel has no dropout on a CPU, and its fallback is slower than this.
                weights = ((q * q.shape[-1] ** -0.5) @ k.transpose(2, 3)).softmax(-1)
                result = dropout(weights, rate, training=True) @ v
            else:
                result = functional.scaled_dot_product_attention(q, k, v)
            results.append(result.transpose(1, 2).flatten(0, 1))
        return torch.cat(results)


class _Padded:
    """For a GPU: one masked attention call, with no loop over texts."""

    def __init__(self, real: torch.Tensor, texts: torch.Tensor, places: torch.Tensor) -> None:
        self.real = real
        self.index = (texts, places)

    def attend(
        self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, rate: float, first_only: bool
    ) -> torch.Tensor:
        q = query[:, :, None] if first_only else self._pad(query)
        mask = self.real[:, None, None]
        result = functional.scaled_dot_product_attention(q, self._pad(key), self._pad(value), mask, rate)
        return result[:, :, 0] if first_only else result.transpose(1, 2)[self.index]

    def _pad(self, rows: torch.Tensor) -> torch.Tensor:
        return rows.new_zeros(*self.real.shape, *rows.shape[1:]).index_put(self.index, rows).transpose(1, 2)
