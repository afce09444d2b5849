"""Results as tables and as JSON. Each writer streams its rows."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

import msgspec

from pynoise.corpus import Utterance, write_table
from pynoise.errors import PynoiseError
from pynoise.results.result import Result

Outcome = Result | Sequence[Result] | PynoiseError
"""What came of one input: its result, a result for each of its sentences, or why it could not be decoded."""

COLUMNS = ("id", "text", "tags", "conditions", "error")


class Row(NamedTuple):
    utterance: Utterance
    result: Result
    error: str | None = None


def results_of(outcome: Outcome) -> Sequence[Result]:
    """The outcome's results, of which a failure has none."""
    return [outcome] if isinstance(outcome, Result) else [] if isinstance(outcome, PynoiseError) else outcome


def write_delimited(file: TextIO, rows: Iterable[Row], delimiter: str, spans: bool) -> None:
    """TSV or CSV. `spans` adds the columns `start` and `end`."""

    def cells(row: Row) -> Iterator[object]:
        utterance, result, error = row
        conditions = " ".join(word.condition for word in result.words if word.condition)
        yield from (utterance.id, result.text, " ".join(result.tags), conditions, error)
        if spans:
            yield from (None, None) if error else (f"{result.start:.3f}", f"{result.end:.3f}")

    write_table(file, (*COLUMNS, "start", "end") if spans else COLUMNS, map(cells, rows), delimiter)


def write_jsonl(file: TextIO, rows: Iterable[Row]) -> None:
    """JSON Lines: an object for each row."""
    file.writelines(map(_row_line, rows))


def write_json(file: TextIO, rows: Iterable[Row]) -> None:
    """One JSON array, with the objects of `write_jsonl` each on its own line."""
    file.write("[")
    for number, row in enumerate(rows):
        file.write((",\n" if number else "\n") + _row_line(row).rstrip("\n"))
    file.write("\n]\n")


def _row_line(row: Row) -> str:
    return json_line(row.result, id=row.utterance.id, **({"error": row.error} if row.error else {}))


def json_line(result: Result, **first: object) -> str:
    """A result as one line of JSON, after the fields `first`. Numbers are rounded to three places."""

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
