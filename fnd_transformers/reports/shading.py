"""An explanation's text as stretches that are shaded alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fnd_transformers.text.scripts import main_script

_LEVELS = 4
# Of a text that is mostly unread, this much of each unread stretch is shown.
_SHOWN_UNREAD = 1500


@dataclass(frozen=True)
class Stretch:
    text: str
    style: str = ""
    weight: float | None = None


def stretches(text: str, entries: list[dict[str, Any]], unread: list[list[int]]) -> list[Stretch]:
    """Positions are Python's, in code points, and no script in the page counts them again."""
    strongest = max((abs(entry["weight"]) for entry in entries), default=0)
    marks: list[tuple[int, int, str, float | None]] = [(start, end, "unread", None) for start, end in unread]
    for entry in entries:
        share = abs(entry["weight"]) / strongest if entry["clear"] else 0
        if share >= 0.05:
            style = f"{'for' if entry['weight'] > 0 else 'against'} s{int(np.ceil(share * _LEVELS))}"
            marks += [(start, end, style, entry["weight"]) for start, end in entry["spans"]]
    result, position = [], 0
    for start, end, style, weight in sorted(marks, key=lambda mark: mark[:2]):
        # One character can become several words, as a ligature does.
        start = max(start, position)
        shown = text[start:end]
        if style == "unread" and len(shown) > _SHOWN_UNREAD:
            shown = shown[:_SHOWN_UNREAD] + " […] "
        result += [Stretch(text[position:start]), Stretch(shown, style, weight)]
        position = max(position, end)
    return [stretch for stretch in [*result, Stretch(text[position:])] if stretch.text]


def direction(text: str) -> str:
    """By most of the letters. A browser takes the first, which fails on Urdu that opens with a Latin name."""
    return "rtl" if main_script(text) == "Arabic" else "ltr"


def language_tag(text: str) -> str:
    """Picks the right fonts and letter forms."""
    return {"Arabic": "ur", "Ethiopic": "am"}.get(main_script(text) or "", "")
