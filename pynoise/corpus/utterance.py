"""What every kind of source yields."""

import math
import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pynoise.audio import AudioFile
from pynoise.core.arrays import Floats
from pynoise.corpus.problems import Problems
from pynoise.errors import CorpusError
from pynoise.files.text import split_words


@dataclass(frozen=True, slots=True)
class Utterance:
    """A recording, or a span of one, and what is known about it."""

    id: str
    audio: str
    """An absolute path."""
    text: str | None = None
    """Normalised words joined by spaces, or None if there is no transcript."""
    speaker: str | None = None
    start: float = 0.0
    end: float | None = None
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The manifest's other columns, by their names in lower case. A Kaldi folder gives `recording`, the
    file's id in NIST's formats, and from `reco2file_and_channel` its `side`, such as "A"."""
    channel: int | None = None
    """Counted from 0. None mixes the channels."""

    def open(self) -> AudioFile:
        """Its span and channel of the recording, to be closed after use. Raises `AudioError`."""
        return AudioFile(self.audio, self.start, self.end, self.channel)

    def read(self) -> tuple[Floats, int]:
        """Its mono samples, at full scale 1, and their rate in Hz. Raises `AudioError`."""
        with self.open() as audio:
            return audio.read(), audio.sample_rate


class Entry(NamedTuple):
    utterance: Utterance
    place: str
    """The file and line to name in a message."""
    has_own_id: bool = True
    """False if the id was made from the audio's name, so that it may be lengthened."""
    is_part: bool = False
    """A result for one stretch of its input, whose id the next result may share."""


Source = Callable[[Problems], Iterator[Entry]]
"""Yields the same entries at each call, and reports those it has to leave out."""


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def normalise_text(text: str | None) -> str | None:
    return None if text is None else " ".join(split_words(text))


def id_from_name(name: str, start: float = 0.0, end: float | None = None, channel: int | None = None) -> str:
    """Such as `clips/a`, `clips/a@1-2.5` for a span, and `clips/a#0` for a channel."""
    name = composed(name.replace(os.sep, "/"))
    if channel is not None:
        name = f"{name}#{channel}"
    if start == 0 and end is None:
        return name
    return f"{name}@{start:.10g}-{'' if end is None else format(end, '.10g')}"


def parse_channel(cell: str) -> int | None:
    """A channel's number, or None from an empty cell. Raises `CorpusError`."""
    if not cell:
        return None
    if not (number := re.fullmatch(r"(\d{1,4})(?:[.,]0+)?", cell)):
        raise CorpusError(f"channel {cell!r} is not a number; count the audio's channels from 0")
    return int(number[1])


def parse_span(
    start: str, end: str, duration: str = "", *, decimal_comma: bool = False
) -> tuple[float, float | None]:
    """Seconds from cells. Raises `CorpusError`.

    An empty end is `duration` after the start. Without either, or with Kaldi's -1, it is the audio's end.
    """
    first = _seconds("start", start, decimal_comma) if start else 0.0
    last = _seconds("end", end, decimal_comma) if end else -1
    if start and duration and not end:
        last = round(first + _seconds("duration", duration, decimal_comma), 9)
    if first < 0 or (last <= first and last != -1):
        until = "the end" if last == -1 else format(last, "g")
        raise CorpusError(f"the span from {first:g} to {until} is impossible; correct its times")
    return first, None if last == -1 else last


def _seconds(name: str, cell: str, decimal_comma: bool) -> float:
    if not decimal_comma and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise CorpusError(f"the comma in {name} {cell!r} is ambiguous; write seconds like 1.25 or 1250")
    try:
        seconds = float(cell.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise CorpusError(f"{name} {cell!r} is not a time; write seconds, like 1.25")
    return seconds
