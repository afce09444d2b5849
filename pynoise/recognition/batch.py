"""A recogniser's method over many recordings, where a broken one spoils no other."""

import functools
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

_BYTES_A_SECOND = 16_000  # 16-bit samples at 8 kHz
_USUAL_SECONDS = 3.0


def map_audio(
    task: Callable[[Any], U], inputs: Iterable[Any], jobs: int | None, executor: Executor | None
) -> Iterator[U | AudioError]:
    """Yield `task(audio)` for each input in order, or the `AudioError` that it raised. See `map_batch`."""
    return map_batch(functools.partial(_attempt, task), inputs, _AudioKind(), jobs, executor)


def raising(outcomes: Iterable[U | AudioError]) -> Iterator[U]:
    """The outcomes of `map_audio` up to the first error, which is raised."""
    for outcome in outcomes:
        if isinstance(outcome, AudioError):
            raise outcome
        yield outcome


def _attempt(task: Callable[[Any], U], audio: Any) -> U | AudioError:
    try:
        return task(audio)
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
