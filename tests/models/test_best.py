import numpy as np
import pytest
import torch
import transformers
import yaml
from helpers import TINY, job_for, model_for, planted

from fnd_transformers import UserError, train
from fnd_transformers.dataset import Data
from fnd_transformers.models.contract import Inputs
from fnd_transformers.models.stacking import Stacker
from fnd_transformers.models.transformer.frozen import FrozenModel
from fnd_transformers.models.transformer.model import TransformerModel
from fnd_transformers.settings import DataSettings

CROSS_VALIDATED = {"model": "stack", "members": ["nb-svm", "style"], "cross_validation": 5}


def test_validation_scores_stay_at_chance_on_noise_though_the_rows_are_fitted(tmp_path):
    frame = planted(rows=2000)
    frame["label"] = np.random.default_rng(0).permutation(frame["label"])
    run = train("en", data=frame, output_dir=tmp_path / "inner", **CROSS_VALIDATED)
    members = [str(run.path), "naive-bayes"]
    again = train("en", data=frame, model="stack", members=members, output_dir=tmp_path / "outer")
    for metrics in (run.metrics, again.metrics):
        assert metrics["validation"]["accuracy"] < 0.6
        assert metrics["test"]["verdicts"]["answered"] == 0


def test_a_member_that_would_overrun_is_skipped_and_the_config_repeats_the_choice(tmp_path, encoder, monkeypatch):
    monkeypatch.setattr(TransformerModel, "seconds_needed", lambda self, job: 3 * 3600)
    settings = {"data": planted(), "encoder": str(encoder())}
    run = train("en", model="best", time_budget="2h", output_dir=tmp_path / "first", **settings)
    assert any(note.startswith("Skipped roberta: it needs about 180.0 minutes") for note in run.metrics["notes"])
    config = yaml.safe_load((run.path / "config.yaml").read_text())
    assert [member["name"] for member in config["members"][0]["members"]] == [
        "nb-svm",
        "svm",
        "naive-bayes",
        "style",
        "frozen",
    ]
    again = train(config=run.path / "config.yaml", data=planted(), output_dir=tmp_path / "again")
    texts = planted(rows=10, seed=1)["text"]
    np.testing.assert_allclose(again.detector.predict_proba(texts), run.detector.predict_proba(texts), atol=1e-6)


def test_a_spent_budget_still_trains_the_first_member(tmp_path):
    model = model_for("best", default_encoder="nowhere/never-loaded", time_budget=1e-9)
    model.fit(job_for(planted(), tmp_path))
    assert [spec.name for spec in model.specs()] == ["nb-svm"]


def test_the_estimate_grows_with_the_work(tmp_path, encoder, monkeypatch):
    monkeypatch.setattr("fnd_transformers.models.transformer.budget.seconds_per_text", lambda work, inputs: 1.0)
    job = job_for(planted(), tmp_path)
    one, two = (model_for(encoder(), **TINY | {"epochs": epochs}).seconds_needed(job) for epochs in (1, 2))
    assert two - one >= 3 * len(job.train)


def test_members_that_need_validation_rows_cannot_be_cross_validated():
    with pytest.raises(UserError, match="only classical and frozen"):
        model_for("stack", members=["svm", "lstm"], cross_validation=5)


@pytest.mark.parametrize("kind", ["xlm-roberta", "distilbert"])
def test_frozen_features_are_the_stock_models_mean_states(kind, encoder, tmp_path):
    model = model_for("frozen", encoder=str(encoder(kind)), pooled_layers=2)
    model.fit(job_for(planted(), tmp_path))
    stock, inputs = transformers.AutoModel.from_pretrained(encoder(kind)), Inputs(list(planted(rows=5)["text"]))
    for (ids,), ours in zip(model.encoder.reader.pieces(inputs), model._means(inputs), strict=True):
        states = stock(input_ids=torch.tensor([ids]), output_hidden_states=True).hidden_states[1:]
        np.testing.assert_allclose(ours, torch.cat(states).mean(dim=(0, 1)).detach(), atol=1e-5)


def test_folds_encode_each_text_once(encoder, tmp_path, monkeypatch):
    sizes, encode = [], FrozenModel._encode
    monkeypatch.setattr(FrozenModel, "_encode", lambda *given: sizes.append(len(given[1])) or encode(*given))
    model = model_for("stack", members=["frozen", "svm"], cross_validation=5, encoder=str(encoder()))
    model.fit(job_for(planted(), tmp_path))
    assert sizes == [200]


def test_folds_hold_out_whole_topics_unless_a_topic_tells_the_label(tmp_path):
    def groups(topics):
        frame = planted().assign(topic=[f"topic {n // 2 % 5 if topics == 'mixed' else n % 6}" for n in range(200)])
        return len(set(Data.load(DataSettings(lang="en", data=frame)).job(tmp_path, 0).groups))

    assert groups("mixed") == 5
    assert groups("telling") > 100


def test_the_threshold_moves_to_the_best_macro_f1_and_a_useless_member_goes():
    random = np.random.default_rng(0)
    truth = (random.random(4000) < 0.15).astype(int)
    evidence = truth - 0.5 + random.normal(size=4000)
    members = np.stack([np.outer(evidence, [-0.5, 0.5]), np.outer(truth + random.normal(size=4000), [1, -1])], 1)
    stacker = Stacker.fit(members, truth, boosted=False, shifted=True, seed=0)
    assert stacker.drop_unused().tolist() == [True, False]
    assert 0.12 < stacker.logits(members[:, :1]).argmax(axis=1).mean() < 0.22
