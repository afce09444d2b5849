"""What every kind of source yields."""

# pathlib costs more for each row than the rest of reading it.
# ruff: noqa: PTH110, PTH111, PTH118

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
    """The manifest's other columns, by their names in lower case."""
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


Source = Callable[[Problems], Iterator[Entry]]
"""Yields the same entries at each call, and reports those it has to leave out."""


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def normalise_text(text: str | None) -> str | None:
    return None if text is None else " ".join(split_words(text))


def id_from_name(name: str, start: float = 0.0, end: float | None = None) -> str:
    name = composed(name.replace(os.sep, "/"))
    if start == 0 and end is None:
        return name
    return f"{name}@{start:.10g}-{'' if end is None else format(end, '.10g')}"


def locate_audio(written: str, folder: str) -> str:
    """The absolute form of a path that may have been written on another system."""
    path = os.path.normpath(os.path.join(folder, written))
    if (written.isascii() and "\\" not in written and written[0] != "~") or os.path.exists(path):
        return path
    written = os.path.expanduser(written.replace("\\", "/"))
    # macOS decomposes the accents in file names, and other systems tell the two forms apart.
    forms = (written, composed(written), unicodedata.normalize("NFD", written))
    paths = [os.path.normpath(os.path.join(folder, form)) for form in forms]
    return next(filter(os.path.exists, paths), paths[0])


def parse_span(start: str, end: str, *, decimal_comma: bool = False) -> tuple[float, float | None]:
    """Seconds from two cells. An empty end, or Kaldi's -1, is the end of the audio."""
    first = _seconds("start", start, decimal_comma) if start else 0.0
    last = _seconds("end", end, decimal_comma) if end else -1
    if first < 0 or (last <= first and last != -1):
        raise CorpusError(
            f"the span from {start or 0} to {end or 'the end'} is impossible; correct its times"
        )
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
