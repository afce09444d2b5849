"""Manifests: tables with a row for each utterance."""

# pathlib costs more for each row than the rest of reading it.
# ruff: noqa: PTH112, PTH113, PTH118, PTH120, PTH122

import functools
import os
from collections.abc import Iterator
from typing import NamedTuple

from pynoise.corpus.locating import locate_audio
from pynoise.corpus.problems import Problems
from pynoise.corpus.table import Row, Table
from pynoise.corpus.utterance import (
    Entry,
    Utterance,
    composed,
    id_from_name,
    normalise_text,
    parse_channel,
    parse_span,
)
from pynoise.errors import CorpusError

MANIFEST_SUFFIXES = (".tsv", ".csv", ".jsonl", ".ndjson", ".txt", ".tab", ".json", ".manifest")

# Each field's own name, and then those of NeMo, Hugging Face, Common Voice and DeepSpeech.
_NAMES = {
    "id": ("id",),
    "audio": ("audio", "audio_filepath", "file_name", "path", "wav_filename"),
    "text": ("text", "transcription", "sentence", "transcript"),
    "speaker": ("speaker", "speaker_id", "client_id"),
    "start": ("start", "offset"),
    "end": ("end",),
    "duration": ("duration",),
    "channel": ("channel",),
}
_KNOWN = frozenset(name for names in _NAMES.values() for name in names)


class _Columns(NamedTuple):
    """The column that holds each field, or "" if there is none."""

    id: str
    audio: str
    text: str
    speaker: str
    start: str
    end: str
    duration: str
    channel: str
    others: tuple[str, ...]
    """Those to keep in `Utterance.columns`."""


@functools.lru_cache(maxsize=64)
def _columns(header: tuple[str, ...]) -> _Columns:
    found = {field: next((name for name in names if name in header), "") for field, names in _NAMES.items()}
    used = {found["audio"], found["text"], *_NAMES["start"], "id", "speaker", "end", "channel"}
    return _Columns(**found, others=tuple(name for name in header if name not in used))


class Manifest:
    """A source of the rows of the table at `path`.

    Ids are made from the audio's path within `root`, if that is given, and otherwise from the `id`
    column or the audio's path within the manifest's folder.
    """

    def __init__(self, path: str, *, needs_audio: bool, needs_text: bool, root: str | None = None) -> None:
        self._table = Table(path, _KNOWN)
        self._needs_audio = needs_audio
        # A manifest from a pipe has no folder of its own.
        piped = path.startswith(("/dev/fd/", "/dev/stdin")) or not os.path.isfile(path)
        self._folder = os.path.join(os.path.realpath("." if piped else os.path.dirname(path)), "")
        self._has_ids = root is None
        self._root = os.path.join(os.path.realpath(root), "") if root else self._folder
        self._has_clips = os.path.isdir(self._folder + "clips")
        if (header := self._table.columns) is not None:
            columns = _columns(tuple(header))
            key = "audio" if needs_audio or columns.audio else "id"
            needed = [key, "text"] if needs_text else [key]
            if missing := [field for field in needed if not getattr(columns, field)]:
                raise CorpusError(
                    f"{path}:{self._table.header_line}: no column is named {' or '.join(map(repr, missing))} "
                    f"in {', '.join(header)[:200]!r}; start the table with a header that names "
                    f"{' and '.join(needed)}, separated by tabs, commas or semicolons"
                )

    def __call__(self, problems: Problems) -> Iterator[Entry]:
        for line, row in self._table.rows(problems):
            place = f"{self._table.path}:{line}"
            try:
                yield self._entry(row, place)
            except CorpusError as error:
                problems.add("row", f"{place}: {error}")

    def _entry(self, row: Row, place: str) -> Entry:
        columns = _columns(tuple(row))
        name = composed(row.get("id", "")) if self._has_ids else ""
        written = row.get(columns.audio)
        if not written and (self._needs_audio or not name):
            raise CorpusError(
                f"the row has no {'audio' if self._needs_audio else 'id'!r}; add it or remove the row"
            )
        audio, start, end, channel = "", 0.0, None, None
        if written:  # without audio it is a table of results, whose times are no span
            if columns.audio == "path" and self._has_clips and "/" not in written:
                written = f"clips/{written}"  # as in Common Voice
            audio = locate_audio(written, self._folder)
            if columns.start or columns.end:
                times = (row.get(column, "") for column in (columns.start, columns.end, columns.duration))
                start, end = parse_span(*times, decimal_comma=self._table.delimiter == ";")
            if columns.channel:
                channel = parse_channel(row[columns.channel])
        utterance = Utterance(
            id=name or id_from_name(os.path.splitext(audio.removeprefix(self._root))[0], start, end, channel),
            audio=audio,
            text=normalise_text(row.get(columns.text)),
            speaker=composed(row.get(columns.speaker, "")) or None,
            start=start,
            end=end,
            columns={column: composed(row[column]) for column in columns.others},
            channel=channel,
        )
        return Entry(
            utterance, place, has_own_id=bool(name), is_part=not written and bool(row.get(columns.start))
        )
