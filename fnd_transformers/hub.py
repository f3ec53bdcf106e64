"""Finding a model folder, on disk or on the Hugging Face Hub."""

import re
from pathlib import Path

from fnd_transformers.errors import UserError, first_line
from fnd_transformers.manifest import MANIFEST_FILE


def model_folder(model: str | Path) -> Path:
    """The folder behind a run folder, its `model/` folder or a Hub id."""
    path = Path(model).expanduser()
    for folder in (path / "model", path):
        if (folder / MANIFEST_FILE).is_file():
            return folder
    if path.exists():
        raise UserError(f"{path} holds no finished model. If its training was cut short, repeat it with --resume.")
    # A mistyped run beside others is not worth a request.
    if isinstance(model, Path) or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) or path.parent.is_dir():
        raise UserError(f"No model at {path}. Pass a run folder, its model/ folder or a Hub id such as org/name.")
    return _download(model)


def _download(repo_id: str) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        # The small file first, so that a model of another toolkit is refused before its weights arrive.
        hf_hub_download(repo_id, MANIFEST_FILE)
        return Path(snapshot_download(repo_id))
    except Exception as error:  # the Hub client and its HTTP library share no base class
        raise UserError(
            f"{repo_id!r} is neither a folder nor a readable fnd_transformers model on the Hub: {first_line(error)}"
        ) from None
