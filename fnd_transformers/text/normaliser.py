"""The one normaliser, built from `tokenizers` parts so that it also travels inside `tokenizer.json`."""

from collections.abc import Iterable, Sequence

from tokenizers import PreTokenizedString, Regex, normalizers, pre_tokenizers

from fnd_transformers.config import CONFIG_DIR, read_yaml
from fnd_transformers.errors import UserError, first_line
from fnd_transformers.text.languages import Language

Span = tuple[int, int]
Rule = tuple[str, str]

# ZWNJ and ZWJ stay: they are part of Urdu words and of emoji.
_INVISIBLE = r"[\x00-\x08\x0e-\x1f\x7f\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
_EACH_CHARACTER = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
_SPACES = [normalizers.Replace(Regex(r"\s{2,}|[^\S ]"), " "), normalizers.Strip()]


class Normaliser:
    """Unifies how a text is encoded, then removes residue that gives the label away."""

    def __init__(self, replace: Sequence[Rule] = (), residue: Sequence[str] = ()) -> None:
        self.rules = {"replace": [list(rule) for rule in replace], "residue": list(residue)}
        self.steps = [
            _replacing(_INVISIBLE, ""),
            normalizers.NFKC(),
            *(_replacing(pattern, content) for pattern, content in replace),
            # A replaced letter may now compose with the mark after it.
            *([normalizers.NFC()] if replace else []),
            *_SPACES,
            *(_replacing(pattern, " ") for pattern in residue),
            *_SPACES,
        ]
        self._pipeline = normalizers.Sequence(self.steps)

    @classmethod
    def for_language(cls, language: Language, remove: Sequence[str] = ()) -> "Normaliser":
        shared = read_yaml(CONFIG_DIR / "residue.yaml")["residue"]
        return cls(language.replace, [*remove, *language.residue, *shared])

    def __call__(self, text: str) -> str:
        return self._pipeline.normalize_str(text)

    def many(self, texts: Iterable[str]) -> list[str]:
        return [self._pipeline.normalize_str(text) for text in texts]

    def with_origins(self, text: str) -> tuple[str, list[Span]]:
        """The normalised text, and for each of its characters the span of `text` that it came from."""
        tracked = PreTokenizedString(text)
        tracked.normalize(self._pipeline.normalize)
        _EACH_CHARACTER.pre_tokenize(tracked)
        characters = tracked.get_splits(offset_referential="original", offset_type="char")
        return "".join(character for character, _, _ in characters), [span for _, span, _ in characters]


def _replacing(pattern: str, content: str) -> normalizers.Normalizer:
    try:
        step = normalizers.Replace(Regex(pattern), content)
    except Exception as error:  # tokenizers raises nothing narrower
        raise UserError(
            f"{pattern!r} is not a valid regular expression ({first_line(error)}). "
            "Put a backslash before brackets and dots that are meant literally."
        ) from None
    if content and step.normalize_str("\ue000\ue000").count("\ue000") == 2 != len(step.normalize_str("\ue000\ue000")):
        raise UserError(f"The pattern {pattern!r} matches an empty text. Make it match at least one character.")
    return step


def union_of_spans(spans: Sequence[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
