"""Many inputs, decoded lazily and in order: on threads, or on the workers of any executor."""

import functools
import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pynoise.corpus import Utterance
from pynoise.parallel.jobs import SLOW_SOURCE_SECONDS, in_order, map_on_threads, width_of
from pynoise.recognition.outcomes import Outcome, Recognizes, attempt, attempt_each
from pynoise.recognition.workers import Courier

# Chunks are measured in bytes of audio, so that a long file travels alone.
_BYTES_A_SECOND = 16_000
_THREAD_CHUNK_BYTES = 30 * _BYTES_A_SECOND
_WORKER_CHUNK_BYTES = 300 * _BYTES_A_SECOND


def recognize_in_order(
    recognizer: Recognizes,
    inputs: Iterable[Any],
    sample_rate: int | None,
    jobs: int | None,
    executor: Executor | None,
) -> Iterator[Outcome]:
    """Each input's result, or its error if it is broken.

    `jobs` counts threads. With an executor it counts the tasks that run at once, and defaults to its size.
    """
    width = width_of(executor, jobs)
    if executor is None and width == 1:
        yield from (attempt(recognizer, sample_rate, audio) for audio in inputs)
        return
    source = _Source(inputs)
    work = functools.partial(attempt_each, recognizer, sample_rate)
    if executor is None:
        done = map_on_threads(work, _chunks(source, width, _THREAD_CHUNK_BYTES), width)
    elif isinstance(executor, ThreadPoolExecutor):
        chunks = _chunks(source, width, _THREAD_CHUNK_BYTES)
        done = in_order(lambda chunk: executor.submit(work, chunk), chunks, ahead=4 * width)
    else:
        # Two chunks for each worker, so that one travels while the other is decoded.
        chunks = _chunks(map(_absolute, source), width, _WORKER_CHUNK_BYTES)
        done = map_on_threads(Courier(executor, recognizer, sample_rate).recognize, chunks, 2 * width)
    for outcomes in done:
        yield from outcomes
    if source.failure:
        raise source.failure


class _Source:
    """Inputs that are safe to read ahead: arrays are copied, and a failure waits for its turn."""

    def __init__(self, inputs: Iterable[Any]) -> None:
        self._inputs = inputs
        self.failure: Exception | None = None

    def __iter__(self) -> Iterator[Any]:
        try:
            yield from map(_snapshot, self._inputs)
        except Exception as error:
            self.failure = error


def _snapshot(audio: Any) -> Any:
    if isinstance(audio, str | os.PathLike | Utterance):
        return audio
    try:
        return np.asarray(audio).copy()
    except ValueError:
        return audio  # the recogniser says what is wrong with it


def _absolute(audio: Any) -> Any:
    if isinstance(audio, Utterance):
        return replace(audio, audio=_absolute(audio.audio))
    return str(Path(audio).absolute()) if isinstance(audio, str | os.PathLike) else audio


def _chunks(inputs: Iterable[Any], width: int, most_bytes: int) -> Iterator[list[Any]]:
    """Chunks grow by one input after each round of the workers, so that a small batch spreads too."""
    chunk: list[Any] = []
    size = sent = 0
    begun = time.monotonic()
    for audio in inputs:
        chunk.append(audio)
        size += _bytes_of(audio)
        if len(chunk) > sent // width or size >= most_bytes or time.monotonic() - begun > SLOW_SOURCE_SECONDS:
            yield chunk
            chunk, size, sent, begun = [], 0, sent + 1, time.monotonic()
    if chunk:
        yield chunk


def _bytes_of(audio: Any) -> int:
    if isinstance(audio, np.ndarray):
        return audio.nbytes
    try:
        if isinstance(audio, Utterance) and audio.end is not None:
            return int((audio.end - audio.start) * _BYTES_A_SECOND)
        return os.stat(audio.audio if isinstance(audio, Utterance) else audio).st_size  # noqa: PTH116
    except (OSError, OverflowError, TypeError, ValueError):
        return 3 * _BYTES_A_SECOND  # broken, or visible only to the workers
