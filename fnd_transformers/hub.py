"""A model folder to and from the Hugging Face Hub."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fnd_transformers.errors import UserError, first_line
from fnd_transformers.files import read_json
from fnd_transformers.manifest import MANIFEST_FILE, Manifest
from fnd_transformers.models.specs import Spec, holds_training_rows

CARD_FILE = "README.md"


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


def check_publishable(spec: Spec) -> None:
    if holds_training_rows(spec.model_dump()):
        raise UserError(f"{spec.name} cannot be pushed: a nearest-neighbour model is its training rows.")


@contextmanager
def _talking_to_the_hub(repo_id: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # the Hub client and its HTTP library share no base class
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in {401, 403} or type(error).__name__ == "LocalTokenNotFoundError":
            cure = "the Hub refused the login. Run `hf auth login` with a token that may write there"
        else:
            cure = f"{first_line(error).rstrip('.')}. The run is untouched; try again with `fnd push`"
        raise UserError(f"Cannot push to {repo_id}: {cure}.") from None


def check_destination(repo_id: str, public: bool) -> str:
    """Check the login and the repository's visibility, and return its full id."""
    from huggingface_hub import HfApi
    from huggingface_hub.errors import RepositoryNotFoundError

    api = HfApi()
    with _talking_to_the_hub(repo_id):
        account = api.whoami()
        full_id = repo_id if "/" in repo_id else f"{account['name']}/{repo_id}"
        if account.get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise UserError(f"Cannot push to {full_id}: the token is read-only. Run `hf auth login` with another.")
        try:
            private = api.model_info(full_id).private
        except RepositoryNotFoundError:
            return full_id
    # The Hub ignores the visibility asked for a repository that exists.
    if not private and not public:
        raise UserError(f"{full_id} exists and is public. Add --public to push there, or choose another name.")
    return full_id


def push(folder: Path, repo_id: str, *, public: bool, dry_run: bool) -> list[str]:
    """Only the files that the model was saved with go up, whatever else has been put beside them."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    # Without its own, it would sit under the card of whichever model the repository held before.
    if not (folder / CARD_FILE).exists():
        raise UserError(f"{folder} has no model card. Copy {CARD_FILE} from the run's model/ folder, or write one.")
    names = sorted([*Manifest.load(folder).files, MANIFEST_FILE, CARD_FILE])
    if dry_run:
        return names
    full_id, api = check_destination(repo_id, public), HfApi()
    with _talking_to_the_hub(full_id):
        api.create_repo(full_id, private=not public, exist_ok=True)
        there = {file.rfilename for file in api.model_info(full_id).siblings or ()}
        # Weights left from an earlier model would still load in plain transformers, under the new card.
        earlier = (
            read_json(Path(api.hf_hub_download(full_id, MANIFEST_FILE)))["files"] if MANIFEST_FILE in there else {}
        )
        changes = [CommitOperationAdd(name, folder / name) for name in names]
        stale = [CommitOperationDelete(name) for name in earlier if name in there and name not in names]
        api.create_commit(full_id, [*changes, *stale], commit_message="Upload a fake-news detector")
    return names
