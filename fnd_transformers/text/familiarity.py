"""Whether a text is like the training text: the same script, and the same language within it."""

import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import regex

from fnd_transformers.config import Schema
from fnd_transformers.text.scripts import main_script, without_addresses

_LETTER_RUN = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_HASHTAG = regex.compile(r"#\S+")
_MOST_WORDS = 30_000
_OPENING_CHARACTERS = 600
_RAREST_SCRIPT = 0.05


def _words(text: str) -> list[str]:
    opening = without_addresses(text[:_OPENING_CHARACTERS]).lower()
    return _LETTER_RUN.findall(_HASHTAG.sub(" ", opening)) or _LETTER_RUN.findall(opening)


class Familiarity(Schema):
    scripts: list[str]
    words: list[int]
    """Checksums of the words that several training texts use."""
    least_known: float = 0.0

    @classmethod
    def fit(cls, train: Sequence[str], held_out: Sequence[str]) -> "Familiarity":
        scripts = Counter(filter(None, map(main_script, train[:: 1 + len(train) // 5000])))
        counts = Counter(word for text in train for word in dict.fromkeys(_words(text)))
        familiarity = cls(
            scripts=sorted(script for script, n in scripts.items() if n >= _RAREST_SCRIPT * scripts.total()),
            words=sorted(zlib.crc32(word.encode()) for word, n in counts.most_common(_MOST_WORDS) if n > 1),
        )
        # Another topic keeps well over half of the usual share of known words; another language, far less.
        familiarity.least_known = float(np.median([familiarity.known_share(text) for text in held_out])) / 2
        return familiarity

    @cached_property
    def _known(self) -> frozenset[int]:
        return frozenset(self.words)

    def known_share(self, text: str) -> float:
        """Counted in letters, because short words are shared between languages by chance."""
        words, known = _words(text), self._known
        return sum(len(word) for word in words if zlib.crc32(word.encode()) in known) / max(1, sum(map(len, words)))

    def objection(self, text: str) -> str | None:
        """Why a normalised text is unlike the training text, or None."""
        script = main_script(text)
        if script is None:
            return "the text has no words" if text else "the text is empty"
        if script not in self.scripts:
            return "the text is in another script than the training text"
        if self.known_share(text) < self.least_known:
            return "few of the text's words occur in the training text: it may be in another language"
        return None
