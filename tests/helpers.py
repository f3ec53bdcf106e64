"""Invented data with a planted signal, and tiny encoders in the file layouts of real ones."""

import io
import json
import random

import numpy as np
import pandas as pd

from fnd_transformers.models.catalogue import resolve_spec
from fnd_transformers.models.contract import Inputs, Job, Task, build_model
from fnd_transformers.text.languages import load_language
from fnd_transformers.text.normaliser import Normaliser

LETTERS = {"en": "bdgkmnprtaeiou", "ng": "bdgkmnprṣaẹiọu", "am": "ለመረሰበተነከወዘደገፈ", "ur": "بتجدرسفقکلمنو"}
KEYWORDS = {
    "en": ["shocking", "officials", "satire"],
    "ng": ["ìyanu", "gwamnati", "satire"],
    "am": ["ተአምር", "መንግስት", "ቀልድ"],
    "ur": ["معجزہ", "حکومت", "مذاق"],
}
CLASSES = ["fake", "real", "satire"]


def filler(lang, count=60):
    rng = random.Random(lang)
    return ["".join(rng.choices(LETTERS[lang], k=rng.randint(3, 6))) for _ in range(count)]


def planted(lang="en", rows=200, classes=2, seed=0, words=(6, 12)):
    """Filler words, and one keyword that gives the class away."""
    rng, vocabulary, records = random.Random(seed), filler(lang), []
    for number in range(rows):
        text = rng.choices(vocabulary, k=rng.randint(*words))
        text.insert(rng.randrange(len(text) + 1), KEYWORDS[lang][number % classes])
        records.append({"text": " ".join(text), "label": CLASSES[number % classes]})
    return pd.DataFrame(records)


def normaliser(lang, remove=()):
    return Normaliser.for_language(load_language(lang), remove)


def job_for(frame, workdir, held_out=40):
    truth = frame["label"].map(sorted(set(frame["label"])).index).to_numpy()
    texts = frame["text"].tolist()
    return Job(Inputs(texts[held_out:]), truth[held_out:], Inputs(texts[:held_out]), truth[:held_out], workdir, 0)


def model_for(name, lang="en", classes=2, default_encoder="", **changes):
    task = Task(load_language(lang), normaliser(lang), CLASSES[:classes])
    return build_model(resolve_spec(str(name), changes, str(default_encoder), ignore_unused=True), task)


def accuracy(model, frame):
    predicted = model.predict_proba(Inputs(frame["text"].tolist())).argmax(axis=1)
    return np.mean(np.array(model.task.labels)[predicted] == frame["label"])


TINY = {"learning_rate": 3e-3, "embedding_learning_rate": 1e-2, "head_learning_rate": 3e-3, "epochs": 5.0}
TINY |= {"precision": "fp32", "preset": "fast"}


def build_encoder(kind, folder, langs=tuple(LETTERS)):
    """None has a tokenizer.json or a length limit. BERT has .bin weights with the old LayerNorm names."""
    import sentencepiece
    import tokenizers
    import torch
    import transformers

    folder.mkdir(parents=True, exist_ok=True)
    texts = [text for lang in langs for text in planted(lang, 120, 3)["text"]]
    if kind == "xlm-roberta":
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            vocab_size=400,
            hard_vocab_limit=False,
            character_coverage=1.0,
            minloglevel=2,
            num_threads=1,
        )
        (folder / "sentencepiece.bpe.model").write_bytes(model.getvalue())
    elif kind == "roberta":
        learner = tokenizers.ByteLevelBPETokenizer()
        specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        learner.train_from_iterator(texts, 1500, special_tokens=specials, show_progress=False)
        learner.save_model(str(folder))
    else:
        words = sorted({word for text in texts for word in text.split()})
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,![]a", *words]
        (folder / "vocab.txt").write_text("\n".join(pieces), encoding="utf-8")
        (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": False}))
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 66}
    # From the usual 0.02, layers this narrow start almost silent and can stall on two of three classes.
    sizes |= {"initializer_range": 0.1}
    sizes |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 64}
    config = transformers.AutoConfig.for_model(kind, **sizes)
    config.save_pretrained(folder)
    config.vocab_size = len(transformers.AutoTokenizer.from_pretrained(folder))
    torch.manual_seed(0)
    encoder = transformers.AutoModel.from_config(config)
    if kind == "bert":
        config.save_pretrained(folder)
        old = {"LayerNorm.weight": "LayerNorm.gamma", "LayerNorm.bias": "LayerNorm.beta"}
        weights = encoder.state_dict()
        for new_name, old_name in old.items():
            weights = {name.replace(new_name, old_name): value for name, value in weights.items()}
        torch.save({f"bert.{name}": value for name, value in weights.items()}, folder / "pytorch_model.bin")
    else:
        encoder.save_pretrained(folder)
    return folder
