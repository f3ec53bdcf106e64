"""The commands that train."""

import sys
from pathlib import Path
from typing import Any

from fnd_transformers.cli.flags import DataFlags, ReadFlags, TrainFlags, given
from fnd_transformers.cli.terminal import plain, print_run, print_table
from fnd_transformers.errors import require


def train(
    *,
    model: str | None = None,
    config: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    push_to_hub: str | None = None,
    public: bool = False,
    source: DataFlags | None = None,
    training: TrainFlags | None = None,
    reading: ReadFlags | None = None,
) -> None:
    """Train a detector, score it beside baselines, and write its report.

    Args:
        model: A name from `fnd list models`, a Hub id, a folder or a YAML file. Default: the language's encoder.
        config: A YAML file of settings, such as a run's config.yaml. Flags override it.
        resume: Carry on a run that was cut short.
        overwrite: Replace the run in the output folder, once the new one is complete.
        push_to_hub: A Hub id to upload the model to. The login is checked before training.
        public: Allow that repository to be public.
    """
    from fnd_transformers import training as runs
    from fnd_transformers.runtime import is_main_process

    options: dict[str, Any] = {"resume": resume, "overwrite": overwrite, "push_to_hub": push_to_hub, "public": public}
    run = runs.train(model=model, config=config, **options | given(source, training, reading))
    if is_main_process():
        print_run(run)


def compare(
    *,
    models: str,
    folds: int | None = None,
    seeds: int = 1,
    config: Path | None = None,
    overwrite: bool = False,
    source: DataFlags | None = None,
    training: TrainFlags | None = None,
    reading: ReadFlags | None = None,
) -> None:
    """Train several models on the same splits, and rank them. Finished runs are skipped.

    Args:
        models: Names, as a,b,c. A training flag reaches those of them that have the setting.
        folds: Cross-validate with this many folds.
        seeds: Train each model this many times.
        config: A YAML file of settings for all of them.
        overwrite: Train finished runs again.
    """
    from fnd_transformers import compare as comparing
    from fnd_transformers.reports.tables import comparison_table, topic_table
    from fnd_transformers.settings import with_config_file

    names = list(dict.fromkeys(name.strip() for name in models.split(",") if name.strip()))
    values = with_config_file(config, {"model": ",".join(names), **given(source, training, reading)})
    comparison = comparing.compare(names, values, folds=folds, seeds=seeds, overwrite=overwrite)
    if not comparison:
        return
    for table in filter(None, (comparison_table(comparison["models"]), topic_table(comparison["models"]))):
        print_table(table)
    for name, error in comparison["failures"].items():
        print(plain(f"{name} failed: {error}"))
    if comparison["failures"]:
        sys.exit(1)


def tune(
    *,
    model: str | None = None,
    trials: int = 20,
    space: Path | None = None,
    config: Path | None = None,
    source: DataFlags | None = None,
    training: TrainFlags | None = None,
    reading: ReadFlags | None = None,
) -> None:
    """Search a model's settings on the validation split, and train the best. The same command resumes.

    Args:
        model: As for `fnd train`. A setting that a flag gives is not searched.
        trials: How many to have finished in all. The first is the model's own settings.
        space: A YAML file of `setting: [value, value]` or `setting: {low, high, log}` lines.
        config: A YAML file of settings for every trial.
    """
    require("tune", "optuna")
    from fnd_transformers import tuning
    from fnd_transformers.settings import with_config_file

    print_run(
        tuning.tune(with_config_file(config, {"model": model, **given(source, training, reading)}), trials, space)
    )


COMMANDS = (train, compare, tune)
