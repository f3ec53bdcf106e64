import json
import subprocess
import sys

import joblib
import pandas as pd
import pytest
from helpers import planted

from fnd_transformers import Detector


@pytest.fixture
def news(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = planted(rows=100, seed=3).assign(id=[f"{n:03}" for n in range(100)], topic=["a", "a", "b", "b"] * 25)
    frame.to_csv("news.csv", index=False)
    return frame


def test_help_and_classical_prediction_import_no_torch(svm_run):
    program = "import sys; from fnd_transformers.cli import main; main(sys.argv[1:]); sys.exit('torch' in sys.modules)"
    for arguments in (
        ["--help"],
        ["predict", svm_run().path, "--text", "a"],
        ["explain", svm_run().path, "--text", "a"],
    ):
        assert subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train", "--lang"),
        ("train --lang xx", "am, en, ng, ur"),
        ("train --lang en --model smv", "'svm'"),
        ("train --lang en --data missing.csv", "missing.csv"),
        ("train --lang en --model svm --epochs 2", "does not apply"),
        ("train --lang en --model svm --vectors none.txt", "does not apply"),
        ("train --lang en --model loop.yaml", "itself"),
        ("predict nowhere --data . --output out.csv", "inside the input"),
        ("train --lang en --batch-size 0", "batch_size"),
        ("train --lang en --config typo.yaml", "'epochs'"),
        ("train --lang en --nonsense", "--nonsense"),
        ("predict nowhere --text a", "No model"),
        ("predict nowhere", "--text or --data"),
        ("predict nowhere --data news.csv --output news.csv", "replace the input"),
        ("explain nowhere --text a --output a.pdf", ".html or .json"),
    ],
)
def test_a_mistake_is_one_line_with_status_2(fnd, news, tmp_path, command, message):
    (tmp_path / "typo.yaml").write_text("epoch: 3")
    (tmp_path / "loop.yaml").write_text("extends: loop.yaml")
    status, out, err = fnd(*command.split())
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]
    assert err.splitlines()[-1].startswith("fnd: ")


def test_flags_override_the_config_file(fnd, news, tmp_path):
    (tmp_path / "settings.yaml").write_text("lang: en\nmodel: lstm\nlearning_rate: 2e-3\nepochs: 9\n")
    status, out, _ = fnd("train", "--config", "settings.yaml", "--data", "news.csv", "--epochs", 1, "--remove", "[#]x")
    assert status == 0
    assert "runs/en-lstm/report.html" in out
    assert {"epochs: 1.0", "learning_rate: 0.002"} <= set(
        (tmp_path / "runs/en-lstm/config.yaml").read_text().splitlines()
    )


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_prediction_keeps_every_row_and_column(fnd, svm_run, news, suffix):
    news.loc[5, "text"] = ""
    news.to_csv("news.csv", index=False)
    assert fnd("predict", svm_run().path, "--data", "news.csv", "--output", f"out.{suffix}")[0] == 0
    if suffix == "jsonl":
        out = pd.read_json("out.jsonl", lines=True, dtype=False)
    else:
        out = (
            pd.read_csv("out.csv", dtype=str)
            if suffix == "csv"
            else pd.read_excel("out.xlsx", dtype=str, engine="calamine")
        )
    assert out["id"].tolist() == news["id"].tolist()
    assert out["input_label"].tolist() == news["label"].tolist()
    assert out["label"].drop(5).tolist() == news["label"].drop(5).tolist()
    assert out["verdict"][5] == "uncertain"


def test_one_text(fnd, svm_run):
    prediction = json.loads(fnd("predict", svm_run().path, "--text", "- shocking")[1])
    assert prediction["label"] == "fake"
    assert sum(prediction["probabilities"].values()) == pytest.approx(1)


def test_evaluating_on_a_corpus_takes_the_runs_own_test_split(fnd, news, tmp_path):
    fnd("train", "--lang", "ng", "--data", "sample", "--model", "svm", "--split-seed", 5, "--output-dir", "run")
    assert fnd("evaluate", "run", "--data", "sample", "--output", "scores.json")[0] == 0
    scores, metrics = (json.loads((tmp_path / name).read_text()) for name in ("scores.json", "run/metrics.json"))
    assert scores["reliability"] == metrics["test"]["reliability"]
    assert all("model-written" in (tmp_path / "run" / name).read_text() for name in ("report.html", "model/README.md"))


def test_several_models_side_by_side(fnd, svm_run):
    (explained,) = json.loads(
        fnd("explain", svm_run("en").path, svm_run("en").path / "model", "--text", "a shocking bad tip")[1]
    )
    assert explained["others"][0]["words"] == explained["words"]
    assert explained["agreement"][0]["correlation"] == pytest.approx(1)
    assert explained["agreement"][0]["shared_key_words"][0] == "shocking"


def test_an_interrupted_file_keeps_its_work(fnd, svm_run, news, tmp_path, monkeypatch):
    news.loc[3, "label"] = "fake"
    news[:5].to_csv("news.csv", index=False)
    command = ("explain", svm_run().path, "--data", "news.csv", "--output", "report.html")
    texts, explain = [], Detector.explain

    def interrupt_the_third(self, text, *arguments, **options):
        texts.append(text)
        if len(texts) == 3:
            raise KeyboardInterrupt
        return explain(self, text, *arguments, **options)

    monkeypatch.setattr(Detector, "explain", interrupt_the_third)
    assert fnd(*command)[0] == 130
    assert "2 texts of <bdi>news.csv (unfinished" in (tmp_path / "report.unfinished.html").read_text()
    assert fnd(*command, "--limit", 1)[0] == 0
    assert fnd(*command)[0] == 0
    assert len(texts) == 6
    assert '<a href="#text-1">5</a>' in (tmp_path / "report.html").read_text()
    assert not list(tmp_path.glob("*.unfinished*"))


def test_compare_skips_finished_runs_and_survives_a_failure(fnd, news, tmp_path):
    command = (
        "compare",
        "--lang",
        "en",
        "--data",
        "news.csv",
        "--models",
        "knn,context,svm",
        "--folds",
        2,
        "--seeds",
        2,
    )
    status, out, _ = fnd(*command)
    comparison = json.loads((tmp_path / "runs/en-compare/comparison.json").read_text())
    best, other = comparison["models"]
    assert (status, list(comparison["failures"])) == (1, ["context"])
    assert (best["model"], best["n"], list(best["per_topic"])) == ("svm", 100, ["a", "b"])
    assert other["behind"]["p_value"] < 0.05
    _, again, progress = fnd(*command)
    assert again == out
    assert progress.count("finished already") == 8


def test_listing(fnd):
    assert "afriberta" in fnd("list", "models")[1]
    assert "liar-6" in fnd("list", "corpora")[1]


def test_evaluating_on_the_training_file(fnd, news, tmp_path):
    news.assign(gold=news["label"] == "fake", label="real").to_csv("news.csv", index=False)
    reading = ("--data", "news.csv", "--fake-label", "true")
    fnd("train", "--lang", "en", "--model", "svm", *reading, "--label-column", "gold", "--output-dir", "run")
    assert "trained with 'true' as fake" in fnd("evaluate", "run", "--data", "news.csv")[2]
    assert "part of a saved run" in fnd("evaluate", "run", *reading, "-o", "run/metrics.json")[2]
    fnd("evaluate", "run", *reading, "-o", "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert (scores["n"], scores["macro_f1"]) == (20, 1)


def test_compare_notices_an_edited_stop_word_file(fnd, news, tmp_path):
    for word, status in (("a", 0), ("a", 0), ("shocking", 1)):
        (tmp_path / "stop.txt").write_text(word)
        assert (
            fnd("compare", "--lang", "en", "--data", "news.csv", "--models", "svm", "--stop-words", "stop.txt")[0]
            == status
        )


def test_the_launchers_single_thread_is_undone(news):
    launch = [sys.executable, "-m", "accelerate.commands.launch", "-m", "fnd_transformers", "train"]
    done = subprocess.run(
        [*launch, "--lang=en", "--model=svm", "--data=news.csv"], capture_output=True, text=True, check=True
    )
    assert f"on {joblib.cpu_count(only_physical_cores=True)} threads" in done.stderr
