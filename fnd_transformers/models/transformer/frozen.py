"""An encoder that is not trained: its middle layers, averaged, under an estimator."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from fnd_transformers.errors import UserError
from fnd_transformers.models.classical import EstimatorModel
from fnd_transformers.models.contract import Fit, Inputs, Job
from fnd_transformers.models.network.branches import Network
from fnd_transformers.models.network.hardware import reuse_freed_memory
from fnd_transformers.models.network.model import outputs_of
from fnd_transformers.models.specs import FrozenSpec
from fnd_transformers.models.transformer.budget import seconds_per_text
from fnd_transformers.models.transformer.loading import load_encoder, load_pretrained, save_encoder
from fnd_transformers.models.transformer.model import EncoderBranch
from fnd_transformers.models.transformer.packed import can_pack, packed_states
from fnd_transformers.models.transformer.reader import Reader
from fnd_transformers.models.transformer.tokenizer import unknown_rate
from fnd_transformers.runtime import progress
from fnd_transformers.text.normaliser import Span

# At the top of the folder, plain `pipeline` would take it for a classifier and use its untrained head.
_ENCODER = "encoder"
_SCALING = "scaling.safetensors"
_UNREADABLE = 0.3


class _MeanBranch(EncoderBranch):
    """Gives the mean over tokens and layers in place of logits."""

    def __init__(self, model: Any, reader: Reader, pooled_layers: int) -> None:
        super().__init__(model, reader)
        self.skipped = max(0, model.config.num_hidden_layers - pooled_layers)

    def piece_logits(self, ids: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        if can_pack(self.model.config):
            states = list(islice(packed_states(self.model, ids, lengths), self.skipped, None))
        else:
            real = (torch.arange(ids.shape[1]) < torch.tensor(lengths)[:, None]).to(ids.device)
            layers = self.model.base_model(input_ids=ids, attention_mask=real.long(), output_hidden_states=True)
            states = [layer[real] for layer in layers.hidden_states[1 + self.skipped :]]
        tokens = torch.stack(states).float().mean(dim=0)[: sum(lengths)]
        return torch.segment_reduce(tokens, "mean", lengths=torch.tensor(lengths, device=ids.device))


class FrozenModel(EstimatorModel[FrozenSpec]):
    def _start_from_pretrained(self, train: Inputs) -> None:
        spec = self.spec
        key = ("frozen", spec.encoder, spec.tokenizer_type, spec.layers, spec.max_length, spec.long_text)
        pretrained = train.whole.derived(key, lambda: load_pretrained(spec.model_copy(), self.task))
        if spec.max_length == "auto":
            spec.max_length = min(512, pretrained.longest)
        pretrained.reader.spec.max_length = spec.max_length
        if (rate := unknown_rate(pretrained.reader.ids(train.whole), pretrained.unknown_id)) > _UNREADABLE:
            raise UserError(f"{spec.encoder} cannot read {rate:.0%} of the tokens. Choose another, or fine-tune it.")
        self._build(pretrained.model, pretrained.reader)

    def _build(self, model: Any, reader: Reader) -> None:
        self.encoder = _MeanBranch(model, reader, self.spec.pooled_layers)
        reuse_freed_memory()

    def _encode(self, inputs: Inputs, done: Callable[[int], object] = int) -> np.ndarray:
        return outputs_of(Network({"encoder": self.encoder}), inputs, self.encoder.model.config.hidden_size, done)

    def _means(self, inputs: Inputs, done: Callable[[int], object] = int) -> np.ndarray:
        key = ("means", self.encoder.model, self.encoder.skipped)
        means = inputs.whole.derived(key, lambda: self._encode(inputs.whole, done))
        return means[inputs.origin[1]] if inputs.origin else means

    def _fit_features(self, job: Job, fit: Fit) -> None:
        self._start_from_pretrained(job.train)
        with progress(self.spec.name, total=len(job.train.whole), unit=" texts", delay=2) as bar:
            means = self._means(job.train, bar.update)
        # To about length 1, like the n-gram features.
        self.scaling = {"centre": means.mean(axis=0), "spread": (means.std(axis=0) + 1e-6) * means.shape[1] ** 0.5}

    def _text_features(self, inputs: Inputs) -> np.ndarray:
        return (self._means(inputs) - self.scaling["centre"]) / self.scaling["spread"]

    def seconds_needed(self, job: Job) -> float:
        trial = FrozenModel(self.spec.model_copy(), self.task)
        trial._start_from_pretrained(job.train)
        return (len(job.train) + len(job.validation)) * seconds_per_text(trial._encode, job.train)

    def read_spans(self, inputs: Inputs) -> list[list[Span] | None]:
        return self.encoder.reader.spans(inputs)

    def _save(self, folder: Path) -> dict[str, Any]:
        save_encoder(self.encoder.model, self.encoder.reader, folder / _ENCODER)
        save_file(self.scaling, folder / _SCALING)
        return super()._save(folder)

    def _load(self, folder: Path, state: dict[str, Any]) -> None:
        super()._load(folder, state)
        self._build(load_encoder(folder / _ENCODER), Reader.load(folder / _ENCODER, self.spec))
        self.scaling = load_file(folder / _SCALING)
