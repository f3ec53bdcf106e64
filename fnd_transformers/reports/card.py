"""A run's model card. It holds counts and settings, and never a row of the data or a local path."""

import re
from typing import Any

import yaml

from fnd_transformers.models.specs import parts_of
from fnd_transformers.reports.environment import render
from fnd_transformers.reports.tables import score_rows

_NOT_SETTINGS = {"name", "description", "source", "chosen"}


def render_card(metrics: dict[str, Any], audit: dict[str, Any], spec: dict[str, Any], plain_pipeline: bool) -> str:
    data, test = metrics["data"], metrics["test"]
    encoders = dict.fromkeys(str(part["encoder"]) for part in parts_of(spec) if "encoder" in part)
    results = [
        {"type": "f1", "name": "Macro-F1", "value": round(test["macro_f1"], 4)},
        {"type": "accuracy", "name": "Accuracy", "value": round(test["accuracy"], 4)},
    ]
    dataset = {"name": data["name"], "type": re.sub(r"[^a-z0-9]+", "-", data["name"].lower()).strip("-") or "own-data"}
    metadata = {
        "language": data["languages"],
        # Weights learned from someone else's data are not ours to license.
        "license": "apache-2.0" if data["terms"].startswith("Apache-2.0") else "unknown",
        "library_name": "transformers" if plain_pipeline else "fnd_transformers",
        "pipeline_tag": "text-classification",
        "tags": ["fake-news-detection", "fnd_transformers"],
        "base_model": [encoder for encoder in encoders if "/" in encoder],
        "model-index": [
            {
                "name": metrics["model"],
                "results": [
                    {
                        "task": {"type": "text-classification"},
                        "dataset": dataset | {"split": "test"},
                        "metrics": results,
                    }
                ],
            }
        ],
    }
    settings = {key: value for key, value in spec.items() if key not in _NOT_SETTINGS and value not in (None, [], {})}
    return render(
        "card.md",
        metadata=yaml.safe_dump(
            {key: value for key, value in metadata.items() if value}, sort_keys=False, allow_unicode=True
        ),
        metrics=metrics,
        audit=audit,
        spec=spec,
        settings=yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
        score_rows=score_rows(metrics),
        plain_pipeline=plain_pipeline,
    )


def card_of_export(card: str, int8: bool, check: str) -> str:
    """The original's card, which may have been edited, with its usage made true of the export."""
    card = card.replace("library_name: transformers\n", "library_name: fnd_transformers\n", 1)
    card = re.sub(r"Plain `transformers` gives .*?\n```\n", "", card, count=1, flags=re.DOTALL)
    note = f"This is an ONNX export in {'int8' if int8 else 'fp32'}, and the scores here are the original's. {check}"
    return card.replace("## Use\n", f"## Use\n\n{note}\n", 1)
