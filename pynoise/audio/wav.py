"""A WAV's `fmt ` chunk, for files and for pipes."""

import struct
from typing import NamedTuple

PCM, FLOAT = 1, 3
_EXTENSIBLE = 0xFFFE


class WavFormat(NamedTuple):
    encoding: int
    channels: int
    sample_rate: int
    frame_bytes: int
    bits: int
    valid_bits: int
    """Fewer than `bits` where the header says that samples are padded."""

    @classmethod
    def parse(cls, chunk: bytes) -> "WavFormat | None":
        """None if the chunk is too short."""
        if len(chunk) < 16:
            return None
        encoding, channels, rate, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", chunk)
        valid_bits = bits
        if encoding == _EXTENSIBLE and len(chunk) >= 40:
            valid_bits, _, encoding = struct.unpack_from("<HIH", chunk, 18)
        return cls(encoding, channels, rate, frame_bytes, bits, valid_bits)
