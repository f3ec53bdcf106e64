"""Two real processes, joined by gloo on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import torch
import yaml
from helpers import TINY, planted
from safetensors.torch import load_file

from fnd_transformers import train

ROOT = Path(__file__).parents[1]


def launch(folder, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--config_file",
        ROOT / "configs/accelerate/cpus.yaml",
    ]
    command += ["--main_process_port", str(port), *arguments]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.run(command, cwd=folder, check=True, env=environment, stdout=subprocess.PIPE, text=True).stdout


def test_two_processes_train_to_the_same_weights_as_one(encoder, tmp_path):
    planted(rows=182).to_csv(tmp_path / "news.csv", index=False)
    # Adam would magnify rounding in gradients that are zero in theory, such as the attention keys' bias.
    settings = TINY | {"dropout": 0.0, "epochs": 2, "training_arguments": {"adam_epsilon": 1e-5}}
    settings |= {"model": str(encoder()), "data": str(tmp_path / "news.csv")}
    (tmp_path / "settings.yaml").write_text(yaml.safe_dump(settings))
    single = train("en", batch_size=16, output_dir=tmp_path / "one", **settings)
    assert sum(single.metrics["data"]["counts"]["train"].values()) % 16 == 0
    flags = ["--lang=en", "--config=settings.yaml", "--batch-size=8", "--output-dir=two"]
    assert launch(tmp_path, ROOT / "scripts/finetune.py", *flags).count("Report:") == 1
    weights = (load_file(tmp_path / run / "model/model.safetensors") for run in ("one", "two"))
    torch.testing.assert_close(*weights, atol=1e-4, rtol=1e-3)


def test_sharded_prediction_keeps_every_row_in_order(svm_run, tmp_path):
    frame = planted(rows=5000, seed=9).assign(id=range(5000))
    frame.to_csv(tmp_path / "news.csv", index=False)
    lines = launch(tmp_path, "-m", "fnd_transformers", "predict", svm_run().path, "--data", "news.csv").splitlines()
    rows = [(int(row["id"]), row["label"]) for row in map(json.loads, lines)]
    assert rows == list(zip(frame["id"], frame["label"], strict=True))
