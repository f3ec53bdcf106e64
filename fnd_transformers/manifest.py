"""`detector.json`: all that a saved detector knows beside its model's weights."""

import shutil
from pathlib import Path
from typing import Any

from fnd_transformers.config import Schema, checked
from fnd_transformers.context.encoder import ContextEncoder
from fnd_transformers.errors import UserError
from fnd_transformers.files import read_json, write_text
from fnd_transformers.text.familiarity import Familiarity
from fnd_transformers.text.languages import Language
from fnd_transformers.text.scripts import main_script

FORMAT_VERSION = 1
MANIFEST_FILE = "detector.json"


class Origin(Schema):
    """How one source of the training data was split, so that evaluating on it takes the same test rows."""

    name: str
    digest: str
    """Of all its texts, which tells it under any name."""
    normaliser: dict[str, Any]
    split: dict[str, Any]


class Standard(Schema):
    """What a text and its confidence must meet to get a verdict."""

    script: str = ""
    familiarity: Familiarity
    thresholds: list[float | None]


class Manifest(Schema):
    format_version: int = FORMAT_VERSION
    language: Language
    normaliser: dict[str, Any]
    labels: list[str]
    trained_on: str
    caveat: str = ""
    origins: list[Origin] = []
    reads_text: bool = True
    text_column: str | None = None
    label_column: str | None = None
    fake_label: list[str] = []
    real_label: list[str] = []
    with_title: bool = False
    error_rate: float
    standards: list[Standard]
    """One, or for a model of several languages one for each script."""
    shortcut_words: list[str] = []
    context: ContextEncoder | None = None
    files: dict[str, int] = {}
    """The size of every other file, which shows whether a copy is whole."""

    def standard_for(self, text: str) -> Standard:
        script = main_script(text) if len(self.standards) > 1 else None
        return next((own for own in self.standards if own.script == script), self.standards[0])

    def save(self, folder: Path) -> None:
        """Written last, so that a folder without it is known to be half-written."""
        paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
        self.files = {path.relative_to(folder).as_posix(): path.stat().st_size for path in paths}
        write_text(folder / MANIFEST_FILE, self.model_dump_json())
        # safetensors writes files that only their owner can read.
        for name in self.files:
            shutil.copymode(folder / MANIFEST_FILE, folder / name)

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        try:
            values = read_json(folder / MANIFEST_FILE)
        except ValueError:
            raise UserError(f"{folder / MANIFEST_FILE} is damaged. Copy or train the model again.") from None
        if values.get("format_version") != FORMAT_VERSION:
            raise UserError(f"{folder} has model format {values.get('format_version')}. Upgrade fnd_transformers.")
        manifest = checked(cls, values)
        for name, size in manifest.files.items():
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise UserError(f"{folder / MANIFEST_FILE} names a file outside its folder: {name!r}.")
            if not _is_whole(path := folder / name, size):
                raise UserError(f"{path} is missing or incomplete. Copy or train the model again.")
        return manifest


def _is_whole(path: Path, size: int) -> bool:
    # Git on Windows lengthens a text file's line endings.
    return path.is_file() and (path.stat().st_size >= size if path.suffix == ".json" else path.stat().st_size == size)
