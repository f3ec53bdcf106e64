"""A model's name to its full settings."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from fnd_transformers.config import CONFIG_DIR, checked, merged, read_yaml, shipped
from fnd_transformers.errors import UserError, suggestion
from fnd_transformers.models.specs import SPECS, Spec

DEFAULT_ENCODER = "transformer"
"""Stands for the language's own encoder wherever a model is named."""


def model_config(name: str, default_encoder: str) -> dict[str, Any]:
    """The settings behind a shipped name, a YAML file, a local encoder folder or a Hub id."""
    name = default_encoder if name == DEFAULT_ENCODER else name
    known, path = shipped("models"), Path(name).expanduser()
    if name in known or (path.suffix in {".yaml", ".yml"} and path.is_file()):
        return _extended({"name": path.stem, **read_yaml(known.get(name, path))}, default_encoder)
    if path.is_dir() or re.fullmatch(r"\w[\w.-]*/\w[\w.-]*|\w+(-\w+){2,}", name):
        return {"family": "transformer", "name": path.resolve().name, "encoder": name}
    raise UserError(
        f"Unknown model {name!r}.{suggestion(name, known)} "
        "Pass a name from `fnd list models`, a Hub id such as org/name, a folder or a YAML file."
    )


def _extended(config: dict[str, Any], default_encoder: str) -> dict[str, Any]:
    own = {key: value for key, value in config.items() if key != "extends"}
    if "extends" not in config:
        return own
    parent = model_config(str(config["extends"]), default_encoder)
    # One estimator's parameters mean nothing to another.
    if own.get("estimator", parent.get("estimator")) != parent.get("estimator"):
        parent.pop("parameters", None)
    return merged(parent, own)


def resolve_spec(name: str, changes: Mapping[str, Any], default_encoder: str, *, ignore_unused: bool = False) -> Spec:
    """Family defaults, then the preset, then the model's file, then `changes`."""
    # A run's config.yaml spells the model out, so it repeats the run even if the named file has changed.
    used: set[str] = set()
    try:
        spec = _resolve(
            {} if "family" in changes else model_config(name, default_encoder), changes, default_encoder, used.update
        )
    except RecursionError:
        raise UserError(f"{name} extends or contains itself. Check its `extends` and `members`.") from None
    if not ignore_unused and (unused := [key for key in changes if key not in {*used, "preset"}]):
        raise UserError(f"The setting {unused[0]!r} does not apply to {spec.name}. Leave it out.")
    return spec


def _resolve(
    config: dict[str, Any], changes: Mapping[str, Any], default_encoder: str, note_used: Callable[[Any], None]
) -> Spec:
    family = changes.get("family", config.get("family"))
    if family not in SPECS:
        raise UserError(f"A model file needs `extends: NAME`, or `family` set to one of: {', '.join(SPECS)}.")
    own = {key: value for key, value in changes.items() if key in SPECS[family].model_fields}
    values = merged(config, own)
    blocks = values.get("features")
    if own.get("vectors") and blocks and not any(isinstance(b, Mapping) and b.get("unit") == "vectors" for b in blocks):
        del own["vectors"], values["vectors"]
    note_used(own)
    if family == "transformer":
        values = _with_preset(values)
    if family in {"transformer", "frozen"}:
        values["encoder"] = _encoder(str(values.get("encoder", DEFAULT_ENCODER)), default_encoder)
    if family == "ensemble":
        # Settings that an ensemble lacks reach those of its members that have them.
        passed_on = {key: value for key, value in changes.items() if key not in own}
        members = values.get("members", [])
        members = members if isinstance(members, list | tuple) else str(members).split(",")
        values["members"] = [_member(member, passed_on, default_encoder, note_used) for member in members]
    return checked(SPECS[family], values)


def _member(
    member: Any, changes: Mapping[str, Any], default_encoder: str, note_used: Callable[[Any], None]
) -> dict[str, Any]:
    if isinstance(member, Mapping):
        config = _extended(dict(member), default_encoder)
    elif run := _finished_run(Path(str(member).strip()).expanduser().resolve()):
        config = {"run": str(run)}
    else:
        config = model_config(str(member).strip(), default_encoder)
    return config if "run" in config else _resolve(config, changes, default_encoder, note_used).model_dump(mode="json")


def _finished_run(path: Path) -> Path | None:
    run = path.parent if path.name == "model" else path
    return run if (run / "metrics.json").is_file() else None


def _with_preset(values: dict[str, Any]) -> dict[str, Any]:
    import torch

    preset = values.get("preset") or ("full" if torch.cuda.is_available() else "fast")
    if preset not in shipped("presets"):
        raise UserError(f"Unknown preset {preset!r}. Choose {' or '.join(shipped('presets'))}.")
    return merged(read_yaml(CONFIG_DIR / "presets" / f"{preset}.yaml"), {**values, "preset": preset})


def _encoder(name: str, default_encoder: str) -> str:
    name = default_encoder if name == DEFAULT_ENCODER else name
    return model_config(name, default_encoder).get("encoder", name) if name in shipped("models") else name
