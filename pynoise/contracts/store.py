"""Arrays that wait in a temporary file, so that hours of speech need little memory."""

import math
import threading
import weakref
from dataclasses import dataclass
from typing import IO

import numpy as np

from pynoise.core.arrays import Floats

_BYTES_IN_MEMORY = 32 << 20


class Store:
    """Leaves its first 32 MB of arrays in memory. Its file goes when the last of its arrays does."""

    def __init__(self) -> None:
        self._room = _BYTES_IN_MEMORY
        self._file: IO[bytes] | None = None
        self.lock = threading.Lock()

    def put(self, array: "Floats | Stored") -> "Floats | Stored":
        """`array` itself while there is room, and after that its place in the file."""
        import tempfile

        if isinstance(array, Stored):
            return array
        with self.lock:
            self._room -= array.nbytes
            if self._room >= 0:
                return array
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="pynoise-")  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            offset = self._file.seek(0, 2)
            self._file.write(np.asarray(array, np.float32).tobytes())
            return Stored(self._file, self, offset, array.shape)


@dataclass(frozen=True, slots=True)
class Stored:
    """The place of one float32 array in a store's file."""

    file: IO[bytes]
    store: Store
    offset: int
    shape: tuple[int, ...]

    def read(self) -> Floats:
        """The array, read-only."""
        with self.store.lock:
            self.file.seek(self.offset)
            return np.frombuffer(self.file.read(4 * math.prod(self.shape)), np.float32).reshape(self.shape)
