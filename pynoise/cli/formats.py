"""Results as text. Each writer streams its rows."""

import json
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TextIO

import msgspec

from pynoise.corpus import write_table
from pynoise.results import Result


class Row(NamedTuple):
    id: str
    result: Result
    error: str | None = None
    start: float = 0.0
    """Where the utterance starts in its recording."""


def format_of(path: str | None, formats: Iterable[str]) -> str | None:
    """The one of `formats` that an output's suffix names."""
    return next((form for form in formats if (path or "").lower().endswith(f".{form}")), None)


def write_tsv(file: TextIO, rows: Iterable[Row]) -> None:
    def cells(row: Row) -> tuple[object, ...]:
        conditions = " ".join(word.condition for word in row.result.words if word.condition)
        return row.id, row.result.text, " ".join(row.result.tags), conditions, row.error

    write_table(file, ("id", "text", "tags", "conditions", "error"), map(cells, rows))


def write_jsonl(file: TextIO, rows: Iterable[Row]) -> None:
    for id_, result, error, _ in rows:
        file.write(json_line(result, id=id_, **({"error": error} if error else {})))


def json_line(result: Result, **first: object) -> str:
    def rounded(record: NamedTuple) -> dict[str, object]:
        return {
            key: round(value, 3) if isinstance(value, float) else value
            for key, value in record._asdict().items()
        }

    record = first | {"text": result.text, "words": [*map(rounded, result.words)], "tags": result.tags}
    record |= {"status": result.status, "slots": dict(result.slots)}
    record |= {"start": round(result.start, 3), "end": round(result.end, 3)}
    record["score"] = round(result.score, 3)
    record["in_vocabulary"] = round(result.in_vocabulary, 3)
    if result.alternatives:
        record["alternatives"] = [*map(rounded, result.alternatives)]
    if result.rejections:
        record["rejections"] = [*map(rounded, result.rejections)]
    try:
        return msgspec.json.encode(record).decode() + "\n"
    except UnicodeEncodeError:  # a file name that is not UTF-8, whose stray bytes `json` escapes
        return json.dumps(record, separators=(",", ":")) + "\n"


def write_ctm(file: TextIO, rows: Iterable[Row]) -> None:
    for row in rows:
        name = re.sub(r"\s|^;", "_", row.id)  # white space separates the fields, and ;; starts a comment
        for word in row.result.words:
            confidence = "" if word.confidence is None else f" {word.confidence:.3f}"
            start = word.start - row.start  # the id names the utterance, not its recording
            file.write(f"{name} 1 {start:.2f} {word.end - word.start:.2f} {word.text}{confidence}\n")


def textgrid(result: Result, start: float = 0.0) -> str:
    """Praat's long text format, with one tier of words. Its intervals must leave no gap."""
    intervals, now, end = [], round(start, 4), round(start + result.duration, 4)
    for word in result.words:
        if round(word.start, 4) > now:
            intervals.append((now, now := round(word.start, 4), ""))
        intervals.append((now, now := min(round(word.end, 4), end), word.text.replace('"', '""')))
    if now < end or not intervals:
        intervals.append((now, end, ""))
    span = [f"xmin = {intervals[0][0]}", f"xmax = {end}"]
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        *span,
        "tiers? <exists>",
        "size = 1",
    ]
    tier = ['class = "IntervalTier"', 'name = "words"', *span, f"intervals: size = {len(intervals)}"]
    for number, (first, last, text) in enumerate(intervals, 1):
        tier += [
            f"intervals [{number}]:",
            f"    xmin = {first}",
            f"    xmax = {last}",
            f'    text = "{text}"',
        ]
    return "\n".join([*lines, "item []:", "    item [1]:", *(f"        {line}" for line in tier)]) + "\n"


WRITERS: dict[str, Callable[[TextIO, Iterable[Row]], None]] = {
    "tsv": write_tsv,
    "jsonl": write_jsonl,
    "ctm": write_ctm,
}
