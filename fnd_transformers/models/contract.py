"""What every model family offers. Nothing outside `models/` asks which family it holds."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from scipy.special import softmax

from fnd_transformers.config import checked
from fnd_transformers.errors import UserError
from fnd_transformers.files import read_json, write_json
from fnd_transformers.models.specs import SPECS, OnnxSpec, Spec
from fnd_transformers.text.languages import Language
from fnd_transformers.text.normaliser import Normaliser, Span

T = TypeVar("T")
S = TypeVar("S", bound=Spec)

_FAMILIES = {
    "transformer": "transformer.model.TransformerModel",
    "onnx": "transformer.onnx.OnnxModel",
    "neural": "neural.model.NeuralModel",
    "frozen": "transformer.frozen.FrozenModel",
    "classical": "classical.ClassicalModel",
    "ensemble": "ensemble.EnsembleModel",
}
_STATE_FILE = "fnd_model.json"
# Settings that may name local files.
_PATH_SETTINGS = {"encoder", "vectors", "stop_words", "run"}


@dataclass
class Inputs:
    """Raw texts, and optionally a sparse matrix with a row of context features for each."""

    texts: list[str]
    context: Any = None
    origin: "tuple[Inputs, np.ndarray] | None" = field(default=None, repr=False)
    """For a part: the whole, and its rows there. What needs no labels is computed once, on the whole."""
    _derived: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.texts)

    def part(self, rows: np.ndarray) -> "Inputs":
        return Inputs([self.texts[n] for n in rows], None if self.context is None else self.context[rows], (self, rows))

    @property
    def whole(self) -> "Inputs":
        return self.origin[0] if self.origin else self

    def derived(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something from these texts once, however many models ask for it."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def normalised(self, normaliser: Normaliser) -> list[str]:
        return self.derived(str(normaliser.rules), lambda: normaliser.many(self.texts))


@dataclass(frozen=True)
class Task:
    """What a model is for."""

    language: Language
    normaliser: Normaliser
    labels: list[str]
    context_size: int = 0


@dataclass(frozen=True)
class Job:
    """All that fitting may see. The test split is not here."""

    train: Inputs
    train_labels: np.ndarray
    validation: Inputs
    validation_labels: np.ndarray
    workdir: Path
    seed: int
    fingerprint: str = ""
    groups: np.ndarray | None = None
    """For the training rows, then the validation rows: those with equal values stay in one fold."""
    languages: np.ndarray | None = None
    """For the same rows, where there are several."""
    deadline: float = math.inf
    """On the clock of `time.monotonic`."""


@dataclass
class Fit:
    """What fitting has to report."""

    notes: list[str] = field(default_factory=list)
    curves: dict[str, list[dict[str, float]]] = field(default_factory=dict)
    held_out_logits: np.ndarray | None = None
    """For a model that fits on the validation rows: each row's logits from a fit that did not see it."""

    def validation_logits(self, model: "Model[Any]", job: Job) -> np.ndarray:
        return model.logits(job.validation) if self.held_out_logits is None else self.held_out_logits


class Model(ABC, Generic[S]):
    loads_without_toolkit: bool = False

    def __init__(self, spec: S, task: Task) -> None:
        self.spec = spec
        self.task = task
        self.temperature = 1.0

    @abstractmethod
    def fit(self, job: Job) -> Fit: ...

    @abstractmethod
    def logits(self, inputs: Inputs) -> np.ndarray:
        """One row per text and one column per label. A row never depends on the others."""

    @abstractmethod
    def _save(self, folder: Path) -> dict[str, Any]:
        """Write weights into `folder`, and return any further state as JSON values."""

    @abstractmethod
    def _load(self, folder: Path, state: dict[str, Any]) -> None: ...

    def predict_proba(self, inputs: Inputs) -> np.ndarray:
        if not len(inputs):
            return np.empty((0, len(self.task.labels)))
        return softmax(self.logits(inputs).astype(np.float64) / self.temperature, axis=1)

    def read_spans(self, inputs: Inputs) -> list[list[Span] | None]:
        """The spans of each raw text that reach the model. None where all of it does."""
        return [None] * len(inputs)

    def seconds_needed(self, job: Job) -> float:
        """About how long `fit` would take here. Zero for a model that is quick, or that cannot tell."""
        return 0.0

    def calibrate(self, temperature: float) -> None:
        self.temperature = temperature

    def exported(self, workdir: Path, int8: bool, sample: Inputs) -> "Model[Any]":
        """An equivalent that predicts without torch. It may keep files in `workdir` until it is saved.

        `sample` is a few typical texts, by which to fit int8's scales.
        """
        raise UserError(
            f"{self.spec.name} cannot be exported. Export is for fine-tuned encoders without context or a character "
            "CNN, and for ensembles of those and classical models. Use this model as it is."
        )

    def specs(self) -> list[Spec]:
        """The settings of each model that this one is made of."""
        return [self.spec]

    def published_spec(self) -> dict[str, Any]:
        return without_local_details(self.spec.model_dump(mode="json"))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        state = self._save(folder)
        write_json(folder / _STATE_FILE, {"spec": self.published_spec(), "temperature": self.temperature, **state})


def without_local_details(spec: dict[str, Any]) -> dict[str, Any]:
    """Settings fit to publish: local paths are cut to their last step, and Trainer extras are dropped."""
    published = {key: value for key, value in spec.items() if key != "training_arguments"}
    for key in _PATH_SETTINGS & set(spec):
        if spec[key] and Path(spec[key]).expanduser().exists():
            published[key] = Path(spec[key]).resolve().name
    if "members" in spec:
        published["members"] = [without_local_details(member) for member in spec["members"]]
    return published


def build_model(spec: Spec, task: Task) -> Model[Any]:
    module, _, name = _FAMILIES[spec.family].rpartition(".")
    return getattr(import_module(f"fnd_transformers.models.{module}"), name)(spec, task)


def spec_from(values: dict[str, Any]) -> Spec:
    return checked(OnnxSpec if values["family"] == "onnx" else SPECS[values["family"]], values)


def load_model(folder: Path, task: Task) -> Model[Any]:
    state = read_json(folder / _STATE_FILE)
    model = build_model(spec_from(state["spec"]), task)
    model.temperature = state["temperature"]
    model._load(folder, state)
    return model
