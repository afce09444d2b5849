"""Running a task on workers in other processes, which keep it so that it is sent only once."""

import functools
import os
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, Generic

from pynoise.errors import PluginError
from pynoise.parallel.jobs import T, U, run_on

_TRIES_WITHOUT_TASK = 4
_TASKS_KEPT = 4


class RemoteTask(Generic[T, U]):
    """A task, such as a recogniser's method, that runs on an executor's workers.

    A chunk of inputs carries only the task's digest. The task follows when a worker says that it lacks it.
    """

    def __init__(self, executor: Executor, task: Callable[[list[T]], list[U]]) -> None:
        import hashlib

        try:
            self._pickled = pickle.dumps(task)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise PluginError(
                f"the recogniser cannot be sent to workers: {error}; define its plugins at the top level "
                "of a module, with options that can be pickled"
            ) from None
        self._executor = executor
        self._digest = hashlib.sha256(self._pickled).digest()
        self._supplied: set[str] = set()
        self._supplying: dict[str, threading.Lock] = {}
        # A process pool forks at its first task, which must come before any thread of ours.
        self.map([])

    def map(self, chunk: list[T]) -> list[U]:
        """The task's output for each input of `chunk`, from one worker. Threads may call this together."""
        for _ in range(_TRIES_WITHOUT_TASK):
            worker, outputs = self._send(chunk, None)
            if outputs is not None:
                return outputs
            # An executor cannot address a worker. One that has just refused a chunk is idle, though,
            # so it is the most likely to get the next message.
            with self._supplying.setdefault(worker, threading.Lock()):
                if worker not in self._supplied:
                    self._supplied.add(self._send([], self._pickled)[0])
        # These workers keep nothing between messages, so the task goes with the chunk.
        return self._send(chunk, self._pickled)[1] or []

    def _send(self, chunk: list[T], pickled: bytes | None) -> tuple[str, list[U] | None]:
        # Dask searches arguments for futures, so the chunk is bound to the function. It also answers
        # a call that it has seen before from memory, so each call gets a random argument.
        serve = functools.partial(_serve, self._digest, pickled, chunk)
        return run_on(self._executor, serve, os.urandom(16).hex())


_kept: dict[bytes, Callable[[Any], Any]] = {}
"""A worker's tasks by digest, the last used at the end."""
_kept_lock = threading.Lock()


def _serve(
    digest: bytes, pickled: bytes | None, chunk: list[Any], _nonce: str
) -> tuple[str, list[Any] | None]:
    """Runs on a worker. Gives its name, and the outputs or None if it lacks the task."""
    import socket

    host = socket.gethostname()
    worker = f"{host}:{os.getpid()}"
    with _kept_lock:
        task = _kept.pop(digest, None)
        if task is None:
            if pickled is None:
                return worker, None
            task = _unpickle(pickled, host)
        _kept[digest] = task
        if len(_kept) > _TASKS_KEPT:
            del _kept[next(iter(_kept))]
    return worker, task(chunk)


def _unpickle(pickled: bytes, host: str) -> Callable[[Any], Any]:
    try:
        task: Callable[[Any], Any] = pickle.loads(pickled)
    except Exception as error:
        raise PluginError(
            f"a worker on {host} cannot load the recogniser: {error}; "
            "install the same pynoise and plugins on every worker, and restart them"
        ) from None
    return task
