"""Audio files and arrays as mono float32 samples at full scale 1."""

import io
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pynoise.audio.decoders import check_floats, open_decoder
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError, warn_once
from pynoise.files import StrPath, announce_input, atomic_write

MIN_SAMPLE_RATE = 1_000
MAX_SAMPLE_RATE = 768_000
MAX_ARRAY_CHANNELS = 64

_FAINT_CHANNEL = 10 ** (-30 / 20)
_OPPOSITE_PHASE = -0.3  # correlation with the loudest channel
_SURVEY_FRAMES = 2**16


class AudioFile:
    """An open audio file, or its span from `start` to `end` seconds.

    A span that runs past the end of the audio stops there. One that starts past it is empty.
    """

    def __init__(
        self, path: StrPath, start: float = 0.0, end: float | None = None, channel: int | None = None
    ) -> None:
        self._channel = channel
        announce_input(path)
        self.path = os.fspath(path)
        self._resources = ExitStack()
        try:
            file = self._resources.enter_context(open(self.path, "rb"))  # noqa: PTH123, SIM115
            self._decoder = open_decoder(file, self.path, self._resources)
            self.sample_rate = self._decoder.sample_rate
            _check_rate(self.sample_rate)
            if channel is not None and not 0 <= channel < self._decoder.channels:
                raise AudioError(f"it has no channel {channel}; its {self._decoder.channels} count from 0")
            self._first, self._last = self._span(start, end)
        except (OSError, ValueError) as error:
            self.close()
            raise self._refusal(error) from None
        self.duration = (self._last - self._first) / self.sample_rate

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    def read(self) -> Floats:
        """The whole span."""
        return _mix(self._frames(self._first, self._last - self._first))

    def blocks(self, seconds: float) -> Iterator[Floats]:
        """The samples of `read`, `seconds` at a time."""
        if not 0 < seconds < math.inf:
            raise AudioError(f"a block must last a positive number of seconds, not {seconds}")
        blocks = self._frame_blocks(max(1, round(seconds * self.sample_rate)))
        if self._decoder.channels == 1 or self._channel is not None:
            return (frames[:, 0] for frames in blocks)
        # A first pass fixes one mix for the whole span, so that it cannot jump between blocks.
        weights = _channel_weights(self._frame_blocks(_SURVEY_FRAMES), self._decoder.channels)
        return (frames @ weights for frames in blocks)

    def _span(self, start: float, end: float | None) -> tuple[int, int]:
        if not 0 <= start < math.inf or not (end is None or end >= start):
            raise AudioError(f"the span from {start} to {end} s is impossible; give 0 <= start <= end")
        length = self._decoder.frames / self.sample_rate
        if start > length:
            warn_once(f"{self.path}: a span starts at {start:g} s but the audio lasts {length:g} s")
            start = length
        stop = length if end is None else min(end, length)
        return round(start * self.sample_rate), round(stop * self.sample_rate)

    def _frame_blocks(self, size: int) -> Iterator[Floats]:
        for first in range(self._first, self._last, size):
            count = min(size, self._last - first)
            frames = self._frames(first, count)
            if len(frames):
                yield frames
            if len(frames) < count:  # an MP3's length is an estimate
                return

    def _frames(self, first: int, count: int) -> Floats:
        try:
            frames = self._decoder.read(first, count)
            return frames if self._channel is None else frames[:, [self._channel]]
        except (OSError, AudioError, MemoryError) as error:
            raise self._refusal(error) from None

    def _refusal(self, error: Exception) -> AudioError:
        if isinstance(error, OSError):
            return AudioError(f"{self.path}: {error.strerror or error}; check the path and its permissions")
        if isinstance(error, UnicodeEncodeError):
            return AudioError(f"{self.path}: the locale's encoding cannot spell this path; set PYTHONUTF8=1")
        if isinstance(error, MemoryError):
            return AudioError(f"{self.path}: too long to hold in memory; read it in blocks or spans")
        return AudioError(f"{self.path}: {error}")


def read_audio(
    path: StrPath, start: float = 0.0, end: float | None = None, channel: int | None = None
) -> tuple[Floats, int]:
    """The samples and sample rate of a file, or of its span from `start` to `end` seconds."""
    with AudioFile(path, start, end, channel) as audio:
        return audio.read(), audio.sample_rate


def as_mono(samples: ArrayLike) -> Floats:
    """Contiguous mono samples from integers or floats. Channels lie along the shorter of two axes."""
    try:
        array = np.asarray(samples)
    except ValueError:
        raise AudioError("the channels differ in length; pass a rectangular array of samples") from None
    if array.dtype.kind not in "iuf":
        raise AudioError(
            f"samples must be integers or floats, not {array.dtype.name}; "
            "for raw bytes, pass numpy.frombuffer(data, 'int16')"
        )
    if array.ndim not in (1, 2) or (array.ndim == 2 and min(array.shape) > MAX_ARRAY_CHANNELS):
        raise AudioError(
            f"an array of shape {array.shape} is not audio; "
            f"pass samples, or samples by at most {MAX_ARRAY_CHANNELS} channels"
        )
    if array.size == 0:
        return np.empty(0, np.float32)
    with np.errstate(over="ignore"):
        floats = np.ascontiguousarray(array, np.float32)
    if array.dtype.kind != "f":
        bits = 8 * array.itemsize
        if bits == 64:  # Python's integers do not say how wide the samples were
            bits = 16 if np.abs(floats).max() <= 2**15 else 32
        floats *= 2.0 ** (1 - bits)
        if array.dtype.kind == "u":
            floats -= 1
    else:
        check_floats(floats)
    if floats.ndim == 1:
        return floats
    return _mix(floats if floats.shape[0] >= floats.shape[1] else floats.T)


def resample(samples: Floats, from_rate: int, to_rate: int) -> Floats:
    """Mono samples at another rate, with no delay."""
    if from_rate == to_rate:
        return samples
    _check_rate(from_rate)
    _check_rate(to_rate)
    import soxr

    resampled: Floats = soxr.resample(np.ascontiguousarray(samples, np.float32), from_rate, to_rate)
    return resampled


def write_audio(path: StrPath, samples: ArrayLike, sample_rate: int) -> None:
    """Write 16-bit mono, clipped at full scale: FLAC if the name ends in `.flac`, else WAV."""
    import soundfile

    _check_rate(sample_rate)
    suffix = Path(path).suffix.lower()
    if suffix in (".mp3", ".ogg", ".opus", ".m4a"):
        raise AudioError(f"{path}: lossy formats are not written; name it .wav or .flac")
    integers = np.rint(as_mono(samples).clip(-1, 1 - 2.0**-15) * 2**15).astype(np.int16)
    # libsndfile seeks back to the header, which a pipe does not allow.
    encoded = io.BytesIO()
    soundfile.write(encoded, integers, sample_rate, "PCM_16", format="FLAC" if suffix == ".flac" else "WAV")
    with atomic_write(path) as file:
        file.write(encoded.getbuffer())


def _check_rate(rate: int) -> None:
    if not MIN_SAMPLE_RATE <= rate <= MAX_SAMPLE_RATE:
        raise AudioError(
            f"a sample rate of {rate} Hz is not supported; use {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz"
        )


def _mix(frames: Floats) -> Floats:
    if frames.shape[1] == 1:
        return frames[:, 0]
    blocks = (frames[first : first + _SURVEY_FRAMES] for first in range(0, len(frames), _SURVEY_FRAMES))
    return frames @ _channel_weights(blocks, frames.shape[1])


def _channel_weights(blocks: Iterable[Floats], channels: int) -> Floats:
    """A mix in which copies of one signal, at any gain or polarity, add up to the loudest of them.

    A plain mean would halve speech that is in one channel and cancel speech in opposite phase.
    """
    covariance = np.zeros((channels, channels))
    for block in blocks:
        centred = block - block.mean(axis=0, dtype=np.float64)
        covariance += centred.T @ centred
    levels = np.sqrt(covariance.diagonal())
    loudest = levels.argmax()
    if levels[loudest] == 0:
        return np.full(channels, 1 / channels, np.float32)
    gains = levels / levels[loudest]
    gains[gains < _FAINT_CHANNEL] = 0
    gains[covariance[loudest] < _OPPOSITE_PHASE * levels * levels[loudest]] *= -1
    weights: Floats = (gains / (gains @ gains)).astype(np.float32)
    return weights
