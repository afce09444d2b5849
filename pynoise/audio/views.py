"""File objects to hand to the libraries: part of a file, and a pipe that can be read again."""

import io
from typing import IO, Any, cast


def read_exactly(file: IO[bytes], count: int) -> bytes:
    """`count` bytes, or fewer only at the end. A pipe may give them a few at a time."""
    data = file.read(count)
    while len(data) < count and (more := file.read(count - len(data))):
        data += more
    return data


def window(file: IO[bytes], start: int = 0) -> IO[bytes]:
    """The part of a seekable `file` from `start` on."""
    return cast(IO[bytes], _Window(file, start))


class Rewindable(io.RawIOBase):
    """An unbuffered `pipe` that can go back to its start until `forget` is called.

    A read gives what has arrived, and does not wait for more.
    """

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._seen, self._remembers = pipe, io.BytesIO(), True

    def rewind(self) -> None:
        """Read everything again."""
        self._seen.seek(0)

    def forget(self) -> None:
        """Stop remembering what is read."""
        self._remembers = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        if not (data := self._seen.read(len(buffer))):
            data = self._pipe.read(len(buffer))
            if self._remembers:
                self._seen.write(data)
        buffer[: len(data)] = data
        return len(data)


class _Window(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int) -> None:
        self._file, self._start = file, start
        self._size = file.seek(0, io.SEEK_END) - start
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = 0, /) -> int:
        # A damaged header may send a library anywhere, and an error cannot cross its C code.
        self._position = min(max(0, offset + (0, self._position, self._size)[whence]), 2**62)
        return self._position

    def readinto(self, buffer: Any, /) -> int:
        self._file.seek(self._start + min(self._position, self._size))
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
