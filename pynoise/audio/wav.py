"""WAV, from files and pipes alike.

libsndfile cannot follow a pipe as it fills, and believes a length of 0, so the header is read here.
"""

import functools
import struct
from typing import IO, NamedTuple

from pynoise.audio.formats import LEAST_PLACEHOLDER, WAV, refuse_appended, warn_cut_short
from pynoise.audio.pcm import Pcm
from pynoise.audio.views import read_exactly
from pynoise.errors import AudioError, warn_once

_INTEGER, _FLOAT, _ALAW, _ULAW, _EXTENSIBLE = 1, 3, 6, 7, 0xFFFE
# By the encoding and the bytes in a sample.
_SUBTYPES = {
    (_INTEGER, 1): "PCM_U8",
    (_INTEGER, 2): "PCM_16",
    (_INTEGER, 3): "PCM_24",
    (_INTEGER, 4): "PCM_32",
    (_FLOAT, 4): "FLOAT",
    (_FLOAT, 8): "DOUBLE",
    (_ALAW, 1): "ALAW",
    (_ULAW, 1): "ULAW",
}
_TELEPHONE_CODECS = (0x02, 0x11, 0x31, 0x38, 0x40)  # Microsoft and IMA ADPCM, GSM, NMS ADPCM, G.721

_MOST_CHUNKS = 100  # a damaged file may look like millions of empty ones
_MOST_STRAY_BYTES = 1024


class WavHeader(NamedTuple):
    """What comes before a WAV's samples."""

    pcm: Pcm | None
    """None if the samples are compressed."""
    is_telephone_codec: bool
    stated_bytes: int


def read_header(file: IO[bytes]) -> WavHeader:
    """Read from the start of `file` to its first sample, without seeking. Raises `AudioError`."""
    read_exactly(file, 12)
    description = b""
    for _ in range(_MOST_CHUNKS):
        if len(chunk := read_exactly(file, 8)) < 8:
            break
        name, size = struct.unpack("<4sI", chunk)
        if name == b"data" and len(description) >= 16:
            return WavHeader(*_parse(description), size)
        size += size % 2
        if name == b"fmt ":
            description = read_exactly(file, min(size, 40))
            size -= len(description)
        while size and (skipped := file.read(min(size, 2**20))):
            size -= len(skipped)
    raise AudioError("its WAV header is damaged or cut short; copy it again, or convert it anew")


def measure_data(file: IO[bytes], header: WavHeader, name: str) -> int:
    """The true length in bytes of the samples that start at the position of `file`, which is then moved.

    Warns if samples are missing or left over, and raises `AudioError` if a second WAV follows.
    """
    start, stated = file.tell(), header.stated_bytes
    size = file.seek(0, 2)
    rest = size - start
    if rest == stated or (stated >= LEAST_PLACEHOLDER and rest < stated):
        return rest
    if rest < stated:
        warn_cut_short(name)
        return rest
    end = _skip_tags(file, start + stated + stated % 2, size)
    if end < size and (stated == 0 or stated >= LEAST_PLACEHOLDER):
        return rest
    refuse_appended(file, WAV, end - 1)
    file.seek(end)
    if size - end > _MOST_STRAY_BYTES and any(file.read(2**16)):
        warn_once(
            f"{name}: {size - end} bytes are left over after the length that its header states; "
            "words may be missing, so rewrite it with `sox --ignore-length`"
        )
    return stated


def _skip_tags(file: IO[bytes], position: int, size: int) -> int:
    """The first offset from `position` on that is not within a chunk of metadata."""
    for _ in range(_MOST_CHUNKS):
        file.seek(position)
        chunk = file.read(8)
        length = int.from_bytes(chunk[4:], "little")
        if chunk.startswith((b"ID3", b"APETAGEX")):  # taggers append these outside any chunk
            return size
        if not chunk[:4].strip(b" _").isalnum() or chunk[:4] == b"RIFF" or position + 8 + length > size:
            break
        position += 8 + length + length % 2
    return position


@functools.lru_cache(maxsize=16)  # a corpus has few layouts
def _parse(description: bytes) -> tuple[Pcm | None, bool]:
    """The first two fields of a `WavHeader`, from a `fmt ` chunk."""
    encoding, channels, rate, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", description)
    valid_bits = bits
    if encoding == _EXTENSIBLE and len(description) >= 40:
        valid_bits, _, encoding = struct.unpack_from("<HIH", description, 18)
    if not channels:
        raise AudioError("its WAV header states no channels; copy it again, or convert it anew")
    if encoding == _INTEGER and bits > 32:
        raise AudioError(
            f"its {bits}-bit integer samples are wider than 32 bits; save it as 16-bit or float WAV"
        )
    width = (bits + 7) // 8
    subtype = _SUBTYPES.get((encoding, width))
    if (encoding, valid_bits, frame_bytes) == (_INTEGER, 24, 4 * channels):
        subtype, width = "PCM_24_LOW" if bits == 24 else "PCM_24_HIGH", 4
    pcm = Pcm(subtype, width, channels, rate) if subtype else None
    return pcm, encoding in _TELEPHONE_CODECS
