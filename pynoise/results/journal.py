"""A batch's outcomes, saved as they come, so that an interrupted run can carry on.

The journal is a hidden file beside the output. Its first line holds a digest of the options. Each later
line holds an input's digest and its outcome.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from pynoise.corpus import Utterance
from pynoise.errors import PynoiseError
from pynoise.files import StrPath, atomic_write, safe_filename
from pynoise.files.paths import Replaceable, naming_full_disk
from pynoise.results.formats import Outcome, results_of
from pynoise.results.result import Result

_MARK = b"pynoise journal "
_JOURNAL = Replaceable("a journal that pynoise wrote", lambda file: file.read(len(_MARK)) == _MARK)


class Journal:
    def __init__(self, path: Path, file: BinaryIO, count: int) -> None:
        self.path, self._file = path, file
        self.count = count
        """How many inputs are done."""

    def add(self, utterance: Utterance, outcome: Outcome) -> None:
        """Save the next input's outcome, where it outlasts this process."""
        saved = str(outcome) if isinstance(outcome, PynoiseError) else results_of(outcome)
        record = [_input_digest(utterance), msgspec.to_builtins(saved, enc_hook=float)]
        self._file.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")
        self._file.flush()
        self.count += 1

    def outcomes(self) -> Iterator[Outcome]:
        """The outcomes saved so far. Read them to the end before adding another."""
        self._file.seek(0)
        self._file.readline()
        for _, _, outcome in _records(self._file):
            yield outcome


@contextmanager
def open_journal(output: StrPath, options: object, resumed: Iterable[Utterance] | None) -> Iterator[Journal]:
    """The journal for `output`. It is removed when the block ends, unless that leaves work to resume.

    `options` is whatever decides the results, with a `repr` that is the same in every process. Given the
    batch's inputs as `resumed`, it keeps what an earlier run did; if that run had other options or inputs,
    it raises `PynoiseError`.
    """
    path = Path(output).resolve()
    path = path.with_name(f".{safe_filename(path.name)}.resume")
    header = _MARK + _digest(options).encode() + b"\n"
    count = 0
    # Each run writes a new file, so that two runs at once cannot interleave their lines.
    try:
        with atomic_write(path, only=_JOURNAL) as file:
            file.write(header)
            if resumed is not None and path.exists():
                for line in _earlier_lines(path, header, resumed):
                    file.write(line)
                    count += 1
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        error.filename = os.fspath(path if path.exists() else output)
        raise
    with naming_full_disk(output), path.open("a+b") as file:
        with suppress(OSError):  # it holds the results, so it is as private as the output
            path.chmod(Path(output).stat().st_mode)
        journal = Journal(path, file, count)
        try:
            yield journal
        except BaseException:
            if not journal.count:
                file.close()
                path.unlink(missing_ok=True)
            raise
    path.unlink(missing_ok=True)


def file_stamp(path: str) -> tuple[int, int] | None:
    """A file's size and time of change, which tell whether it is still the same. None if there is none."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def _earlier_lines(path: Path, header: bytes, utterances: Iterable[Utterance]) -> Iterator[bytes]:
    remedy = "repeat that run's command, or leave out --resume to start again"
    with path.open("rb") as file:
        if file.readline() not in (header, b""):
            raise PynoiseError(
                "cannot resume: the options, a file that they name, or pynoise's version "
                f"changed since the interrupted run; {remedy}"
            )
        inputs = iter(utterances)
        for number, (line, digest, _) in enumerate(_records(file), 1):
            utterance = next(inputs, None)
            if utterance is None or digest != _input_digest(utterance):
                name = f" ({utterance.id})" if utterance else ""
                raise PynoiseError(
                    f"cannot resume: input {number}{name} is not what the interrupted run decoded; {remedy}"
                )
            yield line


def _records(file: BinaryIO) -> Iterator[tuple[bytes, str, Outcome]]:
    """Each line with its digest and outcome, up to the first that a crash left unfinished."""
    for line in file:
        try:
            digest, saved = json.loads(line)
            outcome = PynoiseError(saved) if isinstance(saved, str) else msgspec.convert(saved, list[Result])
        except (ValueError, TypeError, msgspec.ValidationError):
            return
        if line.endswith(b"\n"):
            yield line, digest, outcome


def _input_digest(utterance: Utterance) -> str:
    return _digest((utterance, file_stamp(utterance.audio)))


def _digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=12).hexdigest()
