import numpy as np
import pandas as pd
import pytest
from helpers import TINY, planted

from fnd_transformers import Detector, UserError, train
from fnd_transformers.context.columns import Column


def posts(rows=300, seed=0):
    """The text is noise; the publisher tells the label."""
    random = np.random.default_rng(seed)
    fake = random.random(rows) < 0.5
    return planted(rows=rows, seed=seed).assign(
        label=np.where(fake, "fake", "real"),
        id=[f"{seed}-{number:03}" for number in range(rows)],
        publisher=np.where(fake, "viralpage", "dailypaper"),
        shares=random.choice(["", "12", "1,200", "3.4K"], rows),
        posted=pd.date_range("2024-01-01", periods=rows, freq="7h").astype(str),
    )


def engagements(frame, users_of):
    rows = [(row.id, user, "2024-01-01 10:00") for row in frame.itertuples() for user in users_of(row)]
    return pd.DataFrame(rows, columns=["article", "user", "time"])


def saved_bytes(run):
    return b"".join(path.read_bytes() for path in (run.path / "model").rglob("*.*"))


@pytest.mark.parametrize("model", ["context", "naive-bayes", "lstm", "transformer", "stack-ml"])
def test_every_family_uses_context(model, encoder, tmp_path):
    settings = {"model": str(encoder()), **TINY, "epochs": 8} if model == "transformer" else {"model": model}
    run = train("en", data=posts(), context="publisher,shares,posted", output_dir=tmp_path, **settings)
    assert run.metrics["test"]["macro_f1"] > 0.85 > 0.7 > run.metrics["baselines"]["svm"]["macro_f1"]
    assert b"viralpage" not in saved_bytes(run)
    detector, row = Detector.from_pretrained(tmp_path), posts(1, seed=1)
    assert detector.explain(row["text"][0], row).to_dict()["context"][0]["column"] == "publisher"
    assert np.isfinite(detector.predict_proba(row.assign(publisher="never seen", shares=None, posted=""))).all()
    with pytest.raises(UserError, match="'publisher'"):
        detector.predict(["a text alone"])


def test_context_is_never_used_unasked(tmp_path):
    assert train("en", data=posts(), model="svm", output_dir=tmp_path).metrics["test"]["macro_f1"] < 0.7


def test_the_audience_predicts_and_is_not_saved_in_clear(tmp_path):
    frame, random = posts(), np.random.default_rng(0)
    seen = engagements(frame, lambda row: [f"reader-{row.label}-{n}" for n in random.integers(20, size=3)])
    run = train("en", data=frame.drop(columns="text"), model="context", engagements=seen, output_dir=tmp_path)
    assert run.metrics["test"]["macro_f1"] > 0.95
    assert b"reader-" not in saved_bytes(run)
    with pytest.raises(UserError, match="--engagements"):
        run.detector.predict(frame)


def test_an_articles_own_label_never_reaches_its_features():
    from fnd_transformers.context.engagements import Engagements

    frame = posts()
    seen = Engagements(engagements(frame, lambda row: [f"only-{row.id}"]))
    features = seen.out_of_fold(frame["id"], (frame["label"] == "real").to_numpy(int), ["fake", "real"], "salt")
    assert len(features.drop_duplicates()) == 1


def test_numbers_as_people_type_them():
    values = pd.Series(["1,200", "1 200", "1.2K", "1200,0", "n/a"])
    column = Column.fit("shares", values, "salt")
    np.testing.assert_array_equal(column.numbers(values), [1200, 1200, 1200, 1200, np.nan])
    european = pd.Series(["1.200", "5", "1.250.000", "#DIV/0!"])
    np.testing.assert_array_equal(Column.fit("shares", european, "salt").numbers(european), [1200, 5, 1250000, np.nan])
    with pytest.raises(UserError, match="'many'"):
        column.numbers(pd.Series(["many"]))
