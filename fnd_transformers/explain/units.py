"""A text cut into the units that an explanation removes: words, or passages of whole sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from fnd_transformers.text.normaliser import Normaliser, Span, union_of_spans
from fnd_transformers.text.words import sentence_ends, word_spans

_MOST_PASSAGES = 40
_LONGEST_SENTENCE_WORDS = 60


@dataclass(frozen=True)
class ReadText:
    """The normalised text that a model reads, and where each of its characters stands in the original.

    Samples are cut from this, so that removing words never pulls unread text or half a dateline into view.
    """

    text: str
    origins: list[Span]

    @classmethod
    def of(cls, original: str, normaliser: Normaliser, spans: Sequence[Span] | None) -> "ReadText":
        text, origins = normaliser.with_origins(original)
        if spans is None:
            return cls(text, origins)
        # The space after each span stays, so that a head and a tail do not run together.
        kept = [any(s <= start < e + (c == " ") for s, e in spans) for c, (start, _) in zip(text, origins, strict=True)]
        return cls("".join(compress(text, kept)), list(compress(origins, kept)))

    def original_span(self, span: Span) -> Span:
        covered = self.origins[slice(*span)]
        return min(start for start, _ in covered), max(end for _, end in covered)

    def gaps(self, original: str) -> list[list[int]]:
        """The stretches of the original whose words did not reach the model: residue, and text beyond its limit."""
        edges = [0, *(edge for span in union_of_spans(self.origins) for edge in span), len(original)]
        gaps = zip(edges[::2], edges[1::2], strict=True)
        return [[start, end] for start, end in gaps if word_spans(original[start:end])]

    def words(self, within: Sequence[Span] | None = None, most: int | None = None) -> "Units":
        """Each distinct word with all its occurrences, as LIME has it. `within` is in order of importance."""
        spans, places = word_spans(self.text), dict[str, list[Span]]()
        for start, end in within or [(0, len(self.text))]:
            for span in spans:
                word = self.text[slice(*span)]
                if start <= span[0] < end and (word in places or most is None or len(places) < most):
                    places.setdefault(word, []).append(span)
        return Units(self.text, list(places.values()))

    def passages(self) -> "Units":
        words = word_spans(self.text)
        starts = [start for start, _ in words]
        # Counted in words, so that a passage always has one; a text without full stops is cut all the same.
        firsts = sorted({0, *np.searchsorted(starts, sentence_ends(self.text)).tolist(), len(words)})
        firsts = [first for a, b in pairwise(firsts) for first in range(a, b, _LONGEST_SENTENCE_WORDS)]
        edges = [0, *(starts[first] for first in firsts[:: -(-len(firsts) // _MOST_PASSAGES)][1:]), len(self.text)]
        return Units(
            self.text, [[(start, start + len(self.text[start:end].rstrip()))] for start, end in pairwise(edges)]
        )


class Units:
    def __init__(self, text: str, spans: list[list[Span]]) -> None:
        self.text = text
        self.spans = spans
        self._pieces: list[str] = []
        owners, position = [], 0
        for (start, end), unit in sorted((span, unit) for unit, own in enumerate(spans) for span in own):
            self._pieces += [text[position:start], text[start:end]]
            owners += [len(spans), unit]
            position = end
        self._pieces.append(text[position:])
        self._owners = np.array([*owners, len(spans)])

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def fixed_share(self) -> float:
        """How much of the text no sample removes."""
        return 1 - sum(end - start for own in self.spans for start, end in own) / len(self.text)

    def texts(self, masks: np.ndarray) -> Iterator[str]:
        """For each row of booleans, the text with only the units marked True."""
        kept = np.column_stack([masks, np.ones(len(masks), dtype=bool)])
        return ("".join(compress(self._pieces, row[self._owners].tolist())) for row in kept)
