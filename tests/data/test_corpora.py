import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from fnd_transformers import UserError
from fnd_transformers.data.corpora import load_rows
from fnd_transformers.data.download import fetch
from fnd_transformers.data.options import ReadOptions

CONTENT = b"text,label\na,fake\n"
HASH = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def address(tmp_path):
    (tmp_path / "served.csv").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_is_downloaded_once(address, tmp_path):
    path = tmp_path / "cache" / "news.csv"
    assert fetch(f"{address}/served.csv", HASH, path).read_bytes() == CONTENT
    assert fetch(f"{address}/gone.csv", HASH, path) == path


@pytest.mark.parametrize(("name", "sha256"), [("gone.csv", HASH), ("served.csv", "0" * 64)])
def test_a_failed_download_says_what_to_put_where(address, tmp_path, name, sha256):
    path = tmp_path / "cache" / "news.csv"
    with pytest.raises(UserError, match=f"{name}.*{path}.*--data sample"):
        fetch(f"{address}/{name}", sha256, path)
    assert not path.exists()


def test_an_edited_file_is_refused_and_kept(address, tmp_path):
    (path := tmp_path / "news.csv").write_text("mine")
    with pytest.raises(UserError, match="differs"):
        fetch(f"{address}/served.csv", HASH, path)
    assert path.read_text() == "mine"


@pytest.mark.parametrize("lang", ["am", "ur", "en", "ng"])
def test_the_sample_says_that_it_is_model_written(lang):
    rows = load_rows("sample", lang, ReadOptions())
    assert rows.frame["label"].value_counts().tolist() == [50, 50]
    assert "model-written" in rows.caveat
