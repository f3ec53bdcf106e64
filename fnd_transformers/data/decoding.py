"""Bytes to text."""

from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from fnd_transformers.data.options import MAX_TEXT_CHARACTERS
from fnd_transformers.errors import UserError

# Left free to choose, the library reads £ as Ł.
_SAVED_BY_USERS = ["utf_8", "utf_16", "cp1252"]
_BLOCK_BYTES = 2**20
# JSON may spell one character with twelve.
_LONGEST_LINE = 16 * MAX_TEXT_CHARACTERS


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        # Only one block is held, so that a large file streams. Plain ASCII fits every encoding.
        block = next((block for block in iter(lambda: file.read(_BLOCK_BYTES), b"") if not block.isascii()), b"")
    whole_lines = block.rpartition(b"\n")[0] if len(block) == _BLOCK_BYTES else block
    match = from_bytes(whole_lines, cp_isolation=_SAVED_BY_USERS, threshold=10, preemptive_behaviour=False).best()
    if match is None:
        raise UserError(f"{path.name} is not UTF-8, UTF-16 or Windows-1252 text. Name its encoding with --encoding.")
    return match.encoding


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
