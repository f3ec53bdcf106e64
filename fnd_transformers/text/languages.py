"""What the toolkit knows about a language, from `configs/languages/`."""

from functools import cache, cached_property
from typing import Any

from fnd_transformers.config import Schema, checked, read_yaml, shipped
from fnd_transformers.errors import UserError

_MULTILINGUAL_ENCODER = "xlm-r"


class Language(Schema):
    code: str
    name: str
    iso_codes: list[str]
    scripts: list[str]
    corpus: str
    model: str
    replace: list[tuple[str, str]] = []
    residue: list[str] = []
    homophones: dict[str, str] = {}
    english_morphology: bool = False

    @property
    def codes(self) -> list[str]:
        return self.code.split(",")

    @cached_property
    def homophone_table(self) -> dict[int, int]:
        return str.maketrans("".join(self.homophones), "".join(self.homophones.values()))


@cache
def load_language(code: str) -> Language:
    """One language, or several as `am,ur`."""
    known = shipped("languages")
    if len(codes := list(dict.fromkeys(code.replace(",", " ").split()))) > 1:
        return _together([load_language(code) for code in codes])
    code = "".join(codes)
    if code not in known:
        raise UserError(f"Unknown language {code!r}. Pass --lang with one of: {', '.join(known)}.")
    return checked(Language, {"code": code, **read_yaml(known[code])})


def _together(languages: list[Language]) -> Language:
    def every(field: str) -> list[Any]:
        return list(dict.fromkeys(item for language in languages for item in getattr(language, field)))

    return Language(
        code=",".join(language.code for language in languages),
        name=", ".join(language.name for language in languages),
        corpus=",".join(language.corpus for language in languages),
        model=_MULTILINGUAL_ENCODER,
        homophones={letters: same for language in languages for letters, same in language.homophones.items()},
        english_morphology=all(language.english_morphology for language in languages),
        **{field: every(field) for field in ("iso_codes", "scripts", "replace", "residue")},
    )
