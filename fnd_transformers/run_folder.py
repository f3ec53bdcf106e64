"""A run's folder: never overwritten unasked, resumable, and never holding half of a model."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fnd_transformers.errors import UserError, listing
from fnd_transformers.files import read_json, write_json

METRICS = "metrics.json"
# In the order in which they are put in place: the metrics mark a finished run.
RUN_FILES = ("model", "config.yaml", "report.html", "audit.json", "predictions.json", METRICS)


class RunFolder:
    """Work happens in `in-progress/`, so an earlier run stays whole until its replacement is complete."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        self._work = self.path / "in-progress"
        self._request = self._work / "request.json"
        self.checkpoints = self._work / "checkpoints"
        self.staging = self._work / "staging"

    @property
    def is_finished(self) -> bool:
        return (self.path / METRICS).is_file() and (self.path / "model").is_dir()

    @property
    def is_resumable(self) -> bool:
        return self._request.is_file() and any(self.checkpoints.rglob("checkpoint-*"))

    def check(self, resume: bool, overwrite: bool) -> None:
        """Refuse before any work is done."""
        if self.path.is_file():
            raise UserError(f"{self.path} is a file. Pass a folder to --output-dir.")
        if self.is_resumable:
            if not resume and not overwrite:
                raise UserError(f"{self.path} holds an unfinished run. Add --resume to carry on, or --overwrite.")
        elif self.is_finished:
            if not overwrite:
                raise UserError(f"{self.path} holds a finished run. Pass another --output-dir, or add --overwrite.")
        elif not self._request.is_file() and (
            clashes := [name for name in (*RUN_FILES, self._work.name) if (self.path / name).exists()]
        ):
            raise UserError(f"{self.path} is not a run, but has {listing(clashes)} in it. Pass another --output-dir.")

    @contextmanager
    def working(self, request: dict[str, Any], resume: bool) -> Iterator[None]:
        """Hold the folder for one run. `request` is all that must match for that run to resume."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise UserError(f"Another run is writing to {self.path}. Wait, or pass another --output-dir.") from None
        try:
            if resume and self.is_resumable:
                self._check_same(request)
            else:
                shutil.rmtree(self._work, ignore_errors=True)
                write_json(self._request, request)
            shutil.rmtree(self.staging, ignore_errors=True)
            self.staging.mkdir()
            yield
            self._publish()
        finally:
            Path(lock.lock_file).unlink(missing_ok=True)
            lock.release()

    def _check_same(self, request: dict[str, Any]) -> None:
        earlier = read_json(self._request)
        if changed := [key for key in {**earlier, **request} if earlier.get(key) != request.get(key)]:
            raise UserError(
                f"Cannot resume {self.path}: it was started with other {listing(changed)}. "
                "Repeat the first command, or start again with --overwrite."
            )

    def _publish(self) -> None:
        replaced = self._work / "replaced"
        shutil.rmtree(replaced, ignore_errors=True)
        replaced.mkdir()
        for name in reversed(RUN_FILES):
            if (self.path / name).exists():
                (self.path / name).rename(replaced / name)
        for name in RUN_FILES:
            (self.staging / name).rename(self.path / name)
        shutil.rmtree(self._work)
