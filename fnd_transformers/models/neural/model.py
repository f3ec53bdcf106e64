"""Recurrent, convolutional and dense networks, trained from scratch or from word vectors."""

import math
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from fnd_transformers.models.contract import Fit, Inputs, Job
from fnd_transformers.models.features import Features
from fnd_transformers.models.long_text import spans_read
from fnd_transformers.models.network.branches import SparseBranch
from fnd_transformers.models.network.model import TorchModel
from fnd_transformers.models.neural.sequence import FIRST_WORD, WordBranch
from fnd_transformers.models.specs import NeuralSpec
from fnd_transformers.models.vectors import word_vectors
from fnd_transformers.models.words import Words
from fnd_transformers.text.normaliser import Span

_WEIGHTS = "network.safetensors"
_FEWEST_EPOCHS, _MOST_EPOCHS, _ENOUGH_STEPS = 5, 40, 400


class _FeatureBranch(SparseBranch):
    def __init__(self, spec: NeuralSpec, features: Features, classes: int) -> None:
        super().__init__(features.width, spec.dense, spec.dropout, classes)
        self.features = features

    def matrix(self, inputs: Inputs) -> Any:
        return self.features.of(inputs)


class NeuralModel(TorchModel[NeuralSpec]):
    features: Features | None = None
    vocabulary: tuple[str, ...] = ()

    def fit(self, job: Job) -> Fit:
        from fnd_transformers.models.network.trainer import build_trainer, run_trainer

        spec, fit = self.spec, Fit()
        torch.manual_seed(job.seed)
        self.words = Words.fit(spec, self.task, job.train, fit.notes)
        if spec.features:
            self.features = Features.fit(spec.features, self.words, job, spec.vectors, fit.notes)
            self._build()
        else:
            self._start_from_vectors(job, fit)
        if spec.epochs == "auto":
            steps = math.ceil(len(job.train) / (spec.batch_size * spec.accumulation))
            spec.epochs = float(min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, _ENOUGH_STEPS // steps)))
        # Layers this small gain nothing from mixed precision on a CPU.
        if spec.precision == "auto" and not torch.cuda.is_available():
            spec.precision = "fp32"
        rows = self.network.encode(job.train) + self.network.encode(job.validation)
        run_trainer(build_trainer(self.network, rows, spec, self.task, job), spec.name, fit)
        return fit

    def _start_from_vectors(self, job: Job, fit: Fit) -> None:
        spec = self.spec
        vocabulary, vectors = word_vectors(
            self.words,
            job.train,
            file=spec.vectors,
            method=spec.vector_method,
            size=spec.embedding_size,
            most=spec.vocabulary,
            seed=job.seed,
            notes=fit.notes,
        )
        self.vocabulary, spec.embedding_size = tuple(vocabulary), vectors.shape[1]
        self._build()
        table = self.network.branches["text"].embedding.weight.data.zero_()
        table[FIRST_WORD:] = torch.tensor(vectors)

    def _build(self) -> None:
        classes = len(self.task.labels)
        if self.features:
            self._assemble({"text": _FeatureBranch(self.spec, self.features, classes)})
        else:
            self._assemble({"text": WordBranch(self.spec, self.vocabulary, self.words.of, classes)})

    def read_spans(self, inputs: Inputs) -> list[list[Span] | None]:
        if self.features:
            return super().read_spans(inputs)
        long = (len(words) > int(self.spec.max_length) for words in self.words.of(inputs))
        return [self._spans(text) if is_long else None for text, is_long in zip(inputs.texts, long, strict=True)]

    def _spans(self, text: str) -> list[Span] | None:
        clean, origins = self.task.normaliser.with_origins(text)
        offsets = [(origins[start][0], origins[end - 1][1]) for start, end in self.words.folder.spans(clean)]
        return spans_read(offsets, int(self.spec.max_length), self.spec.long_text, len(text))

    def _save(self, folder: Path) -> dict[str, Any]:
        if self.features:
            self.features.save(folder)
        save_file(
            {name: value.cpu().contiguous() for name, value in self.network.state_dict().items()}, folder / _WEIGHTS
        )
        return {"stop_words": self.words.stop_words, "vocabulary": self.vocabulary}

    def _load(self, folder: Path, state: dict[str, Any]) -> None:
        self.words, self.vocabulary = Words(self.spec, self.task, state["stop_words"]), tuple(state["vocabulary"])
        if self.spec.features:
            self.features = Features.load(folder, self.spec.features, self.words)
        self._build()
        self.network.load_state_dict(load_file(folder / _WEIGHTS))
