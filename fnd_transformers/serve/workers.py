"""Bounded queues between requests and the models."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from itertools import islice
from typing import Any


class Busy(Exception):
    """The queue is full."""


class Worker:
    """One thread that takes whatever is waiting as one batch, so that batching adds no delay of its own."""

    def __init__(self, work: Callable[[list[Any]], list[Any]], waiting: int, batch: int) -> None:
        self._work, self._most_waiting, self._batch = work, waiting, batch
        self._waiting: dict[Future[Any], Any] = {}
        self._changed = threading.Condition()
        threading.Thread(target=self._run, daemon=True).start()

    def submit(self, job: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with self._changed:
            # A cancelled job gives up its place.
            self._waiting = {other: job for other, job in self._waiting.items() if not other.cancelled()}
            if len(self._waiting) >= self._most_waiting:
                raise Busy
            self._waiting[future] = job
            self._changed.notify()
        return future

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                taken = [(self._waiting.pop(future), future) for future in list(islice(self._waiting, self._batch))]
            self._finish([(job, future) for job, future in taken if future.set_running_or_notify_cancel()])

    def _finish(self, taken: list[tuple[Any, Future[Any]]]) -> None:
        try:
            results = self._work([job for job, _ in taken])
        except Exception as error:
            if len(taken) == 1:
                return taken[0][1].set_exception(error)
            # One request's fault must not fail those that shared its batch.
            for one in taken:
                self._finish([one])
            return
        for (_, future), result in zip(taken, results, strict=True):
            future.set_result(result)
