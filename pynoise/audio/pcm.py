"""Samples of a fixed size, which can be decoded from any frame on."""

import io
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pynoise.audio.samples import check_floats
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError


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
        if self.subtype == "PCM_16":  # so common that start-up is spared the import of soundfile
            samples = np.frombuffer(data, "<i2", count).astype(np.float32)
            samples *= 2.0**-15
        elif self.subtype in ("PCM_24_LOW", "PCM_24_HIGH"):  # libsndfile misreads these
            samples = self._left_justified(np.frombuffer(data, "<i4", count)).astype(np.float32)
            samples *= 2.0**-31
        else:
            import soundfile

            try:
                samples, _ = soundfile.read(
                    io.BytesIO(data),
                    dtype="float32",
                    format="RAW",
                    subtype=self.subtype,
                    endian="LITTLE",
                    channels=self.channels,
                    samplerate=self.sample_rate,
                )
            except RuntimeError:
                raise AudioError(f"{self.channels} channels cannot be read; save fewer") from None
            check_floats(samples)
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
