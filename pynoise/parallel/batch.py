"""One task over many inputs, lazily and in order: on threads, or on the workers of any executor."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Generic, Protocol

from pynoise.parallel.jobs import SLOW_SOURCE_SECONDS, T, U, in_order, map_on_threads, width_of
from pynoise.parallel.workers import RemoteTask

# Chunks are limited by their seconds of audio, so that a long file travels alone.
_THREAD_CHUNK_SECONDS = 30
_WORKER_CHUNK_SECONDS = 300


class InputKind(Protocol[T]):
    """What a batch must know about its inputs to read them ahead, group them and send them."""

    def snapshot(self, item: T) -> T:
        """The input, safe from later changes by its source."""

    def portable(self, item: T) -> T:
        """The input in a form that means the same in another process."""

    def seconds(self, item: T) -> float:
        """A cheap estimate of the input's length."""


def map_batch(
    work: Callable[[list[T]], list[U]],
    inputs: Iterable[T],
    kind: InputKind[T],
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[U]:
    """Yield the outputs of `work` on chunks of `inputs`, in order, reading only a little ahead.

    `jobs` counts threads, and defaults to all cores. With an `executor` it counts the tasks that run at
    once, and defaults to its size. For other processes `work` must pickle, as a bound method of a
    picklable object does; `PluginError` says if it does not. An error of `inputs` is raised in its turn.
    """
    width = width_of(executor, jobs)
    source = _Source(map(kind.snapshot, inputs))
    if executor is None:
        done = map_on_threads(work, _chunks(source, kind, width, _THREAD_CHUNK_SECONDS), width)
    elif isinstance(executor, ThreadPoolExecutor):
        chunks = _chunks(source, kind, width, _THREAD_CHUNK_SECONDS)
        done = in_order(lambda chunk: executor.submit(work, chunk), chunks, ahead=4 * width)
    else:
        # Two chunks for each worker, so that one travels while the other is worked on.
        chunks = _chunks(map(kind.portable, source), kind, width, _WORKER_CHUNK_SECONDS)
        done = map_on_threads(RemoteTask(executor, work).map, chunks, 2 * width)
    for outputs in done:
        yield from outputs
    if source.failure:
        raise source.failure


class _Source(Generic[T]):
    """Inputs whose failure is kept until the results of the earlier ones have been given."""

    def __init__(self, inputs: Iterable[T]) -> None:
        self._inputs = inputs
        self.failure: Exception | None = None

    def __iter__(self) -> Iterator[T]:
        try:
            yield from self._inputs
        except Exception as error:
            self.failure = error


def _chunks(inputs: Iterable[T], kind: InputKind[T], width: int, most_seconds: float) -> Iterator[list[T]]:
    """Chunks grow by one input after each round of the workers, so that a small batch spreads too."""
    chunk: list[T] = []
    seconds, sent, begun = 0.0, 0, time.monotonic()
    for item in inputs:
        chunk.append(item)
        seconds += kind.seconds(item)
        is_late = time.monotonic() - begun > SLOW_SOURCE_SECONDS
        if len(chunk) > sent // width or seconds >= most_seconds or is_late:
            yield chunk
            chunk, seconds, sent, begun = [], 0.0, sent + 1, time.monotonic()
    if chunk:
        yield chunk
