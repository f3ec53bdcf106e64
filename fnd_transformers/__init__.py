"""Train, compare and explain fake-news detectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fnd_transformers.errors import UserError

if TYPE_CHECKING:
    from fnd_transformers.detector import Detector
    from fnd_transformers.training import train

__all__ = ["Detector", "UserError", "train"]

_HOMES = {"Detector": "detector", "train": "training"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `fnd --help` stays instant.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
