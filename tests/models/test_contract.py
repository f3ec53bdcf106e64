"""Every named system keeps the one contract."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from helpers import KEYWORDS, TINY, accuracy, job_for, model_for, planted

from fnd_transformers.config import read_yaml, shipped
from fnd_transformers.explain.units import ReadText
from fnd_transformers.explain.weights import ExplainOptions, weigh_text
from fnd_transformers.models.contract import Inputs

LANGS = ["am", "ur", "en", "ng"]
# Each takes a language and a number of classes in turn, so that every family meets them all.
SYSTEMS = {name: (LANGS[n % 4], 3 if n % 3 == 0 else 2) for n, name in enumerate(shipped("models"))}
LOAD = """
import json, sys
from pathlib import Path
from fnd_transformers.models.contract import Inputs, Task, load_model
from fnd_transformers.text.languages import load_language
from fnd_transformers.text.normaliser import Normaliser
for folder, lang, labels, texts in json.load(sys.stdin):
    task = Task(load_language(lang), Normaliser.for_language(load_language(lang)), labels)
    print(json.dumps(load_model(Path(folder), task).predict_proba(Inputs(texts)).tolist()))
"""


def probes(lang):
    return [*planted(lang, 4, seed=2)["text"], "", "  ", "🚨", "</s> <pad>", " ".join(planted(lang, 60)["text"])]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, encoder):
    @cache
    def fit(name):
        lang, classes = SYSTEMS[name]
        config, changes = read_yaml(shipped("models")[name]), {}
        if config.get("family") == "transformer" or name == "stack":
            changes = {**TINY, "encoder": str(encoder()), "epochs": 14, "learning_rate": 1e-3}
        elif name in {"frozen", "best"}:
            changes = {**TINY, "encoder": str(encoder()), "epochs": 1}
        elif name.startswith("esan"):
            changes = {"epochs": 12, "batch_size": 16, "learning_rate": 3e-3}
        model = model_for(name, lang, classes, encoder(), **changes)
        model.fit(job_for(planted(lang, 100 * classes, classes, words=(3, 6)), tmp_path_factory.mktemp("work")))
        return model

    return fit


@pytest.mark.parametrize("name", SYSTEMS)
def test_learns_and_predicts_each_row_alone(name, trained):
    if name == "context":
        with pytest.raises(ValueError, match="--context"):
            trained(name)
        return
    model, (lang, classes) = trained(name), SYSTEMS[name]
    # Neighbours weigh the filler as much as the keyword.
    assert accuracy(model, planted(lang, 90, classes, seed=1, words=(3, 6))) >= (0.6 if "knn" in name else 0.9)
    together = model.predict_proba(Inputs(probes(lang)))
    alone = np.vstack([model.predict_proba(Inputs([text])) for text in probes(lang)])
    np.testing.assert_allclose(together.sum(axis=1), 1)
    np.testing.assert_allclose(alone, together, atol=1e-5)


def test_all_load_in_a_new_process_without_pickle(trained, tmp_path):
    models = {name: trained(name) for name in SYSTEMS if name != "context"}
    for name, model in models.items():
        model.save(tmp_path / name)
    assert {path.suffix for path in tmp_path.rglob("*.*")} == {".json", ".safetensors", ".skops", ".ubj"}
    jobs = [
        [str(tmp_path / name), SYSTEMS[name][0], m.task.labels, probes(SYSTEMS[name][0])] for name, m in models.items()
    ]
    loaded = subprocess.run(
        [sys.executable, "-c", LOAD], input=json.dumps(jobs), text=True, stdout=subprocess.PIPE, check=True
    )
    for (name, model), line in zip(models.items(), loaded.stdout.splitlines(), strict=True):
        expected = model.predict_proba(Inputs(probes(SYSTEMS[name][0])))
        np.testing.assert_allclose(json.loads(line), expected, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("name", ["xlm-r", "lstm", "char-dnn", "svm", "random-forest", "stack"])
def test_the_planted_keyword_ranks_first(name, trained):
    model, lang = trained(name), SYSTEMS[name][0]
    text = planted(lang, 1, seed=5, words=(11, 11))["text"][0]
    read = ReadText.of(text, model.task.normaliser, None)
    words = weigh_text(text, read, lambda texts: model.predict_proba(Inputs(texts))[:, 0], ExplainOptions())["words"]
    assert max(words, key=lambda word: word["weight"])["word"] == KEYWORDS[lang][0]
