"""Writing files without harming the ones that are there."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

StrPath = str | os.PathLike[str]

_MAX_NAME_BYTES = 200  # of the usual 255, which leaves room for a suffix
_UNSAFE = re.compile(
    r"[^\w .,+=@-] | ^[ .-] | [ .]\Z | ^(?=(?:con|prn|aux|nul|com\w|lpt\w)[ ]*(?:\.|\Z)).",
    re.VERBOSE | re.IGNORECASE,
)


class Replaceable(NamedTuple):
    """The kind of file that an output may take the place of, beside an empty one."""

    name: str
    matches: Callable[[BinaryIO], bool]


@contextmanager
def atomic_write(path: StrPath, only: Replaceable | None = None) -> Iterator[BinaryIO]:
    """Give a binary file that takes the place of `path` only if the block ends without an error.

    A place that cannot be written raises `OSError` on entry, as in `check_output`. Devices and pipes are
    written directly.
    """
    with naming_full_disk(path), _open_stream(path) if is_stream(path) else _replacing(path, only) as file:
        yield file


def check_output(path: StrPath, only: Replaceable | None) -> None:
    """Raise `PermissionError` for a read-only file, and `FileExistsError` for one not of the kind `only`."""
    if not Path(path).is_file():
        return
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    if only and Path(path).stat().st_size:
        with Path(path).open("rb") as file:
            if not only.matches(file):
                cause = f"exists and is not {only.name}; write elsewhere, or remove it"
                raise FileExistsError(errno.EEXIST, cause, os.fspath(path))


@contextmanager
def naming_full_disk(path: StrPath) -> Iterator[None]:
    """Add `path` to the error of a write that found no room, which names no file."""
    try:
        yield
    except OSError as error:
        if error.filename is None and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = os.fspath(path)
        raise


def is_stream(path: StrPath) -> bool:
    """Whether renaming a file over `path` would cut off whoever is reading it, as with a pipe or a device."""
    try:
        mode = Path(path).stat().st_mode
    except FileNotFoundError:
        return False
    return not stat.S_ISREG(mode) or Path(path).parent == Path("/dev/fd") or bool(_standard_descriptor(path))


def _standard_descriptor(path: StrPath) -> int | None:
    status = Path(path).stat()
    for descriptor in (1, 2):
        with suppress(OSError):  # the stream may be closed
            if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


def _open_stream(path: StrPath) -> BinaryIO:
    descriptor = _standard_descriptor(path)
    return os.fdopen(os.dup(descriptor), "wb") if descriptor else Path(path).open("ab")


@contextmanager
def _replacing(path: StrPath, only: Replaceable | None) -> Iterator[BinaryIO]:
    check_output(path, only)
    target = Path(path).resolve()
    exists = target.exists()
    draft = target.with_name(f".pynoise-{os.urandom(8).hex()}.part")
    try:
        file = draft.open("xb")
    except OSError as error:
        error.filename = os.fspath(path)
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
        check_output(path, only)  # another file may have come there meanwhile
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
