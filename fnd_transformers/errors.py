"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class UserError(ValueError):
    """A mistake in the input or the settings. Its message names the cause and the cure."""


def require(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise UserError(f'This needs {missing[0]}. In the project\'s folder, run: pip install ".[{extra}]"')


def listing(values: Iterable[object], most: int = 12) -> str:
    """Quote values for a one-line message."""
    quoted = [repr(str(value)[:40]) for value in values]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
