"""Both ends of the exchange with workers in other processes."""

import functools
import os
import pickle
import threading
from concurrent.futures import Executor
from typing import Any

from pynoise.errors import PluginError
from pynoise.parallel.jobs import run_on
from pynoise.recognition.outcomes import Outcome, Recognizes, attempt_each

_TRIES_WITHOUT_MODEL = 4
_RECOGNIZERS_KEPT = 4


class Courier:
    """Takes chunks to other processes. The recogniser follows only when a worker says that it lacks it."""

    def __init__(self, executor: Executor, recognizer: Recognizes, sample_rate: int | None) -> None:
        import hashlib

        try:
            self._pickled = pickle.dumps(recognizer)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise PluginError(
                f"the recogniser cannot be sent to workers: {error}; define its plugins at the top level "
                "of a module, with options that can be pickled"
            ) from None
        self._executor = executor
        self._serve = functools.partial(_serve, hashlib.sha256(self._pickled).digest(), sample_rate)
        self._supplied: set[str] = set()
        self._supplying: dict[str, threading.Lock] = {}
        # A process pool forks at its first task, which must come before any thread of ours.
        self.recognize([])

    def recognize(self, chunk: list[Any]) -> list[Outcome]:
        for _ in range(_TRIES_WITHOUT_MODEL):
            worker, outcomes = self._send(chunk, None)
            if outcomes is not None:
                return outcomes
            # No task can be addressed to a worker, but one that turns chunks away is idle, so next in line.
            with self._supplying.setdefault(worker, threading.Lock()):
                if worker not in self._supplied:
                    self._supplied.add(self._send([], self._pickled)[0])
        # These workers forget, or last for one task only.
        return self._send(chunk, self._pickled)[1] or []

    def _send(self, chunk: list[Any], pickled: bytes | None) -> tuple[str, list[Outcome] | None]:
        # Dask searches a task's arguments, and answers a task that it has seen before from memory.
        task = functools.partial(self._serve, pickled, chunk)
        return run_on(self._executor, task, os.urandom(16).hex())


_kept: dict[bytes, Recognizes] = {}
"""A worker's recognisers by digest, the last used at the end."""
_kept_lock = threading.Lock()


def _serve(
    digest: bytes, sample_rate: int | None, pickled: bytes | None, chunk: list[Any], _ticket: str
) -> tuple[str, list[Outcome] | None]:
    """Runs on a worker. Gives its name, and the outcomes or None if it lacks the recogniser."""
    import socket

    host = socket.gethostname()
    worker = f"{host}:{os.getpid()}"
    with _kept_lock:
        recognizer = _kept.pop(digest, None)
        if recognizer is None:
            if pickled is None:
                return worker, None
            recognizer = _unpickle(pickled, host)
        _kept[digest] = recognizer
        if len(_kept) > _RECOGNIZERS_KEPT:
            del _kept[next(iter(_kept))]
    return worker, attempt_each(recognizer, sample_rate, chunk)


def _unpickle(pickled: bytes, host: str) -> Recognizes:
    try:
        recognizer: Recognizes = pickle.loads(pickled)
    except Exception as error:
        raise PluginError(
            f"a worker on {host} cannot load the recogniser: {error}; "
            "install the same pynoise and plugins on every worker, and restart them"
        ) from None
    return recognizer
