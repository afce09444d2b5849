"""Audio as it arrives: from a pipe, or from a microphone."""

import itertools
import logging
import queue
import struct
from collections.abc import Iterator
from io import BufferedIOBase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pynoise.audio.wav import FLOAT, PCM, WavFormat
from pynoise.errors import AudioError

Chunks = Iterator[NDArray[Any]]

_READ_BYTES = 1 << 14
_SAMPLE_TYPES = {(PCM, 8): "u1", (PCM, 16): "<i2", (PCM, 24): "V3", (PCM, 32): "<i4", (FLOAT, 32): "<f4"}
_OTHER_CONTAINERS = (b"fLaC", b"OggS", b"NIST", b"FORM", b"RIFX", b"RF64", b"ID3\x03", b"ID3\x04")


def from_pipe(pipe: BufferedIOBase, raw_rate: int | None) -> tuple[Chunks, int]:
    """WAV, or else signed 16-bit little-endian mono at `raw_rate`, and its sample rate.

    libsndfile waits for whole blocks and trusts the header's length, so a live WAV is read here.
    """
    start = pipe.read(4)
    if start == b"RIFF":
        sample_type, channels, rate = _read_wav_header(pipe)
        return _frames(pipe, b"", sample_type, channels), rate
    if start in _OTHER_CONTAINERS:
        raise AudioError(
            "standard input: only WAV or raw samples can be streamed; use `pynoise decode` for this"
        )
    if raw_rate is None:
        raise AudioError(
            "standard input is not WAV; for raw 16-bit mono samples, give their rate with --rate"
        )
    return _frames(pipe, start, "<i2", 1), raw_rate


def _read_wav_header(pipe: BufferedIOBase) -> tuple[str, int, int]:
    form = None
    try:
        pipe.read(8)
        while (chunk := struct.unpack("<4sI", pipe.read(8)))[0] != b"data" and chunk[1] < 1 << 24:
            body = pipe.read(chunk[1] + chunk[1] % 2)
            if chunk[0] == b"fmt ":
                form = WavFormat.parse(body)
    except struct.error:
        raise AudioError(
            "standard input: the WAV header is cut short; check the program that writes it"
        ) from None
    sample_type = _SAMPLE_TYPES.get((form.encoding, form.bits)) if form else None
    if chunk[0] != b"data" or form is None or sample_type is None or not 1 <= form.channels <= 64:
        raise AudioError(
            "standard input: the WAV must hold plain integers or floats; convert it to 16-bit PCM"
        )
    return sample_type, form.channels, form.sample_rate


def _frames(pipe: BufferedIOBase, waiting: bytes, sample_type: str, channels: int) -> Chunks:
    size = np.dtype(sample_type).itemsize * channels
    for data in itertools.chain([b""], iter(lambda: pipe.read1(_READ_BYTES), b"")):
        waiting += data
        whole, waiting = waiting[: len(waiting) // size * size], waiting[len(waiting) // size * size :]
        if sample_type == "V3":  # the top two bytes are plenty
            yield np.frombuffer(whole, "u1").reshape(-1, 3)[:, 1:].copy().view("<i2").reshape(-1, channels)
        else:
            yield np.frombuffer(whole, sample_type).reshape(-1, channels)


def from_microphone(device: str | None, rate: int | None) -> tuple[Chunks, int]:
    """The named or default input device, at `rate` or else its own."""
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        raise AudioError(
            f'a microphone needs the extra ({error}): pip install ".[microphone]", and PortAudio; '
            "or pipe audio to standard input"
        ) from None
    arrived: queue.SimpleQueue[tuple[NDArray[Any], Any]] = queue.SimpleQueue()
    try:
        # A callback loses nothing while the recogniser is busy.
        stream = sounddevice.InputStream(
            rate,
            device=int(device) if device and device.isdecimal() else device,
            channels=1,
            callback=lambda samples, count, time, status: arrived.put((samples.copy(), status)),
        )
    except (sounddevice.PortAudioError, ValueError) as error:
        raise AudioError(
            f"the microphone cannot be opened ({error}); list devices with `python -m sounddevice`"
        ) from None

    def chunks() -> Chunks:
        with stream:
            while stream.active or not arrived.empty():
                try:
                    samples, status = arrived.get(timeout=0.5)
                except queue.Empty:
                    continue
                if status:
                    logging.getLogger("pynoise").warning("the microphone reports %s", status)
                yield samples

    return chunks(), round(stream.samplerate)
