"""What comes of one input in a batch: its result, or the reason why it has none."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from pynoise.errors import AudioError
from pynoise.results import Result

Outcome = Result | AudioError


class Recognizes(Protocol):
    def recognize(self, audio: Any, sample_rate: int | None, /) -> Result: ...


def attempt(recognizer: Recognizes, sample_rate: int | None, audio: Any) -> Outcome:
    try:
        return recognizer.recognize(audio, sample_rate)
    except AudioError as error:
        return error


def attempt_each(recognizer: Recognizes, sample_rate: int | None, chunk: list[Any]) -> list[Outcome]:
    return [attempt(recognizer, sample_rate, audio) for audio in chunk]


def raising(outcomes: Iterable[Outcome]) -> Iterator[Result]:
    for outcome in outcomes:
        if isinstance(outcome, AudioError):
            raise outcome
        yield outcome
