"""Texts to the token ids that an encoder reads. It needs no torch, so an exported model shares it."""

import json
from collections.abc import Iterator
from pathlib import Path

from tokenizers import Tokenizer

from fnd_transformers.models.contract import Inputs
from fnd_transformers.models.long_text import cut, spans_read
from fnd_transformers.models.specs import LengthSpec
from fnd_transformers.text.normaliser import Span

# An Encoding takes some hundred bytes a token, so only this many are held at once.
_TEXTS_AT_ONCE = 1024


class Reader:
    def __init__(self, backend: Tokenizer, special_tokens: dict[str, str], spec: LengthSpec) -> None:
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True
        self.backend, self.special_tokens, self.spec = backend, special_tokens, spec
        self._key = object()
        framed = backend.encode("a")
        inside = [place for place, special in enumerate(framed.special_tokens_mask) if not special]
        self._before, self._after = framed.ids[: inside[0]], framed.ids[inside[-1] + 1 :]

    @property
    def _room(self) -> int:
        return int(self.spec.max_length) - len(self._before) - len(self._after)

    def ids(self, inputs: Inputs) -> list[list[int]]:
        """Every token of each text, with no special ones."""
        encode = self.backend.encode_batch_fast
        return inputs.derived(
            self._key,
            lambda: [text.ids for texts in _slices(inputs.texts) for text in encode(texts, add_special_tokens=False)],
        )

    def pieces(self, inputs: Inputs) -> list[list[list[int]]]:
        """For each text, the model's inputs."""
        texts = (cut(ids, self._room, self.spec.long_text) for ids in self.ids(inputs))
        return [[[*self._before, *piece, *self._after] for piece in text] for text in texts]

    def spans(self, inputs: Inputs) -> list[list[Span] | None]:
        spans: list[list[Span] | None] = [None] * len(inputs)
        for places in _slices([place for place, ids in enumerate(self.ids(inputs)) if len(ids) > self._room]):
            encodings = self.backend.encode_batch([inputs.texts[place] for place in places], add_special_tokens=False)
            for place, encoding in zip(places, encodings, strict=True):
                spans[place] = spans_read(encoding.offsets, self._room, self.spec.long_text, len(inputs.texts[place]))
        return spans

    def save(self, folder: Path) -> None:
        # As the generic class: a model's own class rebuilds its normaliser on loading, which would drop ours.
        config = {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_max_length": self.spec.max_length,
            "model_input_names": ["input_ids", "attention_mask"],
            "split_special_tokens": True,
            **self.special_tokens,
        }
        self.backend.save(str(folder / "tokenizer.json"), pretty=False)
        (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, spec: LengthSpec) -> "Reader":
        config = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
        special_tokens = {role: token for role, token in config.items() if role.endswith("_token")}
        return cls(Tokenizer.from_file(str(folder / "tokenizer.json")), special_tokens, spec)


def _slices(items: list) -> Iterator[list]:
    return (items[start : start + _TEXTS_AT_ONCE] for start in range(0, len(items), _TEXTS_AT_ONCE))
