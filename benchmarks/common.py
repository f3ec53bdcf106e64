"""What the benchmarks share."""

import http.client
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fnd_transformers.dataset import Data
from fnd_transformers.settings import DataSettings, with_language_defaults


def corpus(name: str) -> Data:
    return Data.load(DataSettings(**with_language_defaults({"data": name})))


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def report(**figures: Any) -> None:
    """End a measurement that `in_new_process` started."""
    # Linux only. getrusage would count the parent's peak as well.
    peak_kib = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    print(json.dumps({**figures, "peak_gb": peak_kib * 1024 / 1e9}))


def in_new_process(*arguments: object) -> dict[str, Any]:
    """Run this script again with other arguments, so that each measurement has its own peak memory."""
    done = subprocess.run([sys.executable, sys.argv[0], *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


@contextmanager
def serving(model: object) -> Iterator[tuple[Callable[..., Any], int]]:
    """`fnd serve` on loopback: a function that posts to it, and its process id."""
    command = [sys.executable, "-m", "fnd_transformers", "serve", str(model), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        port = int(re.findall(r":(\d+)$", server.stderr.readline())[0])

        def post(path: str, **body: Any) -> Any:
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            if (response := connection.getresponse()).status != 200:
                raise RuntimeError(response.read())
            return json.load(response)

        try:
            yield post, server.pid
        finally:
            server.terminate()


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    print("|" + "---|" * len(cells))
