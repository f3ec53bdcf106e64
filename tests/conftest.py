import os
import shutil
from functools import cache

import pytest
from helpers import TINY, build_encoder, planted
from hypothesis import settings
from playwright.sync_api import sync_playwright

from fnd_transformers import train
from fnd_transformers.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return cache(lambda kind="xlm-roberta": build_encoder(kind, tmp_path_factory.mktemp(kind)))


@pytest.fixture(scope="session")
def svm_run(tmp_path_factory):
    def run(lang="en"):
        return train(lang, model="svm", data=planted(lang, 1400), output_dir=tmp_path_factory.mktemp("svm"))

    return cache(run)


@pytest.fixture(scope="session")
def encoder_run(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("encoder")
    return train("am", model=str(encoder()), data=planted("am", 300), max_length=32, output_dir=folder, **TINY)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def fnd(capsys):
    """Runs a command, and gives its exit status, standard output and standard error."""

    def run(*arguments):
        capsys.readouterr()
        status = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
