"""The settings of each model family, as the files in `configs/models/` spell them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from fnd_transformers.config import Schema


def _minutes(value: Any) -> Any:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|m|min|h)", str(value).strip().lower())
    return float(match[1]) * {"s": 1 / 60, "h": 60}.get(match[2], 1) if match else value


Minutes = Annotated[PositiveFloat, BeforeValidator(_minutes)]
"""A number of minutes, which may be typed as `90s`, `20m` or `2h`."""
Share = Annotated[float, Field(ge=0, lt=1)]
Step = Literal["lowercase", "homophones", "punctuation", "stop_words", "lemmas", "stems"]


class Spec(Schema):
    family: str
    name: str
    description: str = ""
    source: str = ""
    """The publication that the settings come from."""
    chosen: str = ""
    """What the publication leaves open, and what is used here."""


class LearnerSpec(Spec):
    balance: Literal["weights", "oversample", "smote", "none"] = "weights"


class WordsSpec(Schema):
    fold: list[Step] = ["lowercase", "homophones"]
    """Lossy steps after the normaliser. `punctuation` and `stop_words` remove those."""
    stop_words: str | None = None
    vectors: str | None = None


class FeatureBlock(Schema):
    unit: Literal["words", "characters", "edges", "length", "vectors"]
    ngrams: tuple[PositiveInt, PositiveInt] = (1, 1)
    weighting: Literal["tfidf", "counts", "ratios"] = "tfidf"
    """`ratios`: presence, times how unevenly the n-gram falls among the training classes."""
    scale: PositiveFloat = 1.0
    max_features: PositiveInt = 200_000
    pooling: Literal["sum", "mean"] = "mean"
    size: PositiveInt = 300


class EstimatorSpec(LearnerSpec):
    estimator: Literal[
        "svm", "logreg", "naive-bayes", "knn", "decision-tree", "random-forest", "gradient-boosting", "adaboost", "mlp"
    ]
    parameters: dict[str, Any] = {}
    """Passed to the estimator."""
    context_weight: PositiveFloat = 0.4
    """A text's features have length 1, and context at full size would drown them."""


class ClassicalSpec(EstimatorSpec, WordsSpec):
    features: list[FeatureBlock] = []
    select: PositiveInt | None = None
    """Keep only this many n-grams, those that best tell the training classes apart."""


class LengthSpec(Schema):
    max_length: Annotated[int, Field(ge=8)] | Literal["auto"] = 256
    long_text: Literal["head", "head-tail", "windows"] = "head"


class TorchSpec(LearnerSpec, LengthSpec):
    epochs: PositiveFloat | Literal["auto"] = 10
    batch_size: PositiveInt = 16
    accumulation: PositiveInt = 1
    learning_rate: PositiveFloat = 1e-3
    weight_decay: Share = 0.01
    warmup: Share = 0.1
    label_smoothing: Share = 0.0
    patience: PositiveInt = 4
    """Validation checks without a better macro-F1 before training stops."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    training_arguments: dict[str, Any] = {}


class Convolution(Schema):
    filters: PositiveInt = 128
    widths: list[PositiveInt] = [3]


class EncoderSpec(Spec, LengthSpec):
    encoder: str
    tokenizer_type: str | None = None
    """A model type whose tokenizer class to use, for a repository that names the wrong one."""
    layers: PositiveInt | None = None


class FrozenSpec(EstimatorSpec, EncoderSpec):
    pooled_layers: PositiveInt = 5
    """The last so many of the layers that are kept are averaged."""


class TransformerSpec(TorchSpec, EncoderSpec):
    preset: Literal["fast", "full"]
    token_budget: PositiveInt = 2_000_000
    """What `auto` spends over all epochs."""
    enough_steps: PositiveInt | None = None
    """After two epochs, `auto` stops at the epoch nearest to this step."""
    longest: PositiveInt = 512
    """The most tokens that `auto` may choose."""
    embedding_learning_rate: PositiveFloat | None = None
    head_learning_rate: PositiveFloat | None = None
    layer_decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Each layer learns at this share of the rate of the one above it."""
    dropout: Share | None = None
    attention_dropout: Share | None = None
    """None keeps the encoder's own rate."""
    character_cnn: Convolution | None = None
    lora: bool = False
    lora_rank: PositiveInt = 16
    lora_learning_rate: PositiveFloat = 3e-4


class OnnxSpec(TransformerSpec):
    """Made by `fnd export`, and never trained."""

    int8: bool = True


class NeuralSpec(TorchSpec, WordsSpec):
    """Either `features` into dense layers, or embeddings, convolution, recurrence, pooling and dense layers."""

    features: list[FeatureBlock] = []
    vocabulary: PositiveInt = 30_000
    embedding_size: PositiveInt = 100
    vector_method: Literal["fasttext", "skipgram"] = "skipgram"
    freeze_embeddings: bool = False
    convolution: Convolution | None = None
    cell: Literal["lstm", "gru"] = "lstm"
    units: list[PositiveInt] = []
    bidirectional: bool = False
    pooling: list[Literal["last", "max", "mean"]] = Field(["max"], min_length=1)
    dense: list[PositiveInt] = []
    dropout: Share = 0.3

    @model_validator(mode="after")
    def _has_a_length(self) -> "NeuralSpec":
        if self.max_length == "auto":
            raise ValueError("Only encoders choose their own max_length. Give a number instead of auto")
        return self


class EnsembleSpec(Spec):
    members: list[dict[str, Any]] = Field(min_length=1)
    """Each is a model's settings, or `{"run": folder}` for a finished run."""
    combine: Literal["soft-vote", "hard-vote", "linear", "xgboost"] = "linear"
    keep: PositiveInt | None = None
    """Combine only this many members, the best on validation."""
    cross_validation: Annotated[int, Field(ge=2)] | None = None
    """Combine by out-of-fold predictions on the training and validation rows, then fit the members on all of them."""
    time_budget: Minutes | None = None
    """A member is skipped if it would not finish in time. The first always trains."""

    @model_validator(mode="after")
    def _folds_need_no_validation(self) -> "EnsembleSpec":
        if self.cross_validation and any(m.get("family") not in {"classical", "frozen"} for m in self.members):
            raise ValueError("cross_validation takes only classical and frozen members, and no finished run")
        return self


SPECS: dict[str, type[Spec]] = {
    "transformer": TransformerSpec,
    "neural": NeuralSpec,
    "frozen": FrozenSpec,
    "classical": ClassicalSpec,
    "ensemble": EnsembleSpec,
}


def parts_of(spec: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The settings of each model inside an ensemble, at any depth, or of the model itself."""
    if "members" not in spec:
        yield spec
    for member in spec.get("members", ()):
        yield from parts_of(member)


def reads_text(spec: dict[str, Any]) -> bool:
    """False for a model of context alone."""
    return any(part.get("family") != "classical" or part["features"] for part in parts_of(spec))


def holds_training_rows(spec: dict[str, Any]) -> bool:
    return any(part.get("estimator") == "knn" for part in parts_of(spec))


def side_files(spec: dict[str, Any]) -> list[Path]:
    """The files, beside the data, whose content decides a model."""
    parts = list(parts_of(spec))
    paths = [Path(part[key]).expanduser() for part in parts for key in ("vectors", "stop_words") if part.get(key)]
    paths += [Path(part["run"], "metrics.json") for part in parts if "run" in part]
    return list(filter(Path.is_file, paths))
