"""Bounded queues between requests and the models."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


class Busy(Exception):
    """The queue is full."""


class Worker:
    """One thread that takes whatever is waiting as one batch, so that batching adds no delay of its own."""

    def __init__(self, work: Callable[[list[Any]], list[Any]], waiting: int, batch: int) -> None:
        self._work, self._batch = work, batch
        self._queue: queue.Queue[tuple[Any, Future[Any]]] = queue.Queue(waiting)
        threading.Thread(target=self._run, daemon=True).start()

    def submit(self, job: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            self._queue.put_nowait((job, future))
        except queue.Full:
            raise Busy from None
        return future

    def _run(self) -> None:
        while True:
            taken = [self._queue.get()]
            while len(taken) < self._batch and not self._queue.empty():
                taken.append(self._queue.get())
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
