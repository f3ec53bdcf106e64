"""Recognising the usual column names."""

import re
from collections.abc import Sequence

from fnd_transformers.errors import UserError, listing

TEXT_NAMES = {
    *("text", "body", "content", "tweet", "news items", "news item", "news", "article", "post", "actual post"),
    *("statement", "claim", "message", "story", "sentence", "news text", "article text", "body text", "full text"),
}
TITLE_NAMES = {"title", "headline"}
LABEL_NAMES = {"label", "labels", "class", "target", "verdict", "rating", "real/fake", "fake/real"}


def name_key(name: str) -> str:
    """A name regardless of case, stray spaces and underscores."""
    return re.sub(r"[\s_\ufeff\u200b-\u200f]+", " ", name).strip().casefold()


def named(columns: Sequence[str], names: set[str]) -> list[str]:
    # A repeated name carries its number, as in "text (2)".
    return [column for column in columns if re.sub(r" \(\d+\)$", "", name_key(column)) in names]


def require_column(columns: Sequence[str], name: str, where: str) -> str:
    matches = [name] if name in columns else [column for column in columns if name_key(column) == name_key(name)]
    if not matches:
        raise UserError(f"{where} has no column {name!r}. Its columns are {listing(columns)}.")
    return matches[0]


def text_column(columns: Sequence[str], requested: str | None, where: str) -> str:
    if requested:
        return require_column(columns, requested, where)
    found = _only(named(columns, TEXT_NAMES) or named(columns, TITLE_NAMES), "text", where)
    if found is None:
        raise UserError(
            f"Cannot tell which column of {where} holds the text: its header is {listing(columns)}. "
            "Name it with --text-column, or add a header row such as `text,label`."
        )
    return found


def label_column(columns: Sequence[str], requested: str | None, where: str) -> str | None:
    if requested:
        return require_column(columns, requested, where)
    return _only(named(columns, {"label"}) or named(columns, LABEL_NAMES), "label", where)


def title_column(columns: Sequence[str], where: str) -> str:
    found = named(columns, TITLE_NAMES)
    if not found:
        raise UserError(f"{where} has no title or headline column to join to the text. Add one, even if it is empty.")
    return found[0]


def _only(candidates: list[str], role: str, where: str) -> str | None:
    if len(candidates) > 1:
        raise UserError(f"{where} has several {role} columns: {listing(candidates)}. Choose one with --{role}-column.")
    return candidates[0] if candidates else None
