import http.client
import json
import queue
import socket
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from urllib.request import Request, urlopen

import pytest
import uvicorn
from helpers import KEYWORDS, filler, planted

from fnd_transformers import Detector, train
from fnd_transformers.serve import app
from fnd_transformers.serve.workers import Worker


@contextmanager
def serving(detectors, key=None):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app.create_app(detectors, key), log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield listener.getsockname()[1]
        server.should_exit = True
        thread.join()


def call(port, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(
        "POST" if body else "GET", path, body and json.dumps(body), {"Content-Type": "application/json", **headers}
    )
    response = connection.getresponse()
    return response.status, json.loads(response.read())


@pytest.fixture(scope="module")
def detectors(svm_run):
    return {lang: svm_run(lang).detector for lang in KEYWORDS}


@pytest.fixture(scope="module")
def port(detectors):
    with serving(detectors) as port:
        yield port


def test_concurrent_requests_each_get_their_own_answers(port, detectors):
    def ask(seed):
        texts = {lang: planted(lang, 2, seed=seed)["text"][seed % 2] for lang in KEYWORDS}
        expected = [{**detectors[lang].predict(text)[0], "model": lang} for lang, text in texts.items()]
        return call(port, "/predict", {"texts": list(texts.values())}) == (200, {"predictions": expected})

    with ThreadPoolExecutor(16) as clients:
        assert all(clients.map(ask, range(48)))


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"texts": ["a" * (app.MAX_CHARACTERS + 1)]}, 413),
        ({"texts": ["a"] * (app.MAX_TEXTS + 1)}, 413),
        ({"texts": ["a" * 40_000] * 51}, 413),
        ({"texts": ["a"], "model": "none"}, 404),
        ({"text": "a"}, 422),
        ({"texts": ["\ud83d half an emoji"]}, 200),
    ],
)
def test_bad_requests(port, body, status):
    assert call(port, "/predict", body)[0] == status


def test_health_schema_and_explanation(port):
    assert call(port, "/health")[1]["models"] == list(KEYWORDS)
    assert set(call(port, "/openapi.json")[1]["paths"]) == {"/health", "/predict", "/explain"}
    assert call(port, "/explain", {"text": "a shocking tip", "model": "en"})[1]["words"][0]["word"] == "shocking"


def test_only_loopback_goes_without_a_key(port, detectors, fnd, monkeypatch):
    monkeypatch.delenv("FND_API_KEY", raising=False)
    assert "FND_API_KEY" in fnd("serve", "no-model", "--host", "0.0.0.0")[2]
    assert call(port, "/health", Host="other.example")[0] == 400
    with serving(detectors, "secret") as keyed:
        keys = ("", "Bearer wrong", "Bearer secret")
        assert [call(keyed, "/predict", {"texts": ["a"]}, Authorization=key)[0] for key in keys] == [401, 401, 200]


def test_stuck_explanations_fill_their_queue_but_never_hold_up_a_prediction(detectors, monkeypatch):
    release, explain = threading.Event(), Detector.explain
    monkeypatch.setattr(Detector, "explain", lambda *arguments: release.wait(30) and explain(*arguments))
    with serving(detectors) as port, ThreadPoolExecutor(12) as clients:
        asked = [clients.submit(call, port, "/explain", {"text": "a"}) for _ in range(12)]
        while sum(request.done() for request in asked) < 12 - app.WAITING_EXPLANATIONS - 1:
            time.sleep(0.01)
        assert call(port, "/predict", {"texts": ["a"]})[0] == 200
        release.set()
        assert {request.result()[0] for request in asked} == {200, 503}


def test_callers_who_hang_up_leave_the_queue(detectors, monkeypatch):
    release, submitted, submit, explain = threading.Event(), queue.Queue(), Worker.submit, Detector.explain
    monkeypatch.setattr(Detector, "explain", lambda *arguments: release.wait(30) and explain(*arguments))
    monkeypatch.setattr(Worker, "submit", lambda *arguments: submitted.put(future := submit(*arguments)) or future)
    with serving(detectors) as port, ThreadPoolExecutor(1) as clients:
        first = clients.submit(call, port, "/explain", {"text": "a"})
        submitted.get(timeout=30)
        for _ in range(app.WAITING_EXPLANATIONS + 2):
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request("POST", "/page/explanation", '{"text": "b"}', {"Content-Type": "application/json"})
            future = submitted.get(timeout=30)
            connection.close()
            with pytest.raises(CancelledError):
                future.result(30)
        release.set()
        assert first.result()[0] == 200


def test_a_model_with_context_is_picked_when_there_is_some_and_works_on_the_page(detectors, tmp_path):
    rows = planted().assign(speaker=lambda rows: rows["label"].str[0])
    both = {"social": train("en", data=rows, model="svm", context="speaker", output_dir=tmp_path).detector}
    with serving(both | {"en": detectors["en"]}) as port:
        assert call(port, "/explain", {"text": "a tip"})[1]["model"] == "en"
        context = {"speaker": "f", "tags": ["a", "b"]}
        assert call(port, "/explain", {"text": "a tip", "context": context})[1]["context"][0]["value"] == "f"
        for part in ("verdict", "explanation"):
            body, headers = b'{"text": "a tip", "model": "social"}', {"Content-Type": "application/json"}
            assert b"social" in urlopen(Request(f"http://127.0.0.1:{port}/page/{part}", body, headers)).read()


def test_waiting_jobs_share_a_batch_and_a_fault_stays_with_its_job():
    started, release, batches = threading.Event(), threading.Event(), []

    def invert(numbers):
        started.set()
        release.wait(30)
        batches.append(numbers)
        return [1 / number for number in numbers]

    worker = Worker(invert, waiting=8, batch=8)
    worker.submit(1)
    started.wait(30)
    half, fault, quarter = map(worker.submit, (2, 0, 4))
    release.set()
    assert (half.result(), type(fault.exception()), quarter.result()) == (0.5, ZeroDivisionError, 0.25)
    assert batches[1] == [2, 0, 4]


@pytest.mark.parametrize("lang", KEYWORDS)
def test_the_page(port, browser, lang):
    text = f"{' '.join(filler(lang, 12))} {KEYWORDS[lang][0]} <img/onerror=a>"
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{port}")
    page.fill("#text", text)
    page.click("button")
    assert page.locator(".text").text_content() == text
    assert page.locator(".text mark.s4").all_text_contents() == [KEYWORDS[lang][0]]
    assert page.locator("footer bdi").first.text_content() == lang
    page.select_option("#model", "am" if lang == "ur" else "ur")
    page.get_by_text("another script").wait_for()
    assert page.locator("img").count() == 0
