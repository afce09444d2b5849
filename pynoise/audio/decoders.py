"""From the bytes of an audio file to frames. `pynoise.audio` is the public face.

libsndfile decodes everything but two kinds of WAV. It misreads 24-bit samples in 4 bytes. And 16-bit
WAV is common enough to earn a shortcut: a 3 s file takes 25 µs here and 103 µs through soundfile,
against about 600 µs to recognise it plainly, and start-up is spared the import of soundfile.
"""

import functools
import struct
from contextlib import ExitStack
from typing import IO, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pynoise.audio.wav import PCM, WavFormat
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError, warn_once

MAX_PIPE_BYTES = 4 * 2**30

# The core takes up to 1e9, and mixing channels and resampling can raise a peak.
_LARGEST_SAMPLE = 1e8
# Programs that cannot seek back to the header write 0, or a length from here up.
_LEAST_PLACEHOLDER = 0x7FFF0000


class Decoder(Protocol):
    sample_rate: int
    channels: int
    frames: int

    def read(self, first: int, count: int, /) -> Floats:
        """Up to `count` frames by channels, at full scale 1."""


def check_floats(samples: Floats) -> None:
    peak = max(samples.max(initial=0), -samples.min(initial=0))
    if not np.isfinite(peak):
        raise AudioError("some samples are NaN or infinite; mend their source, or use numpy.nan_to_num")
    if peak > _LARGEST_SAMPLE:
        raise AudioError(f"float samples reach {peak:.3g}, where full scale is 1; scale them down")


def open_decoder(file: IO[bytes], name: str, resources: ExitStack) -> Decoder:
    """A decoder for `file` that lasts until `resources` is closed."""
    if not file.seekable():
        file = _copy(file, resources)
    wav = _read_wav_header(file)
    if wav is None:
        return _Libsndfile(file, resources)
    if wav.data_bytes < wav.declared_bytes < _LEAST_PLACEHOLDER:
        warn_once(
            f"{name}: the file is cut short, with {wav.data_bytes} of its {wav.declared_bytes} bytes of "
            "audio; words may be missing, so copy it again"
        )
    form = wav.format
    if form.encoding == PCM:
        if form.bits > 32:
            raise AudioError(
                f"its {form.bits}-bit integer samples are wider than 32 bits; save it as 16-bit or float WAV"
            )
        bits = 24 if (form.valid_bits, form.bits) == (24, 32) else form.bits
        if form.channels and (bits, form.frame_bytes / form.channels) in ((16, 2), (24, 4)):
            return _PlainWav(file, wav)
    if wav.declared_bytes < wav.data_bytes:
        file.seek(0)
        file = _copy(file, resources)
        file.seek(wav.data_offset - 4)
        file.write(struct.pack("<I", min(wav.data_bytes, 0xFFFFFFFF)))
        file.flush()
    return _Libsndfile(file, resources)


def _copy(file: IO[bytes], resources: ExitStack) -> IO[bytes]:
    """A seekable copy, on disk so that memory stays flat."""
    from tempfile import TemporaryFile

    copy = resources.enter_context(TemporaryFile())  # noqa: SIM115
    while chunk := file.read(2**20):
        copy.write(chunk)
        if copy.tell() > MAX_PIPE_BYTES:
            raise AudioError(f"streamed audio is limited to {MAX_PIPE_BYTES >> 30} GiB; save it as FLAC")
    copy.seek(0)
    return copy


class _WavHeader(NamedTuple):
    format: WavFormat
    data_offset: int
    data_bytes: int
    declared_bytes: int


def _read_wav_header(file: IO[bytes]) -> _WavHeader | None:
    riff = file.read(12)
    if not riff:
        raise AudioError("the file is empty; record or copy it again")
    if riff[:4] != b"RIFF" or riff[8:] != b"WAVE":
        return None
    form, offset = None, 12
    for _ in range(100):  # a damaged file may look like millions of empty chunks
        if len(chunk := file.read(8)) < 8:
            break
        name, size = struct.unpack("<4sI", chunk)
        offset += 8
        if name == b"fmt ":
            form = WavFormat.parse(file.read(min(size, 40)))
        elif name == b"data" and form:
            rest = file.seek(0, 2) - file.seek(offset)
            placeholder = size >= _LEAST_PLACEHOLDER or (size == 0 and not _at_chunk(file, rest))
            data_bytes = rest if placeholder else min(size, rest)
            return _WavHeader(form, offset, data_bytes, size)
        offset = file.seek(offset + size + size % 2)
    return None


def _at_chunk(file: IO[bytes], rest: int) -> bool:
    """Whether tags follow, as in a WAV that truly has no samples."""
    chunk = file.read(8)
    return chunk[:4].rstrip().isalnum() and int.from_bytes(chunk[4:], "little") <= rest - 8


class _PlainWav:
    def __init__(self, file: IO[bytes], header: _WavHeader) -> None:
        self._file = file
        self._header = header
        self.sample_rate = header.format.sample_rate
        self.channels = header.format.channels
        self.frames = header.data_bytes // header.format.frame_bytes

    def read(self, first: int, count: int, /) -> Floats:
        header = self._header
        self._file.seek(header.data_offset + first * header.format.frame_bytes)
        data = self._file.read(count * header.format.frame_bytes)
        length = len(data) // header.format.frame_bytes * self.channels
        if header.format.bits == 16:
            samples = np.frombuffer(data, "<i2", length).astype(np.float32)
            samples *= 2.0**-15
        else:
            samples = _left_justified(np.frombuffer(data, "<i4", length)).astype(np.float32)
            samples *= 2.0**-31
        return samples.reshape(-1, self.channels)


def _left_justified(samples: NDArray[np.int32]) -> NDArray[np.int32]:
    """The standard pads a 24-bit sample's low byte, but ALSA and others pad the high one."""
    high, low = samples >> 24, samples & 0xFF
    padded_high = not high.any() or (low.any() and np.isin(high, (0, -1)).all())
    return samples << 8 if padded_high else samples


@functools.cache
def _sequential_sound_file() -> Any:
    from soundfile import SoundFile

    class SequentialSoundFile(SoundFile):  # type: ignore[misc]
        def seekable(self) -> bool:
            """Stop soundfile from seeking after each read, which is slow in FLAC and audible in MP3."""
            return False

        def flush(self) -> None:
            """Stop soundfile from syncing the disk on closing a file that was only read."""

    return SequentialSoundFile


class _Libsndfile:
    def __init__(self, file: IO[bytes], resources: ExitStack) -> None:
        self._file = file
        self._resources = resources
        self._open()
        self.sample_rate: int = self._sound.samplerate
        self.channels: int = self._sound.channels
        self.frames: int = self._sound.frames
        if self.frames >= 2**62:  # a FLAC or Ogg stream that does not state its length
            while len(self.read(self._position, 2**16)):
                pass
            self.frames = self._position
            self._open()

    def _open(self) -> None:
        self._file.seek(0)
        try:
            # Some versions close the descriptor on failure whatever they are told, so it gets its own.
            sound = _sequential_sound_file()(self._file)
        except RuntimeError as error:
            raise AudioError(
                f"not audio that can be read ({_cause(error)}); convert it to WAV or FLAC"
            ) from None
        self._sound = self._resources.enter_context(sound)
        self._position = 0

    def read(self, first: int, count: int, /) -> Floats:
        if count == 0:
            return np.empty((0, self.channels), np.float32)
        try:
            if first != self._position:
                self._sound.seek(first)
            frames: Floats = self._sound.read(count, "float32", always_2d=True)
        except RuntimeError as error:
            raise AudioError(f"the audio is damaged ({_cause(error)}); record or copy it again") from None
        self._position = first + len(frames)
        check_floats(frames)
        return frames


def _cause(error: RuntimeError) -> str:
    return str(getattr(error, "error_string", error)).removeprefix("Error : ").rstrip(".")
