"""The YAML files in `configs/`, and checking settings against a schema."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from fnd_transformers.errors import UserError, suggestion

_PACKAGE = Path(__file__).parent
# A wheel carries the folder inside the package; a checkout keeps it at the top.
CONFIG_DIR = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


class Schema(BaseModel):
    """Settings in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


def _names(value: Any) -> list[str]:
    if isinstance(value, list | tuple):
        return [str(name) for name in value]
    return [name.strip() for name in str(value).split(",") if name.strip()]


Names = Annotated[list[str], BeforeValidator(_names)]
"""A list, which may be typed as `a,b`."""

S = TypeVar("S", bound=BaseModel)


def checked(schema: type[S], values: Mapping[str, Any]) -> S:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part) for part in problem["loc"])
        if problem["type"] == "extra_forbidden":
            raise UserError(f"Unknown setting {key!r}.{suggestion(key, schema.model_fields)}") from None
        reason = problem["msg"].removeprefix("Value error, ")
        raise UserError(f"Bad value for {key!r}: {reason}." if key else f"{reason}.") from None


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise UserError(f"{path} must hold `key: value` lines.")
    return {str(key).replace("-", "_"): value for key, value in values.items()}


def shipped(kind: str) -> dict[str, Path]:
    """The files of `configs/<kind>/`, by name."""
    return {path.stem: path for path in sorted((CONFIG_DIR / kind).glob("*.yaml"), key=lambda path: path.stem)}


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it; nested mappings merge key by key."""
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


def as_number(value: Any) -> Any:
    """YAML reads 2e-5 as text."""
    try:
        return float(value) if isinstance(value, str) and "e" in value.lower() else value
    except ValueError:
        return value
