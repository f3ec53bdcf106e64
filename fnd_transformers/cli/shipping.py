"""The commands that put a trained model to use elsewhere."""

import os
from pathlib import Path

from fnd_transformers.cli.arguments import load_detector, load_detectors, read_options
from fnd_transformers.cli.flags import ReadFlags
from fnd_transformers.errors import require


def push(model: str, repo_id: str, /, *, public: bool = False, dry_run: bool = False) -> None:
    """Upload a model and its card to the Hugging Face Hub.

    Args:
        model: A run folder or its model/ folder.
        repo_id: Such as org/name. A new repository is private.
        public: Make a new repository public, or push to one that is.
        dry_run: List the files, and upload nothing.
    """
    print("\n".join(load_detector(model).push_to_hub(repo_id, public=public, dry_run=dry_run)))
    if not dry_run:
        print(f"Pushed to {repo_id}")


def export(
    model: str, /, *, output_dir: Path, fp32: bool = False, data: str | None = None, reading: ReadFlags | None = None
) -> None:
    """Write an encoder as ONNX, which predicts faster and without torch.

    Args:
        model: A run folder, its model/ folder or a Hub id.
        output_dir: A new folder.
        fp32: Keep full precision instead of int8.
        data: Texts on which the export must agree with the original. Default: the run's validation split.
    """
    require("export", "onnx", "onnxruntime", "onnxscript")
    from fnd_transformers import exporting

    print(exporting.export(load_detector(model), output_dir, not fp32, data, read_options(reading)))
    print(f"Model: {output_dir}")


def serve(*models: str, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve a web page and an API.

    Args:
        models: Run folders, their model/ folders or Hub ids. A text's script picks between them.
        host: Any address but loopback needs a key in FND_API_KEY.
        port: Default: 8000.
    """
    require("serve", "fastapi", "uvicorn")
    from fnd_transformers.serve import app, guard

    key = guard.key_for(host, os.environ.get("FND_API_KEY"))
    app.run(load_detectors(models), host, port, key)


COMMANDS = (export, push, serve)
