"""The one word splitter, and sentences."""

import regex

from fnd_transformers.text.normaliser import Span

_LETTERS = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*"
# ZWNJ, an apostrophe, and the slash or dot of an Ethiopic abbreviation (ጠ/ሚ, ዓ.ም) or of a number stay inside a word.
_JOINER = r"(?:[\u200c\u200d'’]|(?<=\p{Ethiopic})[/.](?=\p{Ethiopic})|(?<=\d)[.,](?=\d))"
# Hausa writes ƴ as 'y.
_GLOTTAL_Y = r"(?:['’](?=[yY][aA]))?"
_PICTURE = r"\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]*"
_EMOJI = rf"\p{{Regional_Indicator}}{{2}}|{_PICTURE}(?:\u200d{_PICTURE})*"
_WORD = regex.compile(rf"{_GLOTTAL_Y}{_LETTERS}(?:{_JOINER}{_LETTERS})*|{_EMOJI}")
_WORD_OR_MARK = regex.compile(rf"{_WORD.pattern}|[\p{{P}}\p{{S}}]")
_SENTENCE_END = regex.compile(r"(?:[።፧۔؟]+|(?<!\b\p{Lu}\p{Ll}?)[.!?]+(?=[\"”’')]*\s))[\"”’')]*\s*")


def split_words(text: str, with_marks: bool = False) -> list[str]:
    return (_WORD_OR_MARK if with_marks else _WORD).findall(text)


def word_spans(text: str, with_marks: bool = False) -> list[Span]:
    return [match.span() for match in (_WORD_OR_MARK if with_marks else _WORD).finditer(text)]


def sentence_ends(text: str) -> list[int]:
    return [match.end() for match in _SENTENCE_END.finditer(text)]
