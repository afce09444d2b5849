"""Audio that can only be decoded in order, unpacked once so that any span of it can be read."""

import functools
import os
import threading
import weakref
from collections.abc import Callable, Generator
from contextlib import closing
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray

from pynoise.audio.pcm import Pcm, PcmDecoder
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError

Blocks = Generator[tuple[NDArray[np.int16], int], None, None]
"""At least one block of frames × channels, each with the same channels and rate in Hz."""

MAX_UNPACKED_BYTES = 16 * 2**30

_BYTES_IN_MEMORY = 2**21
_RECORDINGS_KEPT = 8


class Unpacked:
    """A decoder of `blocks`, which it holds as 16-bit samples, in a temporary file if they are long."""

    def __init__(self, blocks: Blocks) -> None:
        file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, file.close)
        with closing(blocks):
            for frames, self.sample_rate in blocks:
                self.channels = frames.shape[1]
                try:
                    file.write(frames.astype("<i2", copy=False).tobytes())
                except OSError as error:
                    raise AudioError(
                        f"it cannot be unpacked ({error.strerror}); set TMPDIR to a folder with more room"
                    ) from None
                if file.tell() > MAX_UNPACKED_BYTES:
                    raise AudioError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB; divide it")
        self._decoder = PcmDecoder(file, Pcm("PCM_16", 2, self.channels, self.sample_rate), 0, file.tell())
        self.frames = self._decoder.frames
        self._lock = threading.Lock()

    def read(self, first: int, count: int, /) -> Floats:
        """Up to `count` frames × channels, from frame `first` on. Threads may share it."""
        with self._lock:
            return self._decoder.read(first, count)


def unpack(file: IO[bytes], decode: Callable[[], Blocks], *, keep: bool) -> Unpacked:
    """Unpack `file` with `decode`. With `keep`, the next spans of the same file on disk reuse the work."""
    if not keep:
        return Unpacked(decode())
    status = os.fstat(file.fileno())
    # A forked process must not share the temporary file's position with its parent.
    slot = _slot(os.getpid(), file.name, status.st_ino, status.st_size, status.st_mtime_ns)
    with slot.lock:
        slot.unpacked = slot.unpacked or Unpacked(decode())
        return slot.unpacked


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.unpacked: Unpacked | None = None


@functools.lru_cache(_RECORDINGS_KEPT)
def _slot(*identity: object) -> _Slot:
    return _Slot()
