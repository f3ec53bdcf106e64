"""What only a GPU does. The other tests use one too, where there is one."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import TINY, accuracy, job_for, model_for, planted

from fnd_transformers import train
from fnd_transformers.models.contract import Fit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize(
    "changes",
    [{}, {"accumulation": 3}, {"balance": "smote"}, {"lora": True}, {"long_text": "windows", "max_length": 8}],
)
def test_replayed_steps_give_the_same_weights(encoder, tmp_path, monkeypatch, changes):
    frame, results = planted(rows=300).query("label == 'fake' or index % 3 == 0"), []
    for replayed in (True, False):
        if not replayed:
            monkeypatch.setattr("fnd_transformers.models.network.trainer._can_replay", lambda *_: False)
        sgd = {"optim": "sgd", "load_best_model_at_end": False}
        model = model_for(encoder(), training_arguments=sgd, **TINY | changes | {"learning_rate": 0.1, "patience": 9})
        with model.training(job_for(frame, tmp_path / str(replayed)), Fit()) as trainer:
            trainer.train()
        assert bool(getattr(trainer, "_graphs", None)) == replayed
        results.append(model.network.state_dict())
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ["transformer", "lstm"])
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_mixed_precision_learns(encoder, tmp_path, name, precision):
    model = model_for(name, default_encoder=encoder(), **TINY | {"precision": precision, "epochs": 10})
    model.fit(job_for(planted(words=(3, 6)), tmp_path))
    assert accuracy(model, planted(rows=60, seed=1, words=(3, 6))) > 0.9


def test_a_model_from_a_gpu_predicts_the_same_without_one(encoder, tmp_path):
    settings = TINY | {"precision": "auto"}
    run = train("en", model=str(encoder()), data=planted(), output_dir=tmp_path / "run", **settings)
    (frame := planted(rows=50, seed=1)).to_csv(tmp_path / "news.csv", index=False)
    command = [sys.executable, "-m", "fnd_transformers", "predict", run.path, "--data", tmp_path / "news.csv"]
    lines = subprocess.check_output(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}).splitlines()
    on_cpu = [json.loads(line)["probabilities"]["fake"] for line in lines]
    np.testing.assert_allclose(run.detector.predict_proba(frame["text"].tolist())[:, 0], on_cpu, atol=5e-3)
