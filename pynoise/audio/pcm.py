"""Samples of a fixed size, which can be decoded from any frame on."""

import functools
import io
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pynoise.audio.samples import to_floats
from pynoise.core.arrays import Floats

_TYPES = {
    **dict.fromkeys(("PCM_U8", "ULAW", "ALAW"), "u1"),
    **dict.fromkeys(("PCM_32", "PCM_24_LOW", "PCM_24_HIGH"), "<i4"),
    "PCM_16": "<i2",
    "PCM_24": "V3",
    "FLOAT": "<f4",
    "DOUBLE": "<f8",
}


class Pcm(NamedTuple):
    """The layout of interleaved, little-endian samples."""

    subtype: str
    """libsndfile's name, or `PCM_24_LOW` or `PCM_24_HIGH` for 24 bits at that end of 4 bytes."""
    sample_bytes: int
    channels: int
    sample_rate: int

    @property
    def frame_bytes(self) -> int:
        """The size of one sample of each channel."""
        return self.sample_bytes * self.channels

    def decode(self, data: bytes) -> Floats:
        """The whole frames in `data` × channels, at full scale 1. Raises `AudioError`."""
        count = len(data) // self.frame_bytes * self.channels
        stored = np.frombuffer(data, _TYPES[self.subtype], count)
        samples: Floats
        if self.subtype == "PCM_16":
            samples = stored.astype(np.float32)
            samples *= 2.0**-15
        elif self.subtype in ("ULAW", "ALAW"):
            samples = _companding_table(self.subtype)[stored]
        elif self.subtype == "PCM_24":
            samples = to_floats(np.pad(stored.view("u1").reshape(-1, 3), ((0, 0), (1, 0))).view("<i4"))
        elif self.subtype in ("PCM_24_LOW", "PCM_24_HIGH"):
            samples = to_floats(self._left_justified(stored))
        else:
            samples = to_floats(stored.copy())  # the bytes are read-only
        return samples.reshape(-1, self.channels)

    def _left_justified(self, samples: NDArray[np.int32]) -> NDArray[np.int32]:
        """Headers do not always tell which byte is padding, so the samples decide where they can."""
        high = samples >> 24
        if not np.isin(high, (0, -1)).all():
            return samples
        negative_but_padded_with_0 = not high.any() and (samples >> 23).any()
        is_low = self.subtype == "PCM_24_LOW" or negative_but_padded_with_0 or (samples & 0xFF).any()
        return samples << 8 if is_low else samples


class PcmDecoder:
    """Reads the `length` bytes of `pcm` samples that start at `offset` in `file`."""

    def __init__(self, file: IO[bytes], pcm: Pcm, offset: int, length: int) -> None:
        self._file, self._pcm, self._offset = file, pcm, offset
        self.sample_rate, self.channels = pcm.sample_rate, pcm.channels
        self.frames = length // pcm.frame_bytes

    def read(self, first: int, count: int, /) -> Floats:
        """Up to `count` frames × channels, from frame `first` on."""
        self._file.seek(self._offset + first * self._pcm.frame_bytes)
        return self._pcm.decode(self._file.read(count * self._pcm.frame_bytes))


@functools.cache
def _companding_table(subtype: str) -> Floats:
    """The sample that each byte of µ-law or A-law stands for."""
    import soundfile

    codes = io.BytesIO(bytes(range(256)))
    table: Floats = soundfile.read(
        codes, dtype="float32", format="RAW", subtype=subtype, channels=1, samplerate=8000
    )[0]
    return table
