import numpy as np
import pandas as pd
import pytest
from helpers import planted

from fnd_transformers.auditing import audit
from fnd_transformers.settings import DataSettings


def findings(frame, against=(), **settings):
    return audit(DataSettings(lang="en", data=frame, **settings), against)


@pytest.fixture(scope="module")
def leaky():
    frame = planted(rows=400)
    fake, long = frame["label"] == "fake", planted(rows=400, seed=1, words=(20, 30))["text"]
    text = ("LAGOS (Reuters) - " + long).mask(fake, frame["text"])
    text = text.mask(frame.index % 6 == 0, text + " Featured image https://pics.example/1")
    return frame.assign(
        text=text, desk=np.where(fake, "viral", "politics"), id=np.random.default_rng(0).permutation(400)
    )


def test_every_kind_of_shortcut_is_found(leaky):
    found = {shortcut["cue"]: shortcut for shortcut in findings(leaky, remove=["shocking"])["shortcuts"]}
    assert {"featured image", "a link to pics.example", "text length", "desk", "officials"} <= set(found)
    assert "id" not in found
    assert {cue for cue, shortcut in found.items() if shortcut["removed"]} >= {"(Reuters)", "shocking"}
    assert not found["featured image"]["removed"]
    assert found["featured image"]["rates"] == {"fake": pytest.approx(1 / 3, abs=0.01), "real": 0}
    assert "Featured image" in found["featured image"]["examples"][0]["text"]


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_labels_have_no_shortcut(leaky, seed):
    assert findings(leaky.assign(label=np.random.default_rng(seed).permutation(leaky["label"])))["shortcuts"] == []


def test_copies_conflicts_and_scripts():
    frame = planted(rows=100, words=(15, 20))
    texts = [frame["text"][0], frame["text"][1] + " ", frame["text"][2] + " today", "ሰበር ዜና"]
    result = findings(pd.concat([frame, pd.DataFrame({"text": texts, "label": "fake"})]))
    counts = [result["duplicates"][key] for key in ("exact", "exact_after_normalising", "near", "conflicting_labels")]
    assert counts == [2, 2, 1, 1]
    assert result["other_script"]["rows"] == ["the DataFrame:104"]


def test_overlap_between_splits_and_datasets():
    frame = planted(rows=100)
    overlap = findings({"train": frame[:80], "test": frame[75:]}, [frame[:7]])["overlap"]
    assert [(found["rows"], found["total"]) for found in overlap] == [(5, 25), (7, 7)]


def test_flipped_labels_rank_first():
    frame = planted(rows=400)
    frame.loc[[10, 20, 30], "label"] = "real"
    suspects = findings(frame)["label_errors"]["rows"][:3]
    assert {row["row"] for row in suspects} == {"the DataFrame:11", "the DataFrame:21", "the DataFrame:31"}
