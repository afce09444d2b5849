"""The one way out for results."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import PurePath
from typing import Literal, TextIO, get_args

from pynoise.corpus import Utterance
from pynoise.errors import PynoiseError
from pynoise.files import StrPath, atomic_write
from pynoise.results.ctm import write_ctm
from pynoise.results.formats import Outcome, Row, results_of, write_delimited, write_json, write_jsonl
from pynoise.results.ownership import RESULTS
from pynoise.results.result import Result
from pynoise.results.textgrid import textgrid

Format = Literal["tsv", "csv", "jsonl", "json", "ctm", "textgrid"]

_FORMATS: tuple[Format, ...] = get_args(Format)


def write_results(
    output: StrPath | TextIO,
    outcomes: Iterable[tuple[Utterance | StrPath, Outcome]],
    format: Format | None = None,
    *,
    spans: bool = False,
) -> None:
    """Write results as `pynoise decode` and `pynoise align` do.

    Args:
        output: A path, or an open text file. A path is written whole or not at all, and replaces only an
            empty file or results that pynoise wrote.
        outcomes: Pairs of an input and what came of it. The input is an `Utterance`, or a name or path to
            use as its id. What came of it is a `Result`, a list of them, or an error.
        format: `tsv`, `csv`, `jsonl`, `json`, `ctm`, or for exactly one result `textgrid`. The default is
            what the path's suffix names, and `tsv` for `.txt`, no suffix or an open file.
        spans: Whether `tsv` and `csv` get the columns `start` and `end`, in seconds. JSON always has them.

    Raises:
        FileExistsError: The path holds some other file.
        ValueError: The format or suffix is unknown, or a TextGrid is not given exactly one result.
    """
    if format is None:
        format = format_of(output, _FORMATS, "tsv") if isinstance(output, str | os.PathLike) else "tsv"
    if format not in _FORMATS:
        raise ValueError(f"format must be one of {', '.join(_FORMATS)}, not {format!r}")
    rows = _rows(outcomes)
    with open_results(output) if isinstance(output, str | os.PathLike) else nullcontext(output) as file:
        match format:
            case "tsv" | "csv":
                write_delimited(file, rows, "\t" if format == "tsv" else ",", spans)
            case "jsonl":
                write_jsonl(file, rows)
            case "json":
                write_json(file, rows)
            case "ctm":
                write_ctm(file, rows)
            case "textgrid":
                row = next(rows, None)
                if row is None or row.error or next(rows, None):
                    raise ValueError("a TextGrid holds exactly one result")
                file.write(textgrid(row.result))
        file.flush()


def format_of(path: StrPath, formats: tuple[Format, ...], default: Format) -> Format:
    """The one of `formats` that the suffix names, or `default` for `.txt` or none. Raises `ValueError`."""
    suffix = PurePath(path).suffix.lower().removeprefix(".").replace("ndjson", "jsonl")
    if suffix in ("", "txt"):
        return default
    if suffix not in formats:
        known = ", ".join(f".{each}" for each in formats)
        raise ValueError(f"{path}: results cannot be written as .{suffix}; end the name in one of {known}")
    return suffix


@contextmanager
def open_results(path: StrPath) -> Iterator[TextIO]:
    """A UTF-8 file that replaces `path` once it is whole, if that is empty or results that pynoise wrote."""
    with atomic_write(path, only=RESULTS) as binary:
        file = io.TextIOWrapper(binary, encoding="utf-8", errors="surrogateescape", newline="")
        yield file
        file.detach()


def _rows(outcomes: Iterable[tuple[Utterance | StrPath, Outcome]]) -> Iterator[Row]:
    for source, outcome in outcomes:
        utterance = source if isinstance(source, Utterance) else Utterance(os.fspath(source), "")
        if isinstance(outcome, PynoiseError):
            yield Row(utterance, Result(), str(outcome))
        for result in results_of(outcome):
            yield Row(utterance, result)
