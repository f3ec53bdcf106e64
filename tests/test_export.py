import json
import subprocess
import sys

import numpy as np
import pytest
from helpers import filler, planted

from fnd_transformers import Detector, exporting, train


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
