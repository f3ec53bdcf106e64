"""One run, start to finish: read, split, fit, calibrate, score, write."""

import hashlib
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from fnd_transformers.calibrating import calibrated
from fnd_transformers.data.reading import PLACE, TEXT, topics_of
from fnd_transformers.dataset import Data
from fnd_transformers.detector import Detector
from fnd_transformers.evaluation.metrics import score
from fnd_transformers.files import read_json, write_json, write_text
from fnd_transformers.hub import CARD_FILE, check_destination, check_publishable
from fnd_transformers.models.contract import build_model
from fnd_transformers.models.specs import reads_text, side_files
from fnd_transformers.reports.card import render_card
from fnd_transformers.reports.pages import render_run
from fnd_transformers.run_folder import METRICS, RunFolder
from fnd_transformers.runtime import is_main_process, join_processes, process_count, say, use_threads
from fnd_transformers.scoring import Scored, score_rows
from fnd_transformers.settings import Settings, resolve_settings, with_config_file
from fnd_transformers.study import Study, harder_tests, warnings_about

_EXAMPLE_SAMPLES = 400


@dataclass
class Run:
    """A finished run."""

    path: Path

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return read_json(self.path / METRICS)

    @cached_property
    def detector(self) -> Detector:
        return Detector.from_pretrained(self.path)

    @property
    def report(self) -> Path:
        return self.path / "report.html"


def train(
    lang: str | list[str] | None = None,
    *,
    config: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    push_to_hub: str | None = None,
    public: bool = False,
    **settings: Any,
) -> Run:
    """Train, score and save a detector. `settings` are those of `docs/settings.md`, such as `data` and `model`."""
    resolved = resolve_settings(with_config_file(config, {"lang": lang, **settings}))
    RunFolder(resolved.run.output_dir).check(resume, overwrite)
    if push_to_hub:
        check_publishable(resolved.spec)
        check_destination(push_to_hub, public)
    threads = use_threads(resolved.run.threads)
    say(f"Training {resolved.spec.name} on {threads} threads (--threads changes that).")
    data = Data.load(resolved.run, reads_text(resolved.spec.model_dump()))
    run = run_on(Study(data), resolved, resume)
    if push_to_hub and is_main_process():
        say(f"The run is saved in {run.path}. Pushing its model to {push_to_hub}.")
        run.detector.push_to_hub(push_to_hub, public=public)
    return run


def request_of(settings: Settings, data: Data) -> dict[str, Any]:
    """All that decides a run's result. Files count by their content, so they may be moved."""
    incidental = {"output_dir", "threads", "data", "validation_data", "test_data", "engagements", "description"}
    values = {key: value for key, value in settings.flat().items() if key not in incidental}
    values["side files"] = [_file_digest(path) for path in side_files(settings.spec.model_dump())]
    return {**values, "data": data.fingerprint, "processes": process_count()}


def run_on(study: Study, settings: Settings, resume: bool) -> Run:
    data, folder = study.data, RunFolder(settings.run.output_dir)
    request = request_of(settings, data)
    model = build_model(settings.spec, data.task)
    job = data.job(folder.checkpoints, settings.run.seed)
    if not is_main_process():
        join_processes()
        model.fit(job)
        return Run(folder.path)
    with folder.working(request, resume):
        for line in study.audit["summary"]:
            say(f"Audit: {line}")
        join_processes()
        started = time.perf_counter()
        fit = model.fit(job)
        seconds = time.perf_counter() - started
        for note in fit.notes:
            say(note)
        say("Calibrating and scoring.")
        detector, validation = calibrated(model, fit, job, study, settings)
        test = score_rows(detector, data.splits["test"], data.engagements)
        detector.save(folder.staging / "model")
        metrics = {
            "model": model.spec.name,
            "language": settings.run.language.name,
            "labels": data.labels,
            "error_rate": settings.run.error_rate,
            "test": test.metrics,
            "validation": score(job.validation_labels, validation, data.labels),
            "baselines": study.baselines(test),
            **harder_tests(detector, test, study),
            "training_seconds": seconds,
            "model_bytes": sum(detector.manifest.files.values()),
            "notes": fit.notes,
            "curves": fit.curves,
            "data": data.summary(),
            "request": digest_of(request),
        }
        metrics["warnings"] = warnings_about(metrics)
        _write(folder.staging, detector, metrics, test, validation, study, settings)
    return Run(folder.path)


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(request: dict[str, Any]) -> str:
    return hashlib.sha256(yaml.safe_dump(request).encode()).hexdigest()[:16]


def is_same_run(folder: RunFolder, settings: Settings, data: Data) -> bool:
    return read_json(folder.path / METRICS).get("request") == digest_of(request_of(settings, data))


def _write(
    folder: Path,
    detector: Detector,
    metrics: dict[str, Any],
    test: Scored,
    validation: np.ndarray,
    study: Study,
    settings: Settings,
) -> None:
    frame, audit = study.data.splits["test"], study.audit
    write_text(folder / "config.yaml", yaml.safe_dump(settings.flat(), sort_keys=False, allow_unicode=True))
    write_text(
        folder / "model" / CARD_FILE,
        render_card(metrics, audit, detector.model.published_spec(), detector.model.loads_without_toolkit),
    )
    write_json(folder / "audit.json", audit)
    rows = {
        "row": frame[PLACE].tolist(),
        "topic": topics_of(frame).tolist(),
        "truth": test.truth.tolist(),
        "probabilities": test.probabilities.tolist(),
        "validation_probabilities": validation.tolist(),
    }
    write_json(folder / "predictions.json", rows)
    examples = [
        detector.explain(
            frame[TEXT].iloc[row], frame.iloc[[row]], study.data.engagements, samples=_EXAMPLE_SAMPLES
        ).to_dict()
        | {"truth": detector.labels[test.truth[row]]}
        for row in _example_rows(test, frame[TEXT].str.len().to_numpy())
    ]
    write_text(folder / "report.html", render_run(metrics, audit, examples))
    write_json(folder / METRICS, metrics)


def _example_rows(test: Scored, lengths: np.ndarray) -> list[int]:
    """A right answer for each of two classes, and a mistake: short ones, which are quick to read and to explain."""
    predicted = test.probabilities.argmax(axis=1)
    right = predicted == test.truth
    kinds = [np.flatnonzero(rows) for rows in (right & (predicted == 0), right & (predicted == 1), ~right)]
    return [int(rows[np.abs(lengths[rows] - 150).argmin()]) for rows in kinds if len(rows)]
