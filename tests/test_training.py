import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import TINY, filler, planted
from huggingface_hub import ModelCard
from safetensors.torch import load_file

from fnd_transformers import Detector, UserError, train
from fnd_transformers.models.network.callbacks import MarkCheckpoints


def weights(folder):
    return load_file(next((Path(folder) / "model").glob("*.safetensors")))


def test_a_run_learns_and_holds_all_its_files(encoder_run):
    metrics = encoder_run.metrics
    assert metrics["test"]["macro_f1"] > 0.95
    assert metrics["test"]["n"] == 60
    assert metrics["baselines"]["majority"]["macro_f1"] == pytest.approx(1 / 3)
    assert metrics["test_shortcuts_masked"]["macro_f1"] < 0.7
    names = {"model", "metrics.json", "report.html", "config.yaml", "audit.json", "predictions.json"}
    assert {path.name for path in encoder_run.path.iterdir()} == names


def test_the_model_folder_holds_no_path_and_no_row(encoder_run, encoder):
    content = b"".join(path.read_bytes() for path in (encoder_run.path / "model").iterdir())
    assert str(encoder().parent).encode() not in content
    assert not any(text.encode() in content for text in planted("am", 300)["text"])
    card = ModelCard.load(encoder_run.path / "model" / "README.md")
    assert (card.data.language, card.data.base_model) == (["am"], None)
    assert card.data.eval_results[0].metric_value == round(encoder_run.metrics["test"]["macro_f1"], 4)


def test_the_config_repeats_a_run(encoder_run, tmp_path):
    again = train(config=encoder_run.path / "config.yaml", data=planted("am", 300), output_dir=tmp_path / "again")
    torch.testing.assert_close(weights(again.path), weights(encoder_run.path), atol=0, rtol=0)
    other = train(config=encoder_run.path / "config.yaml", data=planted("am"), model="svm", output_dir=tmp_path / "svm")
    assert other.metrics["model"] == "svm"


@pytest.mark.parametrize("model", ["esan-svm", "vote"])
def test_the_config_repeats_a_run_of_any_family(tmp_path, model):
    planted().to_csv(tmp_path / "news.csv", index=False)
    first = train("en", data=tmp_path / "news.csv", model=model, cv_fold=(1, 4), output_dir=tmp_path / "first")
    again = train(config=first.path / "config.yaml", output_dir=tmp_path / "again")
    assert (again.path / "predictions.json").read_text() == (first.path / "predictions.json").read_text()


@pytest.mark.parametrize("model", ["lstm", "stack-ml"])
def test_the_test_split_chooses_nothing(tmp_path, model):
    saved = []
    for seed in (1, 2):
        test = planted(rows=40, seed=seed)
        data = {"train": planted(), "test": test.assign(label=test["label"][::-1].to_numpy()) if seed == 2 else test}
        run = train("en", data=data, model=model, output_dir=tmp_path / str(seed))
        files = (path for path in sorted((run.path / "model").rglob("*.*")) if path.name != "README.md")
        # The digest only tells the file again, and is of all its texts.
        saved.append([hash(re.sub(rb'"digest":"\w+"', b"", path.read_bytes())) for path in files])
    assert saved[0] == saved[1]


@pytest.mark.parametrize("family", ["bert", "lstm"])
def test_a_killed_run_resumes_to_the_same_weights(encoder, tmp_path, monkeypatch, family):
    settings = {"model": str(encoder("bert")), **TINY} if family == "bert" else {"model": "lstm", "epochs": 4}
    settings |= {"lang": "en", "data": planted(), "output_dir": tmp_path / "killed"}
    unbroken = train(**settings | {"output_dir": tmp_path / "unbroken"})
    saves, mark = iter(range(9)), MarkCheckpoints.on_save

    def die_while_saving(*arguments, **options):
        if next(saves) == 2:
            raise KeyboardInterrupt
        mark(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MarkCheckpoints, "on_save", die_while_saving)
        train(**settings)
    with pytest.raises(UserError, match="no finished model"):
        Detector.from_pretrained(tmp_path / "killed")
    for changes, message in (
        ({}, "--resume"),
        ({"seed": 1, "resume": True}, "'seed'"),
        ({"data": planted(seed=1), "resume": True}, "'data'"),
    ):
        with pytest.raises(UserError, match=message):
            train(**settings | changes)
    resumed = train(**settings, resume=True)
    torch.testing.assert_close(weights(resumed.path), weights(unbroken.path), atol=0, rtol=0)
    assert [log["eval_loss"] for log in next(iter(resumed.metrics["curves"].values())) if "eval_loss" in log] == [
        log["eval_loss"] for log in next(iter(unbroken.metrics["curves"].values())) if "eval_loss" in log
    ]


def test_a_finished_run_is_replaced_only_when_asked_and_only_by_a_whole_one(tmp_path):
    settings = {"lang": "en", "data": planted(), "output_dir": tmp_path}
    train(model="svm", **settings)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        train(model="logreg", **settings)
    with pytest.raises(UserError, match="no parameter"):
        train(model="logreg", parameters={"typo": 1}, overwrite=True, **settings)
    assert Detector.from_pretrained(tmp_path).name == "svm"
    assert train(model="logreg", overwrite=True, **settings).detector.name == "logreg"
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_someone_elses_model_folder_is_never_replaced(tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(UserError, match="not a run"):
        train("en", data=planted(), model="svm", output_dir=tmp_path, overwrite=True)


def test_a_damaged_or_newer_model_does_not_load(svm_run, tmp_path):
    folder = shutil.copytree(svm_run().path / "model", tmp_path / "model")
    (folder / "linear.safetensors").write_bytes(b"cut")
    with pytest.raises(UserError, match="incomplete"):
        Detector.from_pretrained(folder)
    (folder / "detector.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(UserError, match="Upgrade"):
        Detector.from_pretrained(folder)


def test_a_model_of_one_class_says_so(tmp_path):
    frame = planted().assign(label=np.where(np.arange(200) % 5, "real", "fake"))
    run = train("en", data=frame, model="logreg", parameters={"C": 1e-6}, balance="none", output_dir=tmp_path)
    for text in (run.metrics["warnings"][0], run.report.read_text(), (tmp_path / "model/README.md").read_text()):
        assert "the same label" in text


def test_overlapping_test_rows_are_also_scored_apart(tmp_path):
    data = {"train": planted(), "test": pd.concat([planted()[:10], planted(rows=30, seed=1)])}
    metrics = train("en", data=data, model="svm", output_dir=tmp_path).metrics
    assert (metrics["test"]["n"], metrics["test_without_overlap"]["n"]) == (40, 30)


def test_finished_runs_stack_only_on_their_own_split(encoder_run, tmp_path):
    settings = {"lang": "am", "model": "stack", "members": [str(encoder_run.path), "svm"], "data": planted("am", 300)}
    with pytest.raises(UserError, match="other rows"):
        train(**settings, split_seed=1, output_dir=tmp_path / "other")
    run = train(**settings, output_dir=tmp_path / "same")
    assert run.metrics["test"]["macro_f1"] > 0.95
    assert run.metrics["curves"] == {}
    assert run.detector.predict("ተአምር")[0]["label"] == "fake"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (None, "empty"),
        ("🚨 123", "no words"),
        ("ሰበር ዜና", "another script"),
        ("shocking gwamnatin tarayya ta sanar", "another language"),
        ("??? ??", "????"),
    ],
)
def test_unfamiliar_text_is_uncertain(svm_run, text, reason):
    familiar, strange = svm_run().detector.predict([f"shocking {filler('en')[0]}", text])
    assert (familiar["verdict"], familiar["reason"]) == ("fake", None)
    assert strange["verdict"] == "uncertain"
    assert reason in strange["reason"]


def test_a_removed_pattern_is_gone_at_prediction_too(tmp_path):
    detector = train("en", data=planted(), model="svm", remove="shocking|officials", output_dir=tmp_path).detector
    np.testing.assert_allclose(*detector.predict_proba(["a shocking b", "a officials b"]))
