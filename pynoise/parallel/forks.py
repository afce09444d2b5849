"""Copies of this process as workers. Threads would take turns at Python's share of each short file."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from pynoise.parallel.jobs import T, U

_inherited: list[Callable[[Any], Any]] = []


@contextmanager
def forked(task: Callable[[T], U], jobs: int) -> Iterator[tuple[Callable[[T], U], Executor]]:
    """A stand-in for `task`, and an executor whose workers inherit it. Enter before any thread starts."""
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start, (task,))
    pool.submit(int)  # it forks at its first task
    try:
        yield _run, pool
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


def _start(task: Callable[[Any], Any]) -> None:
    _inherited.append(task)
    # The parent handles Ctrl-C. However it ends, its workers end with it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any) -> Any:
    return _inherited[0](item)
