import gzip

import numpy as np
import pytest
from helpers import accuracy, job_for, model_for, planted
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from skops import io

from fnd_transformers import UserError
from fnd_transformers.models import features
from fnd_transformers.models.balance import balanced_examples
from fnd_transformers.models.contract import Inputs
from fnd_transformers.models.estimators import load_estimator


def noise(rows, seed):
    frame = planted(rows=rows, seed=seed)
    return frame.assign(label=np.random.default_rng(seed).choice(["fake", "real"], rows, p=[0.15, 0.85]))


@pytest.mark.parametrize("name", ["svm", "knn", "lstm"])
@pytest.mark.parametrize("balance", ["smote", "oversample"])
def test_balancing_scores_at_chance_on_noise(name, balance, tmp_path):
    model = model_for(name, balance=balance, epochs=3)
    model.fit(job_for(noise(300, 0), tmp_path))
    recalls = [accuracy(model, rows) for _, rows in noise(2000, 1).groupby("label")]
    assert np.mean(recalls) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("rare", [1, 2, 9])
def test_smote_stays_between_rows_of_the_rare_class(rare):
    labels = np.array([0] * rare + [1] * 20)
    values = sparse.csr_matrix(np.arange(1.0, len(labels) + 1)[:, None])
    examples = balanced_examples(labels, "smote", lambda: values, 0)
    blended = examples.blend(values)
    assert sparse.issparse(blended)
    assert np.bincount(labels[examples.first]).tolist() == [20, 20]
    new = blended.toarray()[len(labels) :, 0]
    assert ((new > 0.999) & (new < rare + 0.001)).all()
    assert (new % 1 > 0.01).any() == (rare > 1)


def test_tfidf_equals_scikit_learns(tmp_path, monkeypatch):
    monkeypatch.setattr(features, "_CHUNK_SYMBOLS", 500)
    job = job_for(planted(), tmp_path)
    model = model_for("svm", features=[{"unit": "characters", "ngrams": [2, 4]}])
    model.fit(job)
    ours = model.features.of(job.train)
    reference = TfidfVectorizer(analyzer="char", ngram_range=(2, 4), min_df=2, sublinear_tf=True)
    theirs = reference.fit_transform(f" {text} " for text in job.train.texts)
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)


def test_members_share_their_features(tmp_path, monkeypatch):
    sizes, original = [], features._ngrams
    monkeypatch.setattr(features, "_ngrams", lambda *given: sizes.append(len(given[2])) or original(*given))
    model_for("stack-ml").fit(job_for(planted(), tmp_path))
    # Two blocks: each fitted on the training rows, then applied to those and to the validation rows.
    assert sorted(sizes) == [40, 40, 160, 160, 160, 160]


@pytest.mark.parametrize(
    ("name", "header"), [("glove.txt", ""), ("fasttext.vec", "3 2\n"), ("fasttext.vec.gz", "3 2\n")]
)
def test_vector_files(tmp_path, name, header):
    content = f"{header}Shocking 1 -1 \nshocking 5 5\nofficials -1 1\n".encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    model = model_for("bilstm-glove", vectors=str(tmp_path / name))
    fit = model.fit(job_for(planted(), tmp_path / "work"))
    branch = model.network.branches["text"]
    assert branch.embedding.weight[branch.ids["shocking"]].tolist() == [1, -1]
    assert any("2-d vectors for 2 of" in note for note in fit.notes)
    assert model.published_spec()["vectors"] == name


def test_a_stop_word_file(tmp_path):
    (tmp_path / "stop.txt").write_text("Shocking\r\nofficials\r\n", encoding="utf-16")
    model = model_for("svm", stop_words=str(tmp_path / "stop.txt"))
    model.fit(job_for(planted(), tmp_path))
    np.testing.assert_allclose(*model.predict_proba(Inputs(["shocking", "officials"])))


def test_a_file_that_could_run_code_is_refused(tmp_path):
    io.dump({"estimator": print}, tmp_path / "estimator.skops")
    with pytest.raises(UserError, match="could run code"):
        load_estimator("knn", tmp_path)
