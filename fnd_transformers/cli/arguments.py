"""Checking and loading what the arguments name."""

from pathlib import Path
from typing import Any

from fnd_transformers.cli.flags import ReadFlags, given
from fnd_transformers.errors import UserError
from fnd_transformers.files import check_suffix
from fnd_transformers.run_folder import RUN_FILES


def check_text_or_data(text: str | None, data: str | None) -> None:
    if (text is None) == (data is None):
        raise UserError("Give either --text or --data.")


def check_output(output: Path | None, suffixes: tuple[str, ...], *inputs: str | None) -> None:
    if output:
        check_suffix(output, suffixes)
        for path in map(Path, filter(None, inputs)):
            if output.exists() and path.exists() and output.samefile(path):
                raise UserError(f"--output would replace the input {output}. Give it another name.")
            if path.is_dir() and output.resolve().is_relative_to(path.resolve()):
                raise UserError(f"--output is inside the input {path}, and would be read as data next time.")
        in_a_run = (output.parent / "model" / "detector.json").exists() and output.name in RUN_FILES
        if in_a_run or (output.exists() and (output.parent / "detector.json").exists()):
            raise UserError(f"{output} is part of a saved run. Give --output another name.")


def load_detector(model: str) -> Any:
    from fnd_transformers.detector import Detector
    from fnd_transformers.runtime import use_threads

    use_threads()
    return Detector.from_pretrained(model)


def read_options(flags: ReadFlags | None) -> Any:
    from fnd_transformers.config import checked
    from fnd_transformers.data.options import ReadOptions

    return checked(ReadOptions, given(flags))


def load_engagements(path: str | None) -> Any:
    from fnd_transformers.context.engagements import Engagements

    return None if path is None else Engagements(path)


def load_detectors(models: tuple[str, ...]) -> dict[str, Any]:
    """By their models' names, or by their folders' where those are not distinct."""
    if not models:
        raise UserError("Name at least one model: a run folder, its model/ folder or a Hub id.")
    loaded = [load_detector(model) for model in models]
    for names in ([detector.name for detector in loaded], [Path(model).resolve().name for model in models]):
        if len(set(names)) == len(names):
            break
    else:
        names = [f"{name} ({number})" for number, name in enumerate(names, start=1)]
    return dict(zip(names, loaded, strict=True))
