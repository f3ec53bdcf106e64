"""`fnd tune`: search a model's settings on the validation split, then train the best once."""

import gc
import tempfile
import time
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState
from pydantic import Field, model_validator

from fnd_transformers.compare import finished_run
from fnd_transformers.config import Schema, checked, merged, read_yaml, shipped
from fnd_transformers.dataset import Data
from fnd_transformers.errors import UserError, counted, listing
from fnd_transformers.evaluation.metrics import confusion_matrix, macro_f1
from fnd_transformers.files import write_json
from fnd_transformers.models.contract import Job, Model, build_model
from fnd_transformers.models.specs import Minutes, Spec, reads_text
from fnd_transformers.run_folder import RunFolder
from fnd_transformers.runtime import process_count, say, use_threads
from fnd_transformers.settings import RunSettings, Settings, resolve_settings
from fnd_transformers.study import Study
from fnd_transformers.training import Run, digest_of, request_of


class Range(Schema):
    """Whole numbers if both ends are."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _rises(self) -> "Range":
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("`low` must be under `high`, and over 0 with `log`")
        return self


class Space(Schema):
    space: dict[str, Range | list[Any]] = Field(min_length=1)


class Budget(Schema):
    time_budget: Minutes | None


def tune(values: dict[str, Any], trials: int = 20, space_file: Path | None = None) -> Run:
    """Trials are journalled in the output folder, so the same call carries on, and more `trials` extend it."""
    if trials < 1 or process_count() > 1:
        raise UserError("Run `fnd tune` as one process, with --trials of at least 1.")
    values = dict(values)
    minutes = checked(Budget, {"time_budget": values.pop("time_budget", None)}).time_budget
    deadline = time.monotonic() + 60 * (minutes or np.inf)
    base = resolve_settings(values)
    folder = Path(values.get("output_dir") or f"{base.run.output_dir}-tune").expanduser()
    # A run's config.yaml names the run's own folder.
    folder = folder.with_name(f"{folder.name}-tune") if RunFolder(folder).is_finished else folder
    space = _space(base.spec, values, space_file)

    def settings_of(chosen: dict[str, Any], **more: Any) -> Settings:
        return resolve_settings(reduce(merged, (_nested(key, value) for key, value in chosen.items()), values) | more)

    # Every value is checked before anything trains.
    for key, options in space.items():
        for value in options if isinstance(options, list) else (options.low, options.high):
            settings_of({key: value})
    use_threads(base.run.threads)
    data = Data.load(base.run, reads_text(base.spec.model_dump()))
    search = _open_search(folder, digest_of({**request_of(base, data), "space": repr(space)}), base.run.seed)
    # One job serves every trial, so that features which they share are computed once.
    job = data.job(folder, base.run.seed)
    while (done := len(search.get_trials(states=[TrialState.COMPLETE]))) < trials:
        if done and time.monotonic() > deadline:
            say("The --time-budget is spent. The same command carries on.")
            break
        trial, started = search.ask(), time.perf_counter()
        # The model's own settings go first, so that the search cannot end worse than it began.
        chosen = {key: _suggest(trial, key, options) for key, options in space.items()} if done else {}
        trial.set_user_attr("settings", chosen)
        same = [t.value for t in search.get_trials(states=[TrialState.COMPLETE]) if t.user_attrs["settings"] == chosen]
        try:
            score = same[0] if same else _validation_score(build_model(settings_of(chosen).spec, data.task), job)
        except UserError as error:
            if not done:
                raise
            say(f"Trial {done + 1} failed, and counts as 0: {error}")
            score = 0.0
        trial.set_user_attr("seconds", time.perf_counter() - started)
        search.tell(trial, score)
        say(f"Trial {done + 1} of {trials}: validation macro-F1 {score:.4f} with {chosen or 'its own settings'}")
    finished = search.get_trials(states=[TrialState.COMPLETE])
    rows = [{"trial": n, "validation_macro_f1": t.value, **t.user_attrs} for n, t in enumerate(finished, start=1)]
    write_json(folder / "trials.json", rows)
    if rows[1:] and not any(row["validation_macro_f1"] for row in rows[1:]):
        raise UserError("Every searched trial failed. Mend the settings of --space, and pass another --output-dir.")
    best = max(rows, key=lambda row: row["validation_macro_f1"])
    say(f"Trial {best['trial']} is the best of {counted(len(rows), 'trial')}, so its validation score is optimistic.")
    winner = settings_of(best["settings"], output_dir=folder / f"trial-{best['trial']}")
    return finished_run(Study(data), winner, overwrite=False)


def _space(spec: Spec, values: dict[str, Any], file: Path | None) -> dict[str, Range | list[Any]]:
    if file:
        wanted = read_yaml(file.expanduser())
    else:
        names = (getattr(spec, "estimator", None), getattr(spec, "preset", None), spec.family)
        wanted = read_yaml(next(shipped("spaces")[name] for name in names if name in shipped("spaces")))
        # What the user has set stays as it is.
        wanted = {key: options for key, options in wanted.items() if not _is_set(key, values)}
    if fixed := [key for key in wanted if key in RunSettings.model_fields]:
        raise UserError(f"Only a model's settings can be searched, not {listing(fixed)}: trials must share their data.")
    if not wanted or [] in wanted.values():
        raise UserError("There is nothing to search. Give --space a YAML file of `setting: [value, value]` lines.")
    return checked(Space, {"space": wanted}).space


def _is_set(key: str, values: dict[str, Any]) -> bool:
    first, _, rest = key.partition(".")
    return first in values and (not rest or _is_set(rest, values[first]))


def _nested(key: str, value: Any) -> dict[str, Any]:
    first, _, rest = key.partition(".")
    return {first: _nested(rest, value) if rest else value}


def _open_search(folder: Path, request: str, seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    folder.mkdir(parents=True, exist_ok=True)
    storage = JournalStorage(JournalFileBackend(str(folder / "trials.journal")))
    search = optuna.create_study(storage=storage, study_name="search", direction="maximize", load_if_exists=True)
    if search.get_trials(states=[TrialState.COMPLETE]) and search.user_attrs["request"] != request:
        raise UserError(f"{folder} holds a search with other data or settings. Pass another --output-dir.")
    search.set_user_attr("request", request)
    # A resumed search must not draw the values that it began with again.
    search.sampler = optuna.samplers.TPESampler(seed=(seed + len(search.trials)) % 2**32, n_startup_trials=6)
    return search


def _suggest(trial: optuna.Trial, key: str, options: Range | list[Any]) -> Any:
    if isinstance(options, list):
        # By position, because Optuna stores only plain values and a choice may be a list.
        return options[trial.suggest_categorical(key, range(len(options)))]
    if isinstance(options.low, int) and isinstance(options.high, int):
        return trial.suggest_int(key, options.low, options.high, log=options.log)
    return float(f"{trial.suggest_float(key, options.low, options.high, log=options.log):.3g}")


def _validation_score(model: Model[Any], job: Job) -> float:
    gc.collect()
    with tempfile.TemporaryDirectory(prefix=".trial-", dir=job.workdir) as workdir:
        logits = model.fit(replace(job, workdir=Path(workdir))).validation_logits(model, job)
    return float(macro_f1(confusion_matrix(job.validation_labels, np.argmax(logits, axis=1), logits.shape[1])))
