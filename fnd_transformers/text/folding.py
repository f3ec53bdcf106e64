"""Lossy folding after the normaliser: case, homophones, punctuation, stop words, lemmas and stems."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

from fnd_transformers.text.languages import Language
from fnd_transformers.text.normaliser import Span
from fnd_transformers.text.words import split_words, word_spans

_FREQUENT_WORDS = 50


class Folder:
    def __init__(self, language: Language, steps: Sequence[str], stop_words: Iterable[str] = ()) -> None:
        self.language = language
        self.steps = tuple(steps)
        self.stop_words = frozenset(self._spelling(word).lower() for word in stop_words)
        self._keeps_marks = "punctuation" not in steps
        self._reducers = _reducers(steps) if language.english_morphology else []
        self._word = lru_cache(maxsize=500_000)(self._fold_word)

    @property
    def key(self) -> tuple[object, ...]:
        return self.language.code, self.steps, self.stop_words

    def words(self, text: str) -> list[str]:
        """The folded words of a normalised text, with its punctuation marks unless those are removed."""
        return list(filter(None, map(self._word, split_words(text, self._keeps_marks))))

    def spans(self, text: str) -> list[Span]:
        """Where each of `words(text)` stands."""
        return [span for span in word_spans(text, self._keeps_marks) if self._word(text[slice(*span)])]

    def text(self, text: str) -> str:
        """The folded text, for character n-grams. Spacing is kept where no word is touched."""
        touches_words = self.stop_words or {*self.steps} - {"lowercase", "homophones"}
        return " ".join(self.words(text)) if touches_words else self._spelling(text)

    def _spelling(self, text: str) -> str:
        if "homophones" in self.steps and self.language.homophones:
            text = text.translate(self.language.homophone_table)
        return text.lower() if "lowercase" in self.steps else text

    def _fold_word(self, word: str) -> str:
        word = self._spelling(word)
        if word.lower() in self.stop_words:
            return ""
        for reduce in self._reducers:
            word = reduce(word)
        return word


def _reducers(steps: Sequence[str]) -> list[Callable[[str], str]]:
    reducers: list[Callable[[str], str]] = []
    if "lemmas" in steps:
        import simplemma

        reducers.append(partial(simplemma.lemmatize, lang="en"))
    if "stems" in steps:
        import Stemmer

        reducers.append(Stemmer.Stemmer("porter").stemWord)
    return reducers


def default_stop_words(language: Language, texts: Iterable[str]) -> tuple[list[str], str]:
    """A stop list and where it came from. English is the only language here with a sound published one."""
    if language.english_morphology:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return sorted(ENGLISH_STOP_WORDS), "scikit-learn's English list"
    counts = Counter(word for text in texts for word in dict.fromkeys(split_words(text.lower())))
    # In a small corpus the list would reach words that carry its meaning.
    size = min(_FREQUENT_WORDS, len(counts) // 100)
    return [word for word, _ in counts.most_common(size)], f"the training split's {size} most frequent words"
