"""Bytes to text."""

from collections.abc import Iterator
from pathlib import Path

from bs4.dammit import UnicodeDammit

from fnd_transformers.data.options import MAX_TEXT_CHARACTERS
from fnd_transformers.errors import UserError

_SAVED_BY_USERS = {"utf-8", "utf-16le", "utf-16be", "windows-1252"}
_BLOCK_BYTES = 2**20
# JSON may spell one character with twelve.
_LONGEST_LINE = 16 * MAX_TEXT_CHARACTERS


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        # Only one block is held, so that a large file streams. Plain ASCII fits every encoding.
        block = next((block for block in iter(lambda: file.read(_BLOCK_BYTES), b"") if not block.isascii()), b"")
    whole_lines = block.rpartition(b"\n")[0] if len(block) == _BLOCK_BYTES else block
    # It follows a byte-order mark, then takes the first encoding that fits. Statistical guessers read € as â‚¬.
    found = UnicodeDammit(whole_lines or b" ", user_encodings=["utf-8", "windows-1252"]).original_encoding
    if found not in _SAVED_BY_USERS:
        raise UserError(f"{path.name} is not UTF-8, UTF-16 or Windows-1252 text. Name its encoding with --encoding.")
    return str(found)


def read_lines(path: Path, encoding: str, longest: int = _LONGEST_LINE) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(longest), ""), start=1):
                if len(line) == longest:
                    raise too_long(f"Line {number} of {path.name}")
                # Files that were joined keep their byte-order marks.
                yield line.lstrip("\ufeff")
    except LookupError:
        raise UserError(f"Unknown encoding {encoding!r}. Examples: utf-8, utf-16, cp1252, cp1256.") from None
    except UnicodeError:
        raise UserError(f"{path.name} is not all {encoding} text. Save it as UTF-8, or pass --encoding.") from None


def too_long(what: str) -> UserError:
    return UserError(
        f"{what} is over the limit of {MAX_TEXT_CHARACTERS:,} characters for one text. Split or remove it."
    )
