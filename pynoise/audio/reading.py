"""Files, arrays and raw bytes, opened as one kind of object that gives mono samples."""

import io
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from pynoise.audio.decoders import open_decoder
from pynoise.audio.formats import HEAD_BYTES, has_signature
from pynoise.audio.samples import SURVEY_FRAMES, as_mono, channel_weights, check_channel, check_rate, mix
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError, warn_once
from pynoise.files import StrPath

File = StrPath | IO[bytes]
"""A path, or a file object that is open for reading bytes."""
Samples = ArrayLike | bytes | bytearray | memoryview
"""An array, or the bytes of signed 16-bit little-endian mono samples."""


class AudioReader(ABC):
    """Open audio, as mono float32 samples at full scale 1. Use it in a `with` block."""

    name: str
    """What messages call it."""
    sample_rate: int
    """In Hz."""
    duration: float
    """In seconds."""

    @abstractmethod
    def read(self) -> Floats:
        """All the samples. Raises `AudioError` if they are damaged."""

    def blocks(self, seconds: float) -> Iterator[Floats]:
        """The samples of `read`, `seconds` at a time, so that a long file need not fit in memory."""
        if not 0 < seconds < math.inf:
            raise AudioError(f"a block must last a positive number of seconds, not {seconds}")
        return self._blocks(max(1, round(seconds * self.sample_rate)))

    @abstractmethod
    def _blocks(self, size: int) -> Iterator[Floats]: ...

    def close(self) -> None:  # noqa: B027
        """Release what was opened. A file object of the caller's stays open."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_audio(audio: File | Samples, sample_rate: int | None = None) -> AudioReader:
    """Open a path or a file object, or an array or raw 16-bit bytes at `sample_rate` Hz.

    A file states its own rate. Raises `AudioError`, with the audio's name, if it cannot be read.
    """
    if isinstance(audio, str | os.PathLike) or hasattr(audio, "read"):
        return AudioFile(cast(File, audio))
    return _AudioArray(audio, sample_rate)


def read_audio(
    path: File, start: float = 0.0, end: float | None = None, channel: int | None = None
) -> tuple[Floats, int]:
    """The mono samples and the rate in Hz of a file. The arguments and errors are those of `AudioFile`."""
    with AudioFile(path, start, end, channel) as audio:
        return audio.read(), audio.sample_rate


def is_raw(samples: object) -> bool:
    """Whether `samples` are plain bytes, and not an array that knows its type."""
    return isinstance(samples, bytes | bytearray) or (
        isinstance(samples, memoryview) and samples.itemsize == 1
    )


def detached(audio: File | Samples) -> File | Samples:
    """The same audio in a form that can be pickled, and that outlives the caller's buffer or open file."""
    if isinstance(audio, str | os.PathLike):
        return audio
    try:
        if hasattr(audio, "read"):
            file = _rewound(cast(IO[bytes], audio))
            copy = io.BytesIO(file.read())
            copy.name = name_of(file)
            return copy
        return bytes(cast(bytes, audio)) if is_raw(audio) else np.asarray(audio).copy()
    except (OSError, ValueError):
        return audio  # `open_audio` says what is wrong with it


class _AudioArray(AudioReader):
    def __init__(self, samples: Samples, sample_rate: int | None) -> None:
        if is_raw(samples):
            data = bytes(cast(bytes, samples))
            if has_signature(data[:HEAD_BYTES]):
                raise AudioError("these bytes are a whole file, not raw samples; pass io.BytesIO(data)")
            if len(data) % 2:
                raise AudioError(
                    f"{len(data)} bytes are no whole number of 16-bit samples; check their source"
                )
            samples = np.frombuffer(data, "<i2")
        if sample_rate is None:
            raise AudioError("an array of samples needs its rate; pass sample_rate=")
        check_rate(sample_rate)
        self._samples = as_mono(samples)
        self.name, self.sample_rate = "the audio", sample_rate
        self.duration = len(self._samples) / sample_rate

    def read(self) -> Floats:
        return self._samples

    def _blocks(self, size: int) -> Iterator[Floats]:
        return (self._samples[first : first + size] for first in range(0, len(self._samples), size))


class AudioFile(AudioReader):
    """An open audio file, or its span from `start` to `end` seconds.

    `path` may be a binary file object, which is read from its beginning. A span that runs past the end of
    the audio stops there, and one that starts past it is empty. `channel` counts from 0, and None mixes
    the channels. Raises `AudioError`, with the file's name, if it cannot be read.
    """

    def __init__(
        self, path: File, start: float = 0.0, end: float | None = None, channel: int | None = None
    ) -> None:
        self._resources = ExitStack()
        self._channel = channel
        if isinstance(path, str | os.PathLike):
            self.name = os.fspath(path)
        else:
            self.name = name_of(path)
        try:
            if isinstance(path, str | os.PathLike):
                file: IO[bytes] = self._resources.enter_context(open(self.name, "rb"))  # noqa: PTH123, SIM115
            else:
                file = _rewound(path)
            is_path, is_span = file is not path, start > 0 or end is not None
            self._decoder = open_decoder(file, self.name, self._resources, is_path=is_path, is_span=is_span)
            self.sample_rate = self._decoder.sample_rate
            check_rate(self.sample_rate)
            check_channel(channel, self._decoder.channels)
            self._first, self._last = self._span(start, end)
        except (OSError, ValueError) as error:
            self.close()
            raise self._refusal(error) from None
        self.duration = (self._last - self._first) / self.sample_rate

    def close(self) -> None:
        self._resources.close()
        self.__dict__.pop("_decoder", None)  # it may hold a temporary file

    def read(self) -> Floats:
        return mix(self._frames(self._first, self._last - self._first))

    def _blocks(self, size: int) -> Iterator[Floats]:
        blocks = self._frame_blocks(size)
        if self._decoder.channels == 1 or self._channel is not None:
            return (frames[:, 0] for frames in blocks)
        # A first pass fixes one mix for the whole span, so that it cannot jump between blocks.
        weights = channel_weights(self._frame_blocks(SURVEY_FRAMES), self._decoder.channels)
        return (frames @ weights for frames in blocks)

    def _span(self, start: float, end: float | None) -> tuple[int, int]:
        if not 0 <= start < math.inf or not (end is None or end >= start):
            raise AudioError(f"the span from {start} to {end} s is impossible; give 0 <= start <= end")
        length = self._decoder.frames / self.sample_rate
        if start > length:
            warn_once(f"{self.name}: a span starts at {start:g} s but the audio lasts {length:g} s")
            start = length
        stop = length if end is None else min(end, length)
        return round(start * self.sample_rate), round(stop * self.sample_rate)

    def _frame_blocks(self, size: int) -> Iterator[Floats]:
        for first in range(self._first, self._last, size):
            yield self._frames(first, min(size, self._last - first))

    def _frames(self, first: int, count: int) -> Floats:
        try:
            frames = self._decoder.read(first, count)
            return frames if self._channel is None else frames[:, [self._channel]]
        except (OSError, AudioError, MemoryError) as error:
            raise self._refusal(error) from None

    def _refusal(self, error: Exception) -> AudioError:
        if isinstance(error, OSError):
            return AudioError(f"{self.name}: {error.strerror or error}; check the path and its permissions")
        if isinstance(error, UnicodeEncodeError):
            return AudioError(f"{self.name}: the locale's encoding cannot spell this path; set PYTHONUTF8=1")
        if isinstance(error, MemoryError):
            return AudioError(f"{self.name}: too long to hold in memory; read it in blocks or spans")
        return AudioError(f"{self.name}: {error}")


def name_of(file: IO[bytes]) -> str:
    """What messages call a file object."""
    name = getattr(file, "name", None)
    return name if isinstance(name, str) and name else "the audio"


def _rewound(file: IO[bytes]) -> IO[bytes]:
    if isinstance(file.read(0), str):
        raise AudioError("the file is open as text; open it with mode 'rb'")
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)
    return file
