"""Loading a pretrained encoder from the Hub or a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from fnd_transformers.errors import UserError, first_line
from fnd_transformers.models.contract import Task
from fnd_transformers.models.specs import EncoderSpec
from fnd_transformers.models.transformer.packed import first_position
from fnd_transformers.models.transformer.reader import Reader
from fnd_transformers.models.transformer.tokenizer import put_normaliser_first


@contextmanager
def quietly() -> Iterator[None]:
    """Silence the report that a new head is untrained and that the dropped layers are unused."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@dataclass
class Pretrained:
    model: Any
    """The encoder's first layers, under a new head."""
    reader: Reader
    unknown_id: int
    all_layers: int
    longest: int
    """The most tokens that it can read at once."""


def load_pretrained(
    spec: EncoderSpec, task: Task, dropout: float | None = None, attention_dropout: float | None = None
) -> Pretrained:
    labels = task.labels
    names = {"id2label": dict(enumerate(labels)), "label2id": {label: n for n, label in enumerate(labels)}}
    rates = dict.fromkeys(("hidden_dropout_prob", "dropout"), dropout)
    rates |= dict.fromkeys(("attention_probs_dropout_prob", "attention_dropout"), attention_dropout)
    try:
        with quietly():
            config = AutoConfig.from_pretrained(spec.encoder, trust_remote_code=False)
            layers = config.num_hidden_layers
            config.update({**names, "problem_type": "single_label_classification"})
            config.num_hidden_layers = min(spec.layers or layers, layers)
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[: config.num_hidden_layers]
            config.update({name: rate for name, rate in rates.items() if rate is not None and hasattr(config, name)})
            tokenizer = AutoTokenizer.from_pretrained(
                spec.encoder, tokenizer_type=spec.tokenizer_type, trust_remote_code=False
            )
            model, report = AutoModelForSequenceClassification.from_pretrained(
                spec.encoder, config=config, dtype=torch.float32, ignore_mismatched_sizes=True, output_loading_info=True
            )
    except (OSError, ValueError, AttributeError) as error:
        raise UserError(
            f"Cannot load the encoder {spec.encoder!r}: {first_line(error)} "
            "Check the name and your connection, or download it and pass its folder to --model."
        ) from None
    unloaded = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    if absent := [key for key in unloaded if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key]:
        raise UserError(f"{spec.encoder!r} lacks weights that its config names, such as {min(absent)}. Fetch it again.")
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise UserError(f"{spec.encoder!r} has no tokenizer files that `tokenizers` can read. Add its tokenizer.json.")
    if config.pad_token_id is None:
        raise UserError(f"{spec.encoder!r} has no padding token, so it is not an encoder. See `fnd list models`.")
    longest = min(getattr(config, "max_position_embeddings", 512) - first_position(config), tokenizer.model_max_length)
    if spec.max_length != "auto" and spec.max_length > longest:
        raise UserError(f"{spec.name} reads at most {longest} tokens. Lower --max-length, or use --long-text windows.")
    put_normaliser_first(tokenizer.backend_tokenizer, task.normaliser, tokenizer.all_special_tokens)
    special_tokens = {role: str(token) for role, token in tokenizer.special_tokens_map.items()}
    reader = Reader(tokenizer.backend_tokenizer, special_tokens, spec)
    return Pretrained(model, reader, tokenizer.unk_token_id, layers, longest)


def save_encoder(model: Any, reader: Reader, folder: Path) -> None:
    with quietly():
        model.save_pretrained(folder, save_original_format=False)
    reader.save(folder)


def load_encoder(folder: Any) -> Any:
    with quietly():
        return AutoModelForSequenceClassification.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
        )
