"""Writing files without harming the ones that are there."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]

_MAX_NAME_BYTES = 200  # of the usual 255, which leaves room for a suffix
_UNSAFE = re.compile(
    r"[^\w .,+=@-] | ^[ .-] | [ .]\Z | ^(?=(?:con|prn|aux|nul|com\w|lpt\w)[ ]*(?:\.|\Z)).",
    re.VERBOSE | re.IGNORECASE,
)

input_guard: ContextVar[Callable[[StrPath], None]] = ContextVar("input_guard")
"""Sees each input before it is read, and may raise. Only the readers know which files an input leads to."""


def announce_input(path: StrPath) -> None:
    if guard := input_guard.get(None):
        guard(path)


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Give a binary file that takes the place of `path` only if the block ends without an error.

    A place that cannot be written raises OSError on entry. Devices and pipes are written directly.
    """
    try:
        with _open_stream(Path(path)) or _replacing(Path(path)) as file:
            yield file
    except OSError as error:
        if error.filename is None and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = os.fspath(path)
        raise


def first_bytes(path: StrPath) -> bytes:
    """Enough of a regular file to tell its kind, or nothing if there is none."""
    if not Path(path).is_file():
        return b""
    with Path(path).open("rb") as file:
        return file.read(1024)


def _open_stream(path: Path) -> BinaryIO | None:
    """Open `path` if renaming a file over it would cut off whoever is reading it."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    for descriptor in (1, 2):
        with suppress(OSError):  # the stream may be closed
            if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return os.fdopen(os.dup(descriptor), "wb")
    if stat.S_ISREG(status.st_mode) and path.parent != Path("/dev/fd"):
        return None
    return path.open("ab")


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()
    exists = target.exists()
    if exists and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    draft = target.with_name(f".pynoise-{os.urandom(8).hex()}.part")
    try:
        file = draft.open("xb")
    except OSError as error:
        error.filename = str(path)
        raise
    try:
        with file:
            if exists:
                with suppress(OSError):  # some file systems have no permissions
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            # A text wrapper may have closed the file. A new file has nothing to lose in a crash.
            if exists and not file.closed:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def safe_filename(text: str) -> str:
    """A name for one file that is harmless on every system. Different texts give different names."""
    name = _UNSAFE.sub(lambda match: "%" + match[0].encode(errors="surrogatepass").hex("%").upper(), text)
    encoded = name.encode()
    if len(encoded) > _MAX_NAME_BYTES:
        from hashlib import sha256

        return f"{encoded[: _MAX_NAME_BYTES - 33].decode(errors='ignore')}~{sha256(encoded).hexdigest()[:32]}"
    return name or "%"
