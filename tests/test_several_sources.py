import numpy as np
import pandas as pd
import pytest
from helpers import TINY, planted

from fnd_transformers import UserError, train
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.dataset import Data
from fnd_transformers.evaluating import held_out_rows
from fnd_transformers.models.balance import balanced_examples
from fnd_transformers.settings import DataSettings, resolve_settings


def load(lang, data):
    return Data.load(DataSettings(lang=lang, data=data))


def test_languages_bring_their_corpora_and_corpora_their_languages():
    settings = resolve_settings({"lang": "am, en", "model": "svm"})
    assert (settings.flat()["data"], settings.run.output_dir.name) == (
        ["amharic-posts", "covid-constraint"],
        "am-en-svm",
    )
    assert resolve_settings({"data": "urdufake-2021,ax-to-grind,dubawa", "model": "svm"}).run.lang == "ur,ng"
    with pytest.raises(UserError, match="--lang ur,ng"):
        resolve_settings({"lang": "ur", "data": "urdufake-2021,dubawa"})


def test_one_encoder_learns_every_language(encoder, tmp_path):
    data = [planted("am", 200), planted("ur", 100), planted("en", 100)]
    run = train(["am", "ur", "en"], data=data, model=str(encoder()), output_dir=tmp_path, **TINY)
    scores = run.metrics["test"]["per_language"]
    assert {code: score["n"] for code, score in scores.items()} == {"am": 40, "ur": 20, "en": 20}
    assert min(score["macro_f1"] for score in scores.values()) > 0.85
    assert run.metrics["data"]["languages"] == ["am", "ur", "en"]


def test_the_sample_of_every_language(fnd, tmp_path):
    status, out, _ = fnd(
        "train", "--lang", "am,ur,en,ng", "--data", "sample", "--model", "svm", "--output-dir", tmp_path
    )
    assert status == 0
    assert all(f"svm, on {code}" in out for code in ("am", "ur", "en", "ng"))
    assert "the 80 test rows" in fnd("evaluate", tmp_path, "--data", "sample")[2]


def test_each_source_keeps_its_test_rows_and_none_teaches_anothers():
    first = planted(rows=200)
    second = pd.concat([first.assign(text=first["text"] + " again")[:100], planted(rows=100, seed=1)])
    both = load("en", [first, second])
    alone = [set(load("en", frame).splits["test"]["text"]) for frame in (first, second)]
    assert set(both.splits["test"]["text"]) == alone[0] | alone[1]
    learned = both.job("", 0)
    stems = [
        {text.removesuffix(" again") for text in texts} for texts in (learned.train.texts, learned.validation.texts)
    ]
    assert not stems[0] & stems[1]
    assert not (stems[0] | stems[1]) & {text.removesuffix(" again") for text in alone[0] | alone[1]}


def test_a_weak_language_gets_no_verdicts_from_a_strong_ones_record(tmp_path):
    noise = planted("ur", 600)
    noise["label"] = np.random.default_rng(0).permutation(noise["label"])
    for name, frame in {"am, posts.csv": planted("am", 2000), "ur.csv": noise}.items():
        frame.to_csv(tmp_path / name, index=False)
    files = [tmp_path / "am, posts.csv", str(tmp_path / "ur.csv")]
    run = train("am,ur", data=files, model="logreg", output_dir=tmp_path / "run")
    verdicts = {
        lang: [row["verdict"] for row in run.detector.predict(planted(lang, 100, seed=1)["text"])]
        for lang in ("am", "ur")
    }
    assert set(verdicts["ur"]) == {"uncertain"}
    assert verdicts["am"].count("uncertain") < 10
    tested = load("am,ur", files).splits["test"]["text"]
    assert set(held_out_rows(run.detector, files[1], ReadOptions())["text"]) == set(tested) & set(noise["text"])
    assert (
        train(config=run.path / "config.yaml", output_dir=tmp_path / "again").metrics["request"]
        == run.metrics["request"]
    )


def test_one_file_of_several_languages_is_told_apart_by_script_and_column():
    frames = [planted("am", 40), planted("en", 40), planted("ng", 40).assign(Language="Yo ")]
    languages = load("am,en,ng", pd.concat(frames)).splits.frame["_language"]
    assert languages.value_counts().to_dict() == {"am": 40, "en": 40, "ng": 40}


def test_small_languages_are_repeated():
    labels, languages = np.tile([0, 1], 500), np.repeat([0, 1], [900, 100])
    rows = balanced_examples(labels, "weights", None, 0, languages).first
    assert np.bincount(languages[rows]).tolist() == [900, 300]
    assert len(balanced_examples(labels, "none", None, 0, languages).first) == 1000


def test_sources_with_other_classes_are_refused():
    with pytest.raises(UserError, match="has the classes"):
        load("en", [planted(), planted(classes=3)])
