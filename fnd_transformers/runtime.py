"""This process: its threads, its place in a distributed job, and what it tells the user."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")
R = TypeVar("R")

# Launchers set one thread for everyone. Without a launcher, the variable is the user's own wish.
_LAUNCHED = "ACCELERATE_MIXED_PRECISION" in os.environ or "LOCAL_RANK" in os.environ
_WISHED_THREADS = "" if _LAUNCHED else os.environ.get("OMP_NUM_THREADS", "")


def is_main_process() -> bool:
    return int(os.environ.get("RANK", "0")) == 0


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def use_threads(requested: int | None = None) -> int:
    """Take this process's share of the cores, which `accelerate launch` would otherwise cut to one."""
    from joblib import cpu_count
    from threadpoolctl import OpenBLASController, threadpool_limits

    requested = requested or (int(_WISHED_THREADS) if _WISHED_THREADS.isdigit() else None)
    threads = requested or max(1, cpu_count(only_physical_cores=True) // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
    # The variables reach libraries that load later; the calls reach those already loaded.
    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[variable] = str(threads)
    threadpool_limits(threads)
    # Or a limit set from any other thread, such as the server's, would be ignored.
    OpenBLASController.clear_controlling_thread()
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)
    return threads


def thread_count() -> int:
    return int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or os.cpu_count() or 1)


def say(message: str) -> None:
    """Progress goes to standard error, once per job."""
    if is_main_process():
        tqdm.write(message, file=sys.stderr)


def progress(description: str, **options: Any) -> tqdm:
    """A bar with the time left, which redraws rarely when it goes to a log."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(desc=description, mininterval=interval, maxinterval=60, disable=not is_main_process(), **options)


def join_processes() -> None:
    """Form the process group of a distributed job, and wait until every process has got this far."""
    if process_count() > 1:
        import torch
        from accelerate import PartialState

        PartialState(cpu=not torch.cuda.is_available()).wait_for_everyone()


def main_process_says(value: T) -> T:
    """The first process's value in every process, for a choice that each would otherwise make differently."""
    if process_count() == 1:
        return value
    from accelerate.utils import broadcast_object_list

    return broadcast_object_list([value])[0]


def map_across_processes(work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
    """Each item with its result, in order. Every process must call this with the same items, and works on a share."""
    if process_count() == 1:
        yield from ((item, work(item)) for item in items)
        return
    from accelerate.utils import gather_object

    join_processes()
    rank, stream = int(os.environ["RANK"]), iter(items)
    while turn := list(islice(stream, process_count())):
        yield from zip(turn, gather_object([work(item) for item in turn[rank : rank + 1]]), strict=True)
