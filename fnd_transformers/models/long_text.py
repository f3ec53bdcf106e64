"""Which tokens of a long text are read."""

from collections.abc import Sequence

from fnd_transformers.text.normaliser import Span, union_of_spans

MAX_WINDOWS = 16


def pieces_of(tokens: int, length: int, long_text: str) -> list[list[Span]]:
    """The model's inputs for a text of `tokens` tokens, each a list of token ranges."""
    if tokens <= length or long_text == "head":
        return [[(0, min(tokens, length))]]
    if long_text == "head-tail":
        return [[(0, length - length // 2), (tokens - length // 2, tokens)]]
    # Equal windows, so that a few closing words never weigh as much as a full one.
    tokens = min(tokens, length * MAX_WINDOWS)
    count = -(-tokens // length)
    return [[(tokens * n // count, tokens * (n + 1) // count)] for n in range(count)]


def cut(ids: Sequence[int], length: int, long_text: str) -> list[list[int]]:
    return [[i for start, end in piece for i in ids[start:end]] for piece in pieces_of(len(ids), length, long_text)]


def spans_read(offsets: Sequence[Span], length: int, long_text: str, characters: int) -> list[Span] | None:
    """The characters that those pieces cover, given each token's own. None if that is all of them."""
    ranges = union_of_spans([part for piece in pieces_of(len(offsets), length, long_text) for part in piece])
    if ranges == [(0, len(offsets))]:
        return None
    return [
        (offsets[start][0] if start else 0, offsets[end - 1][1] if end < len(offsets) else characters)
        for start, end in ranges
    ]
