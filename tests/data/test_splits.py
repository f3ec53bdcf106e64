import pandas as pd
import pytest
from helpers import normaliser, planted
from hypothesis import given, settings
from hypothesis import strategies as st

from fnd_transformers import UserError
from fnd_transformers.data.corpora import load_rows
from fnd_transformers.data.options import ReadOptions
from fnd_transformers.data.splits import make_splits, usable_rows

ENGLISH = normaliser("en")


def split(source, **options):
    return make_splits(usable_rows(load_rows(source, "en", ReadOptions()), ENGLISH), "news", **options)


def sides(splits):
    return dict(zip(splits.frame["text"], splits.frame["_split"], strict=True))


def test_the_split_is_stratified_seeded_and_blind_to_row_order():
    frame = planted(rows=200)
    splits = split(frame)
    assert splits.frame.groupby(["_split", "label"]).size().tolist() == [20, 20, 70, 70, 10, 10]
    assert sides(split(frame[::-1])) == sides(splits) != sides(split(frame, seed=1))


def test_the_bundled_sample_is_split_as_in_every_release():
    assert split("sample").fingerprint() == "e2399b04a47930b9"


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([None, (1, 3)]))
def test_no_duplicate_or_group_crosses_a_split(seed, fold):
    stories = planted(rows=120, seed=seed, words=(15, 30)).assign(origin=range(120), site=lambda f: f["origin"] // 3)
    edits = [lambda text: f" {text}\n", str.upper, lambda text: f"Breaking {text} share this"]
    copies = [
        stories[n::7].assign(text=lambda f, edit=edit: f["text"].map(edit), site="") for n, edit in enumerate(edits)
    ]
    frame = split(pd.concat([stories, *copies]), seed=seed, group_by="site", fold=fold).frame
    assert frame["_clean"].is_unique
    assert frame.groupby("origin")["_split"].nunique().max() == 1
    assert frame[frame["site"] != ""].groupby("site")["_split"].nunique().max() == 1


def test_folds_test_every_row_once():
    frame = planted(rows=90)
    tested = [text for fold in range(3) for text in split(frame, fold=(fold, 3))["test"]["text"]]
    assert sorted(tested) == sorted(frame["text"])


def test_no_row_vanishes_silently():
    frame = planted(rows=60)
    first, second = frame["text"][:2]
    extra = pd.DataFrame({"text": [first, second, " ", "new", "?? ??"], "label": ["fake", "fake", "real", "", "real"]})
    splits = split(pd.concat([frame, extra]))
    assert sorted(map(len, splits.left_out.values())) == [1, 1, 1, 1, 2]
    assert len(splits.frame) == 65 - 6


def test_official_splits_are_left_alone():
    train = planted(rows=80)
    test = pd.concat([planted(rows=20, seed=1), train[:2]])
    splits = split({"train": train, "test": test})
    assert splits["test"]["text"].tolist() == test["text"].tolist()
    assert len(splits["validation"]) == 10


def test_splitting_by_time():
    frame = planted(rows=100).assign(date=pd.date_range("2024-01-01", periods=100).strftime("%d/%m/%Y"))
    assert split(frame, by_time="date").frame["_split"].tolist() == ["train"] * 70 + ["validation"] * 10 + ["test"] * 20
    serial = split(frame.assign(date=range(45292, 45392)), by_time="date")
    assert sides(serial) == sides(split(frame, by_time="date"))
    with pytest.raises(UserError, match="day from month"):
        split(frame.assign(date="01/02/2024"), by_time="date")


@pytest.mark.parametrize(
    ("frame", "message"), [(planted(rows=40)[::2], "only one class"), (planted(rows=6), "too few rows")]
)
def test_unsplittable_data_names_its_cause(frame, message):
    with pytest.raises(UserError, match=message):
        split(frame)


def test_a_given_validation_split_never_leaks_into_a_drawn_test_split():
    frame = planted(rows=160, words=(15, 20))
    validation = pd.concat([frame[:20], frame[20:40].assign(text=lambda f: f["text"] + " today")])
    splits = split({"train": pd.concat([frame, frame[100:]]), "validation": validation})
    assert len(splits["validation"]) == 40
    assert splits.frame["_clean"].is_unique
    assert set(splits["test"]["text"]).isdisjoint(frame["text"][:40])


def test_splitting_by_time_never_tests_on_the_training_period():
    frame = planted(rows=100).assign(date=pd.date_range("2024-01-01", periods=100).astype(str), site="")
    frame.loc[[0, 99], "site"] = "spans the year"
    reposts = frame[1:5].assign(date="2024-12-01")
    splits = split(pd.concat([reposts, frame]), by_time="date", group_by="site")
    assert splits["train"]["date"].max() < min(splits["validation"]["date"].min(), splits["test"]["date"].min())
    assert set(reposts["text"]) <= set(splits["train"]["text"])
