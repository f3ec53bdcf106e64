"""Fine-tuned encoders, saved as plain `transformers` classifiers."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import set_seed
from safetensors.torch import load_file, save_file

from fnd_transformers.models.contract import Fit, Inputs, Job, Model, Task
from fnd_transformers.models.network.branches import Branch, TokenBranch
from fnd_transformers.models.network.hardware import training_precision
from fnd_transformers.models.network.model import TorchModel
from fnd_transformers.models.neural.sequence import CharacterBranch
from fnd_transformers.models.specs import OnnxSpec, TransformerSpec
from fnd_transformers.models.transformer import budget, tokenizer
from fnd_transformers.models.transformer.embeddings import add_rows, only_rows
from fnd_transformers.models.transformer.loading import load_encoder, load_pretrained, save_encoder
from fnd_transformers.models.transformer.lora import with_adapters
from fnd_transformers.models.transformer.onnx import OnnxModel
from fnd_transformers.models.transformer.packed import can_pack, packed_logits
from fnd_transformers.models.transformer.reader import Reader
from fnd_transformers.runtime import say
from fnd_transformers.text.normaliser import Span

_SIDE_BRANCHES = "branches.safetensors"
_SIDE_LEARNING_RATE = 2e-3
# In forward passes: a training step with its update, and the passes over the validation rows.
_PASSES_IN_A_STEP, _CHECKS = 3.5, 7


class EncoderBranch(TokenBranch):
    def __init__(self, model: Any, reader: Reader) -> None:
        super().__init__()
        self.model, self.reader = model, reader
        self.padding_id = model.config.pad_token_id
        self.checkpointing = False

    def encode(self, inputs: Inputs) -> list[Any]:
        return self.reader.pieces(inputs)

    def piece_logits(self, ids: torch.Tensor, lengths: list[int]) -> torch.Tensor:
        if can_pack(self.model.config):
            return packed_logits(self.model, ids, lengths, self.checkpointing)
        mask = torch.arange(ids.shape[1]) < torch.tensor(lengths)[:, None]
        return self.model(input_ids=ids, attention_mask=mask.long().to(ids.device)).logits

    def enable_checkpointing(self) -> None:
        self.checkpointing = True
        if not can_pack(self.model.config):
            self.model.activation_checkpointing_enable()


class TransformerModel(TorchModel[TransformerSpec]):
    def __init__(self, spec: TransformerSpec, task: Task) -> None:
        super().__init__(spec, task)
        self.loads_without_toolkit = spec.long_text == "head" and not spec.character_cnn and not task.context_size

    def fit(self, job: Job) -> Fit:
        from fnd_transformers.models.network.trainer import run_trainer

        fit = Fit()
        with self.training(job, fit) as trainer:
            run_trainer(trainer, self.spec.name, fit)
        return fit

    @contextmanager
    def training(self, job: Job, fit: Fit) -> Iterator[Any]:
        """The `Trainer`, ready to run."""
        from fnd_transformers.models.network.trainer import build_trainer

        spec = self.spec
        set_seed(job.seed)
        layers = self._start_from_pretrained(job, fit)
        model = self.encoder.model
        kept = model.config.num_hidden_layers
        rows = self.network.encode(job.train) + self.network.encode(job.validation)
        spec.precision = training_precision(spec.precision)  # type: ignore[assignment]
        other = "full trains every layer" if spec.preset == "fast" else "fast trains a few layers, and suits a CPU"
        say(
            f"Preset {spec.preset}: {kept} of {layers} layers, up to {spec.max_length} "
            f"tokens, {spec.epochs:g} epochs, {spec.precision}. --preset {other}."
        )
        rates = {
            "word_embeddings": spec.embedding_learning_rate,
            "lora_": spec.lora_learning_rate,
            "classifier": spec.head_learning_rate,
            "branches.characters": _SIDE_LEARNING_RATE,
            "branches.context": _SIDE_LEARNING_RATE,
        }
        shares = {".embeddings.": spec.layer_decay**kept}
        shares |= {f".layer.{n}.": spec.layer_decay ** (kept - 1 - n) for n in range(kept)}
        used = {token for row in rows for piece in row[0] for token in piece}
        with (
            only_rows(model, used) if can_pack(model.config) else nullcontext(),
            with_adapters(model, spec.lora_rank, self._learned_pieces) if spec.lora else nullcontext(),
        ):
            yield build_trainer(self.network, rows, spec, self.task, job, rates, shares)

    def _start_from_pretrained(self, job: Job, fit: Fit) -> int:
        spec = self.spec
        pretrained = load_pretrained(spec, self.task, spec.dropout, spec.attention_dropout)
        model, reader, unknown_id = pretrained.model, pretrained.reader, pretrained.unknown_id
        rate = tokenizer.unknown_rate(reader.ids(job.train), unknown_id)
        say(f"Unknown tokens in the training text: {rate:.1%}.")
        self._learned_pieces = rate > tokenizer.HIGH_UNKNOWN_RATE
        if self._learned_pieces:
            size = reader.backend.get_vocab_size()
            backend = tokenizer.with_learned_pieces(reader.backend, job.train.texts, unknown_id)
            reader = Reader(backend, reader.special_tokens, spec)
            add_rows(model, backend.get_vocab_size())
            remaining = tokenizer.unknown_rate(reader.ids(job.validation), unknown_id)
            fit.notes.append(
                f"{spec.name} could not read {rate:.0%} of the training tokens, so {backend.get_vocab_size() - size:,} "
                f"word pieces were learned from the training text. {remaining:.1%} of validation tokens stay unknown."
            )
        if spec.max_length == "auto":
            lengths = [len(ids) + 2 for ids in reader.ids(job.train)]
            spec.max_length = budget.choose_length(lengths, spec.token_budget, min(pretrained.longest, spec.longest))
        self._build(model, reader)
        if spec.epochs == "auto":
            tokens = sum(map(self.encoder.cost, reader.pieces(job.train)))
            steps = math.ceil(len(job.train) / (spec.batch_size * spec.accumulation))
            spec.epochs = budget.choose_epochs(tokens, steps, spec.token_budget, spec.enough_steps)
        return pretrained.all_layers

    def seconds_needed(self, job: Job) -> float:
        trial = TransformerModel(self.spec.model_copy(), self.task)
        trial._start_from_pretrained(job, Fit())
        passes = _PASSES_IN_A_STEP * float(trial.spec.epochs) * len(job.train) + _CHECKS * len(job.validation)
        return passes * budget.seconds_per_text(trial.logits, job.train)

    def _build(self, model: Any, reader: Reader) -> None:
        self.encoder = EncoderBranch(model, reader)
        branches: dict[str, Branch] = {"encoder": self.encoder}
        if self.spec.character_cnn:
            branches["characters"] = CharacterBranch(self.spec.character_cnn, self.task, self._text_read)
        self._assemble(branches)

    def _text_read(self, inputs: Inputs) -> list[str]:
        return [
            self.task.normaliser(text if spans is None else " ".join(text[start:end] for start, end in spans))
            for text, spans in zip(inputs.texts, self.read_spans(inputs), strict=True)
        ]

    def read_spans(self, inputs: Inputs) -> list[list[Span] | None]:
        return self.encoder.reader.spans(inputs)

    def exported(self, workdir: Path, int8: bool, sample: Inputs) -> Model[Any]:
        from fnd_transformers.models.transformer.export import export_encoder

        if len(self.network.branches) > 1:
            return super().exported(workdir, int8, sample)
        exported = OnnxModel(OnnxSpec(**self.spec.model_dump() | {"family": "onnx", "int8": int8}), self.task)
        pieces = [text[0] for text in self.encoder.reader.pieces(sample)]
        exported.start(export_encoder(self.encoder.model, workdir, int8, pieces), self.encoder.reader)
        exported.temperature = self.temperature
        return exported

    def calibrate(self, temperature: float) -> None:
        """Fold the temperature into the last layer, so that plain `pipeline` gives calibrated probabilities."""
        if not self.loads_without_toolkit:
            return super().calibrate(temperature)
        layers = (module for module in self.encoder.model.modules() if isinstance(module, torch.nn.Linear))
        heads = [layer for layer in layers if layer.out_features == len(self.task.labels)]
        if len(heads) != 1:
            self.loads_without_toolkit = False
            return super().calibrate(temperature)
        for parameter in heads[0].parameters():
            parameter.data /= temperature

    def _side_weights(self) -> dict[str, torch.Tensor]:
        return {name: value for name, value in self.network.state_dict().items() if ".encoder.model." not in name}

    def _save(self, folder: Path) -> dict[str, Any]:
        save_encoder(self.encoder.model, self.encoder.reader, folder)
        if side := self._side_weights():
            save_file(side, folder / _SIDE_BRANCHES)
        return {}

    def _load(self, folder: Path, state: dict[str, Any]) -> None:
        self._build(load_encoder(folder), Reader.load(folder, self.spec))
        if side := self._side_weights():
            saved = load_file(folder / _SIDE_BRANCHES)
            self.network.load_state_dict({name: saved[name] for name in side}, strict=False)
