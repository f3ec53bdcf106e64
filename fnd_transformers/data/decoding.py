"""Bytes to text."""

import re
from collections.abc import Iterator
from pathlib import Path

from bs4.dammit import UnicodeDammit

from fnd_transformers.data.options import MAX_TEXT_CHARACTERS
from fnd_transformers.errors import UserError

_SAVED_BY_USERS = {"utf-8", "utf-16le", "utf-16be", "windows-1252"}
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}")
_BLOCK_BYTES = 2**20
# JSON may spell one character with twelve.
_LONGEST_LINE = 16 * MAX_TEXT_CHARACTERS


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        # Only one block is held, so that a large file streams. Plain ASCII fits every encoding.
        block = next((block for block in iter(lambda: file.read(_BLOCK_BYTES), b"") if not block.isascii()), b"")
    # Cut between characters, in either byte order of UTF-16 too.
    whole_lines = block.rpartition(b"\n")[0].rstrip(b"\0") if len(block) == _BLOCK_BYTES else block
    whole_lines += b"\0" * (len(whole_lines) % 2)
    # It follows a byte-order mark, then takes the first encoding that fits. Statistical guessers read € as â‚¬.
    found = UnicodeDammit(whole_lines or b" ", user_encodings=["utf-8", "windows-1252"]).original_encoding
    if found not in _SAVED_BY_USERS:
        raise UserError(f"{path.name} is not UTF-8, UTF-16 or Windows-1252 text. Name its encoding with --encoding.")
    if found == "windows-1252" and len(_UTF8_CHARACTER.findall(block)) * 4 > len(
        block.translate(None, bytes(range(128)))
    ):
        raise UserError(
            f"{path.name} is UTF-8 with some damaged bytes. Save it again, or pass --encoding cp1252 if it is that."
        )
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
