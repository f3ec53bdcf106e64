"""A run's settings: defaults, then `configs/`, then a config file, then flags."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from fnd_transformers.config import Names, checked, merged, read_yaml, shipped
from fnd_transformers.data.corpora import is_named, language_of, sources_in
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.data.reading import Rows
from fnd_transformers.errors import UserError, suggestion
from fnd_transformers.models.catalogue import resolve_spec
from fnd_transformers.models.specs import SPECS, Spec
from fnd_transformers.text.languages import Language, load_language

SOURCES = ("data", "validation_data", "test_data", "engagements")
IN_MEMORY = "(an object passed from Python: give it again)"


class DataSettings(ReadOptions):
    """Which rows are used, and how they are split."""

    lang: str
    data: Any
    validation_data: Any = None
    test_data: Any = None
    split_seed: NonNegativeInt = 0
    group_by: str | None = None
    split_by_time: str | None = None
    cv_fold: tuple[NonNegativeInt, PositiveInt] | None = None
    remove: Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = []
    context: Names = []
    engagements: Any = None
    id_column: str | None = None

    @model_validator(mode="after")
    def _ids_are_for_engagements(self) -> "DataSettings":
        if self.id_column and self.engagements is None:
            raise ValueError("--id-column applies only with --engagements")
        return self

    @property
    def language(self) -> Language:
        return load_language(self.lang)

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**{name: getattr(self, name) for name in ReadOptions.model_fields})

    def split_options(self, rows: Rows) -> dict[str, Any]:
        group_by = self.group_by or rows.group_by
        return {"seed": self.split_seed, "group_by": group_by, "by_time": self.split_by_time, "fold": self.cv_fold}


class RunSettings(DataSettings):
    model: str
    output_dir: Path
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 42
    error_rate: Annotated[float, Field(gt=0, lt=1)] = 0.05
    threads: PositiveInt | None = None


@dataclass
class Settings:
    run: RunSettings
    spec: Spec

    def flat(self) -> dict[str, Any]:
        """As `config.yaml` holds them: one level, so that any key can also be a flag or a keyword."""
        values = self.run.model_dump(mode="json", exclude=set(SOURCES))
        sources = {name: _recorded(getattr(self.run, name)) for name in SOURCES}
        return {
            "lang": self.run.lang,
            "model": self.run.model,
            **sources,
            **values,
            **self.spec.model_dump(mode="json"),
        }


def _recorded(source: Any) -> str | list[Any] | None:
    if len(several := sources_in(source)) > 1:
        recorded = [_recorded(one) for one in several]
        return IN_MEMORY if IN_MEMORY in recorded else recorded
    source = several[0]
    if source is None or is_named(source):
        return source
    if not isinstance(source, str | Path):
        return IN_MEMORY
    path = Path(source).expanduser()
    return str(path.resolve() if path.exists() else source)


def with_config_file(config: str | Path | None, flags: dict[str, Any]) -> dict[str, Any]:
    flags = {key: value for key, value in flags.items() if value is not None}
    values = read_yaml(Path(config).expanduser()) if config else {}
    # A run's config.yaml spells out its model and preset, which would hide a flag that names another.
    if "family" in values and flags.get("model", values.get("model")) != values.get("model"):
        values = {key: value for key, value in values.items() if key in RunSettings.model_fields}
    if "family" in values and flags.get("preset", values.get("preset")) != values.get("preset"):
        preset_keys = {key for path in shipped("presets").values() for key in read_yaml(path)}
        values = {key: value for key, value in values.items() if key not in preset_keys}
    return merged(values, flags)


def with_language_defaults(values: dict[str, Any]) -> dict[str, Any]:
    known = [language_of(source) for source in sources_in(values.get("data"))]
    if not (lang := values.get("lang") or (None not in known and known)):
        raise UserError(f"Say which language with --lang: {', '.join(shipped('languages'))}.")
    language = load_language(",".join(map(str, lang)) if isinstance(lang, list | tuple) else str(lang))
    if len(known) > 1 and (unnamed := [code for code in known if code and code not in language.codes]):
        raise UserError(f"One of the corpora is in {unnamed[0]!r}. Pass --lang {language.code},{unnamed[0]}.")
    return {"data": language.corpus, **values, "lang": language.code}


def resolve_settings(values: dict[str, Any], *, ignore_unused: bool = False) -> Settings:
    known = {*RunSettings.model_fields, *(key for schema in SPECS.values() for key in schema.model_fields)}
    if unknown := [key for key in values if key not in known]:
        raise UserError(f"Unknown setting {unknown[0]!r}.{suggestion(unknown[0], known)} See docs/settings.md.")
    values = with_language_defaults(values)
    language = load_language(values["lang"])
    model = str(values.get("model", language.model))
    own = {key: value for key, value in values.items() if key in RunSettings.model_fields}
    changes = {key: value for key, value in values.items() if key not in own}
    spec = resolve_spec(model, changes, language.model, ignore_unused=ignore_unused)
    folder = "-".join(language.codes + [spec.name] * (spec.name != language.model))
    return Settings(checked(RunSettings, {"output_dir": Path("runs", folder), **own, "model": model}), spec)
