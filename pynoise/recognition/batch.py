"""A recogniser's method over many recordings, where a broken one spoils no other."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pynoise.audio import detached
from pynoise.corpus import Utterance
from pynoise.errors import AudioError
from pynoise.parallel.batch import map_batch
from pynoise.parallel.jobs import U
from pynoise.recognition.analysed import Analysed
from pynoise.results import Result

_BYTES_A_SECOND = 16_000  # 16-bit samples at 8 kHz
_USUAL_SECONDS = 3.0
_SECONDS_IN_A_ROW = 30

Work = Callable[[list[Any]], list[U | AudioError]]
"""Gives an outcome for each recording of a chunk."""


def map_audio(
    work: Work[U], inputs: Iterable[Any], jobs: int | None, executor: Executor | None
) -> Iterator[U | AudioError]:
    """Yield the outcome for each input in order. See `map_batch`."""
    return map_batch(work, inputs, _AudioKind(), jobs, executor)


def one_by_one(task: Callable[[Any], U], chunk: list[Any]) -> list[U | AudioError]:
    return [_attempt(task, audio) for audio in chunk]


def in_two_steps(
    begin: Callable[[Any], Analysed | Result],
    finish: Callable[[Any, Analysed | Result], Result],
    chunk: list[Any],
) -> list[Result | AudioError]:
    """An encoder's weights push all else out of the cache, so each step takes several recordings in a row."""
    outcomes: list[Result | AudioError] = []
    waiting, seconds = [], 0.0
    for number, audio in enumerate(chunk, 1):
        waiting.append((audio, begun := _attempt(begin, audio)))
        seconds += 0 if isinstance(begun, AudioError) else begun.duration
        if seconds >= _SECONDS_IN_A_ROW or number == len(chunk):
            outcomes += [b if isinstance(b, AudioError) else _attempt(finish, a, b) for a, b in waiting]
            waiting, seconds = [], 0.0
    return outcomes


def raising(outcomes: Iterable[U | AudioError]) -> Iterator[U]:
    """The outcomes of `map_audio` up to the first error, which is raised."""
    for outcome in outcomes:
        if isinstance(outcome, AudioError):
            raise outcome
        yield outcome


def _attempt(task: Callable[..., U], *arguments: object) -> U | AudioError:
    try:
        return task(*arguments)
    except AudioError as error:
        return error


class _AudioKind:
    def snapshot(self, audio: Any) -> Any:
        return audio if isinstance(audio, Utterance) else detached(audio)

    def portable(self, audio: Any) -> Any:
        if isinstance(audio, Utterance):
            return replace(audio, audio=self.portable(audio.audio))
        return str(Path(audio).absolute()) if isinstance(audio, str | os.PathLike) else audio

    def seconds(self, audio: Any) -> float:
        if isinstance(audio, np.ndarray):
            return audio.nbytes / _BYTES_A_SECOND
        if isinstance(audio, bytes):
            return len(audio) / _BYTES_A_SECOND
        try:
            if isinstance(audio, Utterance) and audio.end is not None:
                return audio.end - audio.start
            path = audio.audio if isinstance(audio, Utterance) else audio
            return os.stat(path).st_size / _BYTES_A_SECOND  # noqa: PTH116
        except (OSError, OverflowError, TypeError, ValueError):
            return _USUAL_SECONDS  # broken, or visible only to the workers
