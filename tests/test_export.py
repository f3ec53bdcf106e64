import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
import torch
import transformers
from helpers import filler, planted

from fnd_transformers import Detector, exporting, train
from fnd_transformers.models.transformer.export import export_encoder


@pytest.fixture
def held_out(tmp_path):
    planted("am", 60, seed=4).to_csv(tmp_path / "held-out.csv", index=False)
    return tmp_path / "held-out.csv"


def test_int8_agrees_and_never_imports_torch(fnd, encoder_run, held_out, tmp_path):
    folder = tmp_path / "onnx"
    assert fnd("export", encoder_run.path, "--output-dir", folder, "--data", held_out)[0] == 0
    texts = [*planted("am", 20, seed=5)["text"], "", " ".join(filler("am"))]
    exported = Detector.from_pretrained(folder)
    together = exported.predict_proba(texts)
    np.testing.assert_allclose(together[:20], encoder_run.detector.predict_proba(texts[:20]), atol=0.05)
    np.testing.assert_array_equal(together, np.vstack([exported.predict_proba(text) for text in texts]))
    program = "import sys; from fnd_transformers.cli import main; main(sys.argv[1:]); sys.exit('torch' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program, "explain", folder, "--text", texts[0]], stdout=subprocess.PIPE, check=True
    )
    assert json.loads(done.stdout)[0]["label"] == "fake"
    assert "import pipeline" not in (folder / "README.md").read_text()
    assert b"site-packages" not in (folder / "model.onnx").read_bytes()


def test_int8_copes_with_a_channel_far_larger_than_the_rest(encoder_run, tmp_path):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder_run.path / "model")
    with torch.no_grad():
        for layer in model.base_model.encoder.layer:
            # The same function, with one input of the wide layer near 500.
            layer.attention.output.LayerNorm.bias[0] += 500
            layer.intermediate.dense.bias -= 500 * layer.intermediate.dense.weight[:, 0]
            layer.output.dense.bias[0] -= 500
    ids = np.random.default_rng(0).integers(5, 200, (30, 12))
    session = onnxruntime.InferenceSession(export_encoder(model, tmp_path, True, ids[:10].tolist()))
    logits = [session.run(None, {"input_ids": row, "attention_mask": np.ones_like(row)})[0] for row in ids[10:, None]]
    expected = model(torch.tensor(ids[10:])).logits.detach().numpy()
    assert np.abs(np.vstack(logits) - expected).mean() < 0.05 * np.abs(expected).mean()


def test_a_stack_exports_in_fp32_on_its_own_validation_split(fnd, encoder_run, tmp_path):
    planted("am", 300).to_csv(tmp_path / "news.csv", index=False)
    members = [str(encoder_run.path), "svm"]
    run = train("am", data=tmp_path / "news.csv", model="stack", members=members, output_dir=tmp_path / "stack")
    assert "On 30 held-out texts, 0 labels" in fnd("export", run.path, "--output-dir", tmp_path / "onnx", "--fp32")[1]
    texts = ["", "ተአምር", " ".join(filler("am")), filler("am")[0]]
    exported = Detector.from_pretrained(tmp_path / "onnx")
    np.testing.assert_allclose(exported.predict_proba(texts), run.detector.predict_proba(texts), atol=1e-4)


def test_an_export_that_changes_the_answers_is_not_kept(fnd, encoder_run, held_out, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "MOST_MEAN_SHIFT", 1e-9)
    status, _, error = fnd("export", encoder_run.path, "--output-dir", tmp_path / "onnx", "--data", held_out)
    assert (status, list(tmp_path.iterdir())) == (2, [held_out])
    assert "--fp32" in error
