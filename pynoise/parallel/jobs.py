"""One `jobs` setting for threads of every kind, and ordered work on them."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")

SLOW_SOURCE_SECONDS = 0.05

Progress = Callable[[str, float], None]
"""Takes a stage's name and the share of it that is done."""


def no_progress(stage: str, done: float) -> None:
    """Show nothing."""


def job_count(jobs: int | None) -> int:
    """`jobs`, or else the number of cores that this process may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise ValueError(f"jobs must be at least 1, not {jobs}")
    return jobs


def width_of(executor: Executor | None, jobs: int | None) -> int:
    """`jobs`, or else how many tasks run at once. `Executor` does not say, so known kinds are asked."""
    if jobs is not None:
        return job_count(jobs)
    if client := _dask_client(executor):
        return sum(client.nthreads().values()) or job_count(None)
    return getattr(executor, "_max_workers", None) or job_count(None)


def run_on(executor: Executor, task: Callable[[T], U], argument: T) -> U:
    """Submit a task and wait for it. Dask's futures never end once their client closes, so it is watched."""
    future, client = executor.submit(task, argument), _dask_client(executor)
    while client and not wait([future], timeout=0.5).done:
        if client.status != "running":
            raise BrokenExecutor("the Dask client has closed or lost its scheduler")
    return future.result()


def _dask_client(executor: Executor | None) -> Any:
    return getattr(executor, "_client", None) if type(executor).__name__ == "ClientExecutor" else None


def in_order(submit: Callable[[T], Future[U]], items: Iterable[T], ahead: int) -> Iterator[U]:
    """Results in the order of `items`, with at most `ahead` of them under way, so memory stays flat."""
    pending: deque[Future[U]] = deque()
    try:
        asked = time.monotonic()
        for item in items:
            delay = time.monotonic() - asked
            pending.append(submit(item))
            if delay > SLOW_SOURCE_SECONDS:
                # The next item may be as late, and would hold back results that are nearly ready.
                wait(pending, timeout=delay / 4)
            while pending and (len(pending) >= ahead or pending[0].done()):
                yield pending.popleft().result()
            asked = time.monotonic()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_on_threads(work: Callable[[T], U], items: Iterable[T], jobs: int) -> Iterator[U]:
    """A lazy, ordered `map`. Its threads end with it, so a later `fork` inherits none."""
    if jobs == 1:
        yield from map(work, items)
        return
    pool: Executor = ThreadPoolExecutor(jobs)
    finished = False
    try:
        yield from in_order(lambda item: pool.submit(work, item), items, ahead=4 * jobs)
        finished = True
    finally:
        pool.shutdown(wait=finished)
