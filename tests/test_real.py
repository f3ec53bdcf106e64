"""Real encoders and corpora: `make test-real`. The corpora are read from FND_DATA_DIR, and never downloaded."""

import numpy as np
import pytest
import transformers

from fnd_transformers import train
from fnd_transformers.auditing import audit
from fnd_transformers.data.corpora import load_corpus_config, load_rows
from fnd_transformers.data.download import data_dir
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.settings import DataSettings

pytestmark = pytest.mark.real

ROWS = {
    "amharic-posts": (4185, 4445),
    "urdufake-2021": (650, 950),
    "urdufake-2020": (550, 750),
    "ax-to-grind": (5053, 5030),
    "hook-and-bait": (36230, 42179),
    "dubawa": (1538, 374),
    "covid-constraint": (5100, 5600),
    "liar": (5669, 7167),
    "isot-3k": (1500, 1500),
}
SHORTCUTS = {
    "isot-3k": {"(Reuters)": True, "featured image": False, "subject": False},
    "amharic-posts": {"ኤፍ.ቢ.ሲ": True, "ኢዜአ": True, "See more": True, "text length": False},
    "urdufake-2021": {"a byte-order mark in the file": True},
    "covid-constraint": {"a link to t.co": False},
}


def language_of(corpus):
    if not (data_dir() / corpus).is_dir():
        pytest.skip(f"{corpus} is not in FND_DATA_DIR")
    return load_corpus_config(corpus).lang


@pytest.mark.parametrize("corpus", ROWS)
def test_each_corpus_loads_whole(corpus):
    labels = load_rows(corpus, language_of(corpus), ReadOptions()).frame["label"]
    assert ((labels == "fake").sum(), (labels == "real").sum()) == ROWS[corpus]


@pytest.mark.parametrize("corpus", SHORTCUTS)
def test_the_audit_finds_the_known_leaks(corpus):
    findings = audit(DataSettings(lang=language_of(corpus), data=corpus))
    removed = {shortcut["cue"]: shortcut["removed"] for shortcut in findings["shortcuts"]}
    assert {cue: removed.get(cue) for cue in SHORTCUTS[corpus]} == SHORTCUTS[corpus]
    if corpus == "amharic-posts":
        assert findings["duplicates"]["exact"] == 428
    if corpus == "urdufake-2021":
        overlap = {(found["of"], found["in"]): found["rows"] for found in findings["overlap"]}
        assert overlap["urdufake-2020 test", "urdufake-2021 train"] == 400


@pytest.mark.parametrize("model", ["xlm-r", "mbert"])
def test_a_real_encoder_learns_amharic_and_equals_the_plain_pipeline(model, tmp_path):
    run = train("am", data="sample", model=model, preset="fast", output_dir=tmp_path)
    assert run.metrics["test"]["macro_f1"] > 0.7
    texts = load_rows("sample", "am", ReadOptions()).frame["text"].tolist()
    texts = [*texts[:4], " ".join(texts), "ሰበር፡ዜና፡፡ </s> [SEP] (ኢዜአ) See More", ""]
    pipeline = transformers.pipeline("text-classification", str(tmp_path / "model"), truncation=True, top_k=None)
    theirs = [{score["label"]: score["score"] for score in scores}["fake"] for scores in pipeline(texts)]
    np.testing.assert_allclose(run.detector.predict_proba(texts)[:, 0], theirs, atol=1e-4)
