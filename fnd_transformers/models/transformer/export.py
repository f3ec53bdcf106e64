"""A fine-tuned encoder to an ONNX file."""

import logging
import warnings
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch

from fnd_transformers.errors import UserError, first_line
from fnd_transformers.models.transformer.smoothing import smooth


class _Logits(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).logits


def export_encoder(model: Any, workdir: Path, int8: bool, sample: list[list[int]]) -> Path:
    """`sample` is some inputs like those to come."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    workdir.mkdir(parents=True, exist_ok=True)
    full, small = workdir / "fp32.onnx", workdir / "int8.onnx"
    if sum(parameter.nbytes for parameter in model.parameters()) > 2**31 - 2**25:
        raise UserError("This encoder is over the 2 GB that one ONNX file holds. Train one with fewer --layers.")
    model = deepcopy(model).cpu().eval()
    # The fused attention is exported with two more passes over every matrix of scores.
    model.set_attn_implementation("eager")
    if int8:
        smooth(model, sample)
    # The example has padding, or the mask would be traced away.
    example = torch.full((2, 8), 5), (torch.arange(8) < torch.tensor([[8], [5]])).long()
    axes = {0: "texts", 1: "tokens"}
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _Logits(model).eval(),
                example,
                full,
                input_names=["input_ids", "attention_mask"],
                output_names=["logits"],
                dynamic_shapes=(axes, axes),
                external_data=False,
                verbose=False,
            )
            _strip_notes(full)
            if int8:
                options = {"op_types_to_quantize": ["MatMul", "Gather"], "per_channel": True}
                # Seven-bit weights, because processors without VNNI overflow on eight and give other answers.
                quantize_dynamic(full, small, weight_type=QuantType.QInt8, reduce_range=True, **options)
    except torch.onnx.OnnxExporterError as error:
        raise UserError(f"torch cannot export this architecture: {first_line(error)}") from None
    finally:
        logging.disable(logging.NOTSET)
    return small if int8 else full


def _strip_notes(path: Path) -> None:
    """The exporter records stack traces, which hold local paths, and shapes that the quantiser infers anew."""
    import onnx

    model = onnx.load(path)
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    graph.ClearField("value_info")
    onnx.save(model, path)
