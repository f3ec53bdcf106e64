"""Word vectors: read from a GloVe or fastText file, or trained on the training split."""

import gzip
import zlib
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np

from fnd_transformers.errors import UserError, first_line
from fnd_transformers.models.contract import Inputs
from fnd_transformers.models.words import Words

# Small corpora need many passes; the cost stops growing until one pass covers this many words.
_TRAINING_WORDS = 2_500_000


def word_vectors(
    words: Words, train: Inputs, *, file: str | None, method: str, size: int, most: int, seed: int, notes: list[str]
) -> tuple[list[str], np.ndarray]:
    """The training split's most frequent words and a vector for each."""
    texts = words.of(train)
    counts = Counter(chain.from_iterable(texts))
    if not counts:
        raise UserError("No words are left in the training texts after folding. Remove steps from `fold`.")
    repeated = [word for word, count in counts.most_common(most) if count > 1]
    vocabulary = repeated or list(counts)[:most]
    if file is None:
        notes.append(f"No --vectors file, so {size}-d {method} vectors were trained on the training split.")
        key = ("vectors", words.folder.key, method, size, most, seed)
        return vocabulary, train.derived(key, lambda: _train(texts, vocabulary, method, size, seed))
    path = Path(file).expanduser()
    found = train.derived(("vectors", words.folder.key, path, most), lambda: _read(path, set(vocabulary), words))
    if not found:
        raise UserError(f"{path.name} has none of the training words. Pass vectors for {words.task.language.name}.")
    missing = np.zeros_like(next(iter(found.values())))
    notes.append(f"{path.name} has {len(missing)}-d vectors for {len(found):,} of {len(vocabulary):,} training words.")
    return vocabulary, np.stack([found.get(word, missing) for word in vocabulary])


def _train(texts: list[list[str]], vocabulary: list[str], method: str, size: int, seed: int) -> np.ndarray:
    from gensim.models import FastText, Word2Vec

    known = set(vocabulary)
    sentences = [[word for word in text if word in known] for text in texts]
    epochs = int(np.clip(_TRAINING_WORDS // sum(map(len, sentences)), 1, 20))
    # One worker and a fixed hash make the vectors repeatable.
    options = {"vector_size": size, "sg": 1, "min_count": 1, "epochs": epochs, "seed": seed, "workers": 1}
    options["hashfxn"] = lambda word: zlib.crc32(word.encode())  # type: ignore[assignment]
    if method == "fasttext":
        model = FastText(sentences, bucket=min(100_000, 20 * len(vocabulary)), max_n=5, **options)
    else:
        model = Word2Vec(sentences, **options)
    vectors = model.wv[vocabulary]
    # Vectors from little text all point much the same way, which hides their differences.
    vectors = vectors - vectors.mean(axis=0)
    return vectors / (vectors.std() or 1) * 0.4


def _read(path: Path, wanted: set[str], words: Words) -> dict[str, np.ndarray]:
    """Stream the file, keeping only the wanted words. Files list frequent spellings first, and those win."""
    found: dict[str, np.ndarray] = {}
    try:
        if ".bin" in path.suffixes:
            from gensim.models.fasttext import load_facebook_vectors

            model = load_facebook_vectors(str(path))
            return {word: model[word] for word in wanted}
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            size = 0
            for number, line in enumerate(file, start=1):
                word, _, numbers = line.strip().replace("\t", " ").partition(" ")
                if not numbers or (number == 1 and (word + numbers).isdigit()):
                    continue
                size = size or len(numbers.split())
                folded = words.folder.words(words.task.normaliser(word))
                if len(folded) == 1 and folded[0] in wanted and folded[0] not in found:
                    found[folded[0]] = np.array(numbers.split(), dtype=np.float32).reshape(size)
    except (OSError, ValueError, EOFError, NotImplementedError) as error:
        raise UserError(
            f"Cannot read {path} as word vectors ({first_line(error)}). Pass a GloVe .txt or a fastText .vec or .bin."
        ) from None
    return found
