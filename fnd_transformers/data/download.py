"""A corpus's files: found in the data folder, or downloaded there, and checked against their hashes."""

import os
from pathlib import Path

import platformdirs

from fnd_transformers.errors import UserError
from fnd_transformers.runtime import say


def data_dir() -> Path:
    return Path(os.environ.get("FND_DATA_DIR") or platformdirs.user_cache_path("fnd_transformers")).expanduser()


def fetch(url: str, sha256: str, path: Path) -> Path:
    import pooch

    if path.exists():
        # Never replaced: it may be the user's own edited copy.
        if pooch.file_hash(str(path)) != sha256:
            raise UserError(
                f"{path} differs from the published file. Move it away to download {url} again, "
                "or pass its path to --data to use it as it is."
            )
        return path
    say(f"Downloading {url}")
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        cause = "its hash differs from the pinned one" if type(error) is ValueError else type(error).__name__
        raise UserError(
            f"Could not download {url} ({cause}). Save that file as {path}, or try the toolkit with --data sample."
        ) from None
    return path
