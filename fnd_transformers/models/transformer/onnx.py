"""An exported encoder, run by ONNX Runtime without torch."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from fnd_transformers.errors import UserError, require
from fnd_transformers.models.batching import batches_by_cost
from fnd_transformers.models.contract import Fit, Inputs, Job, Model
from fnd_transformers.models.specs import OnnxSpec
from fnd_transformers.models.transformer.reader import Reader
from fnd_transformers.runtime import thread_count
from fnd_transformers.text.normaliser import Span

_FILE = "model.onnx"
_BATCH_TOKENS = 512


class OnnxModel(Model[OnnxSpec]):
    def start(self, path: Path, reader: Reader) -> None:
        require("export", "onnxruntime")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        options.log_severity_level = 3
        self.path, self.reader = path, reader
        self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def fit(self, job: Job) -> Fit:
        raise UserError("An exported model cannot be trained.")

    def logits(self, inputs: Inputs) -> np.ndarray:
        texts = self.reader.pieces(inputs)
        pieces = [piece for text in texts for piece in text]
        lengths = np.array([len(piece) for piece in pieces])
        logits = np.empty((len(pieces), len(self.task.labels)))
        # int8 scales its activations by the whole batch, so only alone does a text always get the same answer.
        for places in batches_by_cost(lengths, 1 if self.spec.int8 else _BATCH_TOKENS):
            mask = np.arange(lengths[places[0]]) < lengths[places, None]
            ids = np.zeros(mask.shape, dtype=np.int64)
            ids[mask] = np.concatenate([pieces[place] for place in places])
            logits[places] = self.session.run(None, {"input_ids": ids, "attention_mask": mask.astype(np.int64)})[0]
        counts = np.array([len(text) for text in texts])
        return np.add.reduceat(logits, counts.cumsum() - counts) / counts[:, None]

    def read_spans(self, inputs: Inputs) -> list[list[Span] | None]:
        return self.reader.spans(inputs)

    def exported(self, workdir: Path, int8: bool, sample: Inputs) -> Model[Any]:
        return self

    def _save(self, folder: Path) -> dict[str, Any]:
        shutil.copyfile(self.path, folder / _FILE)
        self.reader.save(folder)
        return {}

    def _load(self, folder: Path, state: dict[str, Any]) -> None:
        self.start(folder / _FILE, Reader.load(folder, self.spec))
