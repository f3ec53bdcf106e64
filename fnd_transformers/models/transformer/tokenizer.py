"""An encoder's tokenizer with our normaliser inside it, and new word pieces for scripts that it cannot read."""

import io
import json
import re
from collections import Counter
from collections.abc import Sequence

from tokenizers import Regex, Tokenizer, normalizers

from fnd_transformers.text.normaliser import Normaliser

HIGH_UNKNOWN_RATE = 0.03
_NEW_PIECES = 8000


def put_normaliser_first(backend: Tokenizer, normaliser: Normaliser, special_tokens: Sequence[str]) -> None:
    # A Unigram vocabulary would match a typed </s> as a piece of its own, so such text is spaced apart.
    defuse = [
        normalizers.Replace(Regex(re.escape(token)), f"{token[0]} {token[1:]}")
        for token in sorted(special_tokens)
        if token.startswith("<")
    ]
    own = [backend.normalizer] if backend.normalizer else []
    backend.normalizer = normalizers.Sequence([*normaliser.steps, *defuse, *own])


def unknown_rate(ids: Sequence[Sequence[int]], unknown_id: int | None) -> float:
    return sum(text.count(unknown_id) for text in ids) / max(1, sum(map(len, ids)))


def with_learned_pieces(backend: Tokenizer, texts: Sequence[str], unknown_id: int) -> Tokenizer:
    """A copy whose vocabulary also has pieces, learned from `texts`, for the words that came out unknown."""
    words = Counter(
        word
        for text in texts
        for word, _ in backend.pre_tokenizer.pre_tokenize_str(backend.normalizer.normalize_str(text))
    )
    unreadable = {
        word.lstrip("▁"): count
        for word, count in words.items()
        if any(token.id == unknown_id for token in backend.model.tokenize(word))
    }
    description = json.loads(backend.to_str())
    model = description["model"]
    if not unreadable or model["type"] not in {"WordPiece", "Unigram"}:
        return backend
    pieces = _learn_pieces(unreadable)
    if model["type"] == "WordPiece":
        vocabulary, prefix = model["vocab"], model["continuing_subword_prefix"]
        # Tokens added after the vocabulary must keep their numbers.
        vocabulary |= {token["content"]: token["id"] for token in description["added_tokens"]}
        spelt = [piece[1:] if piece.startswith("▁") else prefix + piece for piece, _ in pieces]
        letters = [piece for piece, _ in pieces if len(piece) == 1]
        new = [piece for piece in dict.fromkeys([*spelt, *letters]) if piece and piece not in vocabulary]
        vocabulary |= {piece: number for number, piece in enumerate(new, start=max(vocabulary.values()) + 1)}
    else:
        size = len(model["vocab"])
        model["vocab"] += [[token["content"], 0.0] for token in description["added_tokens"] if token["id"] >= size]
        known = {piece for piece, _ in model["vocab"]}
        model["vocab"] += [[piece, score] for piece, score in pieces if piece not in known]
    return Tokenizer.from_str(json.dumps(description))


def _learn_pieces(words: dict[str, int]) -> list[tuple[str, float]]:
    import sentencepiece

    model = io.BytesIO()
    letters = len({letter for word in words for letter in word})
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(word for word, count in words.items() for _ in range(min(count, 20))),
        model_writer=model,
        vocab_size=min(_NEW_PIECES, len(words) // 2) + letters + 8,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    learned = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    usable = [n for n in range(len(learned)) if not learned.is_control(n) and not learned.is_unknown(n)]
    return [(learned.id_to_piece(n), learned.get_score(n)) for n in usable]
