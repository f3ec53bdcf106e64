"""Which writing system a text uses."""

import regex

_SCRIPTS = {name: regex.compile(rf"[\p{{{name}}}&&\p{{L}}]+", regex.V1) for name in ("Latin", "Ethiopic", "Arabic")}
_LETTERS = regex.compile(r"\p{L}+")
_ADDRESSES = regex.compile(r"(?:https?://|www\.|@)\S+")


def without_addresses(text: str) -> str:
    """Links and handles are Latin in every language, so they say nothing about a text's own."""
    return _ADDRESSES.sub(" ", text)


def main_script(text: str) -> str | None:
    """The script of most letters: `Latin`, `Ethiopic`, `Arabic` or `other`. None without letters."""
    text = without_addresses(text[:1000])
    letters = sum(map(len, _LETTERS.findall(text)))
    if not letters:
        return None
    if text.isascii():
        return "Latin"
    counts = {name: sum(map(len, pattern.findall(text))) for name, pattern in _SCRIPTS.items()}
    counts["other"] = letters - sum(counts.values())
    # An Ethiopic letter is a whole syllable.
    counts["Ethiopic"] *= 2
    return max(counts, key=counts.__getitem__)
