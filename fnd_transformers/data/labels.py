"""Turning the labels that people type into classes, without guessing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from fnd_transformers.data.columns import name_key
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.errors import UserError, listing

FAKE, REAL = "fake", "real"
CLASS_WORDS = {
    **dict.fromkeys(("fake", "false", "hoax", "ሐሰት", "ሀሰት", "ውሸት", "جعلی", "جھوٹ"), FAKE),
    **dict.fromkeys(("real", "true", "legit", "legitimate", "genuine", "እውነት", "اصلی", "سچ"), REAL),
}
_KNOWN = {**CLASS_WORDS, "f": FAKE, "fake news": FAKE, "r": REAL, "t": REAL, "real news": REAL, "true news": REAL}
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
MISSING |= {"#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!"}
_YES_OR_NO = {"true", "false", "t", "f"}


def label_key(value: str) -> str:
    """A label regardless of case, spaces, Unicode form and a final full stop. A spreadsheet's 1.0 is 1."""
    key = " ".join(unicodedata.normalize("NFKC", value).split()).casefold().strip(".።۔\u200b\u200e\u200f")
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", key)


def to_classes(values: Sequence[str], options: ReadOptions, column: str, known: Sequence[str] = ()) -> list[str]:
    """Each row's class, or "" where it has none. `known` holds a trained model's classes."""
    keys = [label_key(value) for value in values]
    found = [key for key, _ in Counter(keys).most_common() if key not in MISSING]
    if options.fake_label or options.real_label:
        classes = _as_asked(found, options)
    elif len(known) > 2:
        classes = {key: key for key in found}
    else:
        classes = _as_usual(found, column)
        for meaning, taught in ((FAKE, options.trained.fake_label), (REAL, options.trained.real_label)):
            if turned := [key for key in map(label_key, taught) if classes.get(key) in {FAKE, REAL} - {meaning}]:
                raise UserError(
                    f"The model was trained with {listing(turned)} as {meaning}. Pass --fake-label for this data."
                )
    return [classes.get(key, "") for key in keys]


def _as_usual(found: list[str], column: str) -> dict[str, str]:
    # Under a heading such as is_fake, TRUE means the opposite of a fact-checker's "true".
    asks_a_question = set(found) <= _YES_OR_NO and re.search(r"fake|false|hoax|misinfo|rumou?r", name_key(column))
    if all(key in _KNOWN for key in found) and not asks_a_question:
        return {key: _KNOWN[key] for key in found}
    if len(found) <= 2:
        raise UserError(
            f"The labels {listing(found)} in column {column!r} do not say which means fake. "
            f"Pass it with --fake-label, for example --fake-label {max(found)!r}."
        )
    meanings = Counter(_KNOWN[key] for key in found if key in _KNOWN)
    # Several spellings of one class show two classes and some strays, not many classes.
    if meanings and (max(meanings.values()) > 1 or any(key.isdigit() for key in found)):
        raise UserError(
            f"Column {column!r} has labels that are not clearly fake or real: "
            f"{listing(key for key in found if key not in _KNOWN)}. "
            "Say what they mean with --fake-label and --real-label, each a comma-separated list."
        )
    return {key: key for key in found}


def _as_asked(found: list[str], options: ReadOptions) -> dict[str, str]:
    fake, real = ({label_key(label) for label in labels} for labels in (options.fake_label, options.real_label))
    if fake & real:
        raise UserError(f"{listing(fake & real)} cannot be both --fake-label and --real-label.")
    for flag, asked in (("--fake-label", fake), ("--real-label", real)):
        if asked and len(found) > 1 and asked.isdisjoint(found):
            raise UserError(f"No row has the {flag} {listing(sorted(asked))}. The labels are {listing(found)}.")
    classes = {**dict.fromkeys(fake, FAKE), **dict.fromkeys(real, REAL)}
    if fake and real:
        return classes
    rest = [key for key in found if key not in classes]
    other = REAL if fake else FAKE
    if any(_KNOWN.get(key) not in {None, other} for key in rest if key not in _YES_OR_NO):
        raise UserError(
            f"That would make {listing(rest)} {other}. List every label with --fake-label and --real-label."
        )
    if len(rest) > 1 and any(_KNOWN.get(key) != other for key in rest):
        raise UserError(
            f"That leaves the labels {listing(rest)}. List those that mean {other} with --{other}-label; "
            "rows with any other label are left out."
        )
    return {**classes, **dict.fromkeys(rest, other)}
