import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import planted
from huggingface_hub import constants
from mock_hub import TOKEN, Hub

from fnd_transformers import Detector, UserError, train

LOAD = """
import json, sys, transformers
from fnd_transformers import Detector
names, texts = json.load(sys.stdin)
loaded = {name: Detector.from_pretrained(f"org/{name}").predict_proba(texts)[:, 0].tolist() for name in names}
scored = transformers.pipeline("text-classification", "org/encoder", truncation=True, top_k=None)(texts)
print(json.dumps([loaded, [{s["label"]: s["score"] for s in scores}["fake"] for scores in scored]]))
"""


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        variables = {
            "HF_ENDPOINT": server.url,
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HOME": tmp_path / "hf",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        # The client read these when it was imported.
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        yield server
        server.shutdown()


def test_every_family_comes_back_whole_and_nothing_private_goes_up(hub, encoder_run, tmp_path):
    frame = planted("am", 300)
    frame.to_csv(tmp_path / "news.csv", index=False)
    runs = {"encoder": encoder_run}
    for name, settings in {
        "lstm": {"epochs": 1},
        "random-forest": {},
        "stack": {"members": [str(encoder_run.path), "svm"]},
    }.items():
        runs[name] = train("am", data=tmp_path / "news.csv", model=name, output_dir=tmp_path / name, **settings)
    (tmp_path / "lstm/model/.env").write_text(TOKEN)
    for name, run in runs.items():
        run.detector.push_to_hub(f"org/{name}")
    assert all(repo["private"] and repo["commits"] == 1 for repo in hub.repos.values())
    uploaded = b"".join(content for repo in hub.repos.values() for content in repo["files"].values())
    for secret in (TOKEN, f"{Path.home()}/", tmp_path.parent, *frame["text"]):
        assert str(secret).encode() not in uploaded
    texts = planted("am", 5, seed=1)["text"].tolist()
    clean = subprocess.run(
        [sys.executable, "-c", LOAD],
        input=json.dumps([list(runs), texts]),
        text=True,
        stdout=subprocess.PIPE,
        check=True,
    )
    loaded, pipeline = json.loads(clean.stdout)
    for name, run in runs.items():
        np.testing.assert_allclose(loaded[name], run.detector.predict_proba(texts)[:, 0], atol=1e-6)
    np.testing.assert_allclose(pipeline, loaded["encoder"], atol=1e-5)


def test_a_public_repository_needs_the_flag_and_loses_its_old_weights(hub, fnd, svm_run, encoder_run):
    assert fnd("push", encoder_run.path, "org/news", "--public")[0] == 0
    repo = hub.repos["org/news"]
    repo["files"]["NOTES.md"] = b"added on the Hub"
    status, _, error = fnd("push", svm_run().path, "news")
    assert (status, repo["private"], repo["commits"]) == (2, False, 1)
    assert "--public" in error
    listed = fnd("push", svm_run().path, "org/news", "--dry-run")[1].split()
    assert repo["commits"] == 1
    assert fnd("push", svm_run().path, "org/news", "--public")[0] == 0
    assert set(repo["files"]) == {*listed, "NOTES.md"}


@pytest.mark.parametrize(("fault", "message"), [("login", "hf auth login"), ("500", "500"), ("drop", "try again")])
def test_a_failed_push_says_why_and_leaves_the_run_whole(hub, fnd, svm_run, fault, message):
    hub.fault = fault
    before = {path: path.read_bytes() for path in svm_run().path.rglob("*.*")}
    status, _, error = fnd("push", svm_run().path, "org/news")
    assert status == 2
    assert message in error.splitlines()[-1]
    assert TOKEN not in error
    assert {path: path.read_bytes() for path in svm_run().path.rglob("*.*")} == before


def test_training_checks_the_login_first(hub, tmp_path):
    settings = {"data": "sample", "model": "svm", "output_dir": tmp_path / "run", "push_to_hub": "org/news"}
    hub.fault = "login"
    with pytest.raises(UserError, match="login"):
        train("ng", **settings)
    assert not (tmp_path / "run").exists()
    hub.fault = None
    train("ng", **settings)
    assert b"language:\n- en\n- pcm\n- ha\n- yo\n- ig\n" in hub.repos["org/news"]["files"]["README.md"]


def test_training_rows_are_never_pushed(hub, tmp_path):
    run = train("en", data=planted(), model="stack", members="knn,svm", output_dir=tmp_path)
    with pytest.raises(UserError, match="training rows"):
        run.detector.push_to_hub("org/news")
    assert not hub.repos


def test_a_saved_copy_keeps_its_card_and_none_goes_up_without_one(hub, svm_run, tmp_path):
    svm_run().detector.save(tmp_path / "copy")
    copy = Detector.from_pretrained(tmp_path / "copy")
    assert "README.md" in copy.push_to_hub("org/copy", dry_run=True)
    (tmp_path / "copy/README.md").unlink()
    with pytest.raises(UserError, match="no model card"):
        copy.push_to_hub("org/copy")
