"""The folded words that word-based models read, computed once for all that share a folding."""

from pathlib import Path

from fnd_transformers.data.decoding import encoding_of, read_lines
from fnd_transformers.errors import UserError
from fnd_transformers.models.contract import Inputs, Task
from fnd_transformers.models.specs import WordsSpec
from fnd_transformers.text.folding import Folder, default_stop_words
from fnd_transformers.text.words import split_words


class Words:
    def __init__(self, spec: WordsSpec, task: Task, stop_words: list[str]) -> None:
        self.task = task
        self.stop_words = stop_words
        self.folder = Folder(task.language, spec.fold, stop_words)

    @classmethod
    def fit(cls, spec: WordsSpec, task: Task, train: Inputs, notes: list[str]) -> "Words":
        if spec.stop_words:
            path = Path(spec.stop_words).expanduser()
            if not path.is_file():
                raise UserError(f"No stop-word file at {path}. Give a text file with one word on each line.")
            stop_words = split_words(task.normaliser(" ".join(read_lines(path, encoding_of(path)))))
            notes.append(f"Stop words: {len(stop_words):,} from {path.name}.")
        elif "stop_words" in spec.fold:
            stop_words, origin = default_stop_words(task.language, train.normalised(task.normaliser))
            notes.append(f"Stop words: {origin}. Pass --stop-words FILE for your own.")
        else:
            stop_words = []
        return cls(spec, task, stop_words)

    def of(self, inputs: Inputs) -> list[list[str]]:
        texts = inputs.normalised(self.task.normaliser)
        return inputs.derived(("words", self.folder.key), lambda: [self.folder.words(text) for text in texts])

    def characters_of(self, inputs: Inputs) -> list[str]:
        texts = inputs.normalised(self.task.normaliser)
        return inputs.derived(("text", self.folder.key), lambda: [f" {self.folder.text(text)} " for text in texts])
