"""Telling what pynoise wrote from every other file, so that a slip in an output's name destroys nothing."""

import json
import re
from dataclasses import fields
from typing import BinaryIO

from pynoise.files.paths import Replaceable
from pynoise.results import ctm
from pynoise.results.formats import COLUMNS
from pynoise.results.result import Result

_HEAD_BYTES = 2**16
_LONGEST_LINE_BYTES = 2**28
_OPENINGS = (
    "[\t,]".join(COLUMNS) + "(?:[\t,]start[\t,]end)?\n",
    ctm.MARK,
    r"\[\n\]\n\Z",  # JSON with no rows
    r'\{\n "baseline": .*\n "bootstrap": \{\n',  # evaluate --json
    # evaluate --html
    r"<!doctype html>\n(?:.*\n){4}<style>\nbody \{ font: 15px/1.5 system-ui, sans-serif; color: #1c2024;",
)
_RECORD_KEYS = {"id", "error", "text", "end", *(field.name for field in fields(Result))}
# Version 0.1.0 did not mark its CTM. Without these three-place confidences, it looks like a reference.
_UNMARKED_CTM_LINE = rb"\S+ 1 \d+\.\d\d \d+\.\d\d \S+ [01]\.\d{3}\n"


def _holds_results(file: BinaryIO) -> bool:
    head = file.read(_HEAD_BYTES)
    if re.match("|".join(_OPENINGS).encode(), head):
        return True
    if match := re.match(rb'(?:\[\n)?(?=\{"id":")', head):
        file.seek(match.end())
        return _is_result_record(file.readline(_LONGEST_LINE_BYTES).rstrip(b",\n"))
    file.seek(0)
    return all(
        re.fullmatch(_UNMARKED_CTM_LINE, line) for line in iter(lambda: file.readline(_HEAD_BYTES), b"")
    )


def _is_result_record(line: bytes) -> bool:
    """A record with other fields, such as `audio`, has been made into someone's own data."""
    try:
        keys = json.loads(line).keys()
    except (ValueError, RecursionError):
        return False
    return bool({"words", "tags", "score", "in_vocabulary"} <= keys <= _RECORD_KEYS)


def _holds_model(file: BinaryIO) -> bool:
    return file.read(64)[8:].startswith(b'{"__metadata__":{"pynoise":')


RESULTS = Replaceable("results that pynoise wrote", _holds_results)
MODEL = Replaceable("a pynoise model", _holds_model)
