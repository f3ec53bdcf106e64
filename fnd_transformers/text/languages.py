"""What the toolkit knows about a language, from `configs/languages/`."""

from functools import cache, cached_property

from fnd_transformers.config import Schema, checked, read_yaml, shipped
from fnd_transformers.errors import UserError


class Language(Schema):
    code: str
    name: str
    iso_codes: list[str]
    script: str
    corpus: str
    model: str
    replace: list[tuple[str, str]] = []
    residue: list[str] = []
    homophones: dict[str, str] = {}
    english_morphology: bool = False

    @cached_property
    def homophone_table(self) -> dict[int, int]:
        return str.maketrans("".join(self.homophones), "".join(self.homophones.values()))


@cache
def load_language(code: str) -> Language:
    known = shipped("languages")
    if code not in known:
        raise UserError(f"Unknown language {code!r}. Pass --lang with one of: {', '.join(known)}.")
    return checked(Language, {"code": code, **read_yaml(known[code])})
