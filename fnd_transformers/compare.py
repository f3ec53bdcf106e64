"""`fnd compare`: several models on the same splits, with a paired test against the best."""

import gc
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fnd_transformers.dataset import Data
from fnd_transformers.errors import UserError, first_line
from fnd_transformers.evaluation.metrics import headline
from fnd_transformers.files import read_json, write_json, write_text
from fnd_transformers.models.specs import reads_text
from fnd_transformers.reports.pages import render_comparison
from fnd_transformers.run_folder import RunFolder
from fnd_transformers.runtime import is_main_process, say, use_threads
from fnd_transformers.settings import Settings, resolve_settings, with_language_defaults
from fnd_transformers.study import Study
from fnd_transformers.training import Run, is_same_run, run_on


def compare(
    models: Sequence[str], values: dict[str, Any], *, folds: int | None = None, seeds: int = 1, overwrite: bool = False
) -> dict[str, Any]:
    """Train what is not yet finished, and write comparison.json, .md and .html into the output folder."""
    values = with_language_defaults(values)
    folder = Path(values.pop("output_dir", None) or Path("runs", f"{values['lang'].replace(',', '-')}-compare"))
    if not models or (folds is not None and folds < 2) or seeds < 1:
        raise UserError("Give --models A,B, with --folds of at least 2 and --seeds of at least 1.")
    if folds and values.get("split_by_time"):
        raise UserError("Folds would train on rows later than their test rows. Leave out --folds or --split-by-time.")

    def settings_of(model: str, **changes: Any) -> Settings:
        return resolve_settings({**values, "model": model, **changes}, ignore_unused=True)

    # Every name is checked before anything trains.
    first = {model: settings_of(model) for model in models}
    names = {model: settings.spec.name for model, settings in first.items()}
    if len(set(names.values())) < len(names):
        raise UserError("Two of the models have the same name. Rename a file, or set `name` inside it.")
    run = first[models[0]].run
    use_threads(run.threads)
    needs_text = any(reads_text(settings.spec.model_dump()) for settings in first.values())
    runs: dict[str, list[list[Run]]] = {name: [[] for _ in range(seeds)] for name in names.values()}
    failures: dict[str, str] = {}
    for fold in [(number, folds) for number in range(folds)] if folds else [None]:
        study = Study(Data.load(run.model_copy(update={"cv_fold": fold}), needs_text))
        for model, name in names.items():
            for repeat in range(0 if name in failures else seeds):
                steps = [
                    name,
                    *([f"fold-{fold[0] + 1}"] if fold else []),
                    *([f"seed-{run.seed + repeat}"] if repeat else []),
                ]
                settings = settings_of(model, cv_fold=fold, seed=run.seed + repeat, output_dir=folder / "_".join(steps))
                try:
                    runs[name][repeat].append(finished_run(study, settings, overwrite))
                except Exception as error:  # one model's failure must not lose the others
                    failures[name] = first_line(error)
                    say(f"{name} failed: {error}")
                    break
                finally:
                    gc.collect()
    if not is_main_process():
        return {}
    comparison = {
        "data": study.data.summary() | ({"split": f"{folds}-fold cross-validation"} if folds else {}),
        "audit": study.audit["summary"],
        "seeds": seeds,
        "models": _rows({name: repeats for name, repeats in runs.items() if name not in failures}),
        "failures": failures,
    }
    write_json(folder / "comparison.json", comparison)
    for suffix in ("md", "html"):
        write_text(folder / f"comparison.{suffix}", render_comparison(comparison, suffix))
    say(f"Wrote {folder / 'comparison.html'}, with .md and .json beside it.")
    return comparison


def finished_run(study: Study, settings: Settings, overwrite: bool) -> Run:
    """The run in the output folder: reused, resumed or trained."""
    folder = RunFolder(settings.run.output_dir)
    if folder.is_finished and not overwrite:
        if not is_same_run(folder, settings, study.data):
            raise UserError(f"{folder.path} was trained with other data or settings. Add --overwrite to replace it.")
        say(f"{folder.path} is finished already.")
        return Run(folder.path)
    folder.check(resume=True, overwrite=overwrite)
    say(f"Training {folder.path}")
    return run_on(study, settings, resume=not overwrite)


def _rows(runs: dict[str, list[list[Run]]]) -> list[dict[str, Any]]:
    """`runs[name][seed]` lists the folds, whose test rows are pooled. Seeds are averaged."""
    if not runs:
        return []
    answers, rows = {}, []
    for name, repeats in runs.items():
        saved = [[read_json(run.path / "predictions.json") for run in folds] for folds in repeats]
        answers[name] = np.array(
            [np.vstack([fold["probabilities"] for fold in folds]).argmax(axis=1) for folds in saved]
        )
    truth, topics = (np.concatenate([fold[key] for fold in saved[0]]) for key in ("truth", "topic"))
    labels = repeats[0][0].metrics["labels"]
    best = max(answers, key=lambda name: headline(truth, answers[name], len(labels))["macro_f1"])
    for name, own in answers.items():
        metrics = [run.metrics for folds in runs[name] for run in folds]
        rows.append(
            {
                "model": name,
                **headline(truth, own, len(labels), against=None if name == best else answers[best]),
                "recall": {label: float((own[:, truth == n] == n).mean()) for n, label in enumerate(labels)},
                "validation_macro_f1": float(np.mean([m["validation"]["macro_f1"] for m in metrics])),
                "training_seconds": float(np.mean([m["training_seconds"] for m in metrics])),
                "detection_ms_per_text": float(np.mean([m["test"]["detection_ms_per_text"] for m in metrics])),
                "model_bytes": int(np.mean([m["model_bytes"] for m in metrics])),
                "per_topic": {
                    topic: headline(truth[topics == topic], own[:, topics == topic], len(labels))["macro_f1"]
                    for topic in sorted(set(topics.tolist()) - {""})
                },
            }
        )
    return sorted(rows, key=lambda row: -row["macro_f1"])
