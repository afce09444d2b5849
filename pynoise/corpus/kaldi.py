"""Kaldi data folders: wav.scp and text, with segments, utt2spk and reco2file_and_channel if there."""

import os
from collections.abc import Iterator
from pathlib import Path

from pynoise.corpus.locating import locate_audio
from pynoise.corpus.problems import Problems
from pynoise.corpus.table import lines_of
from pynoise.corpus.utterance import Entry, Utterance, composed, normalise_text, parse_channel, parse_span
from pynoise.errors import CorpusError
from pynoise.files.text import read_text


class _KeyedFile:
    """A file whose lines are a key, white space and a value."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._text = read_text(path)

    def read(self, problems: Problems) -> dict[str, tuple[str, str]]:
        """Each key's value and place."""
        records: dict[str, tuple[str, str]] = {}
        for number, line in enumerate(lines_of(self._text), 1):
            if fields := line.split(maxsplit=1):
                key, place = composed(fields[0]), f"{self._path}:{number}"
                if key in records:
                    problems.add_duplicate(key, place, records[key][1])
                else:
                    records[key] = "".join(fields[1:]).strip(), place
        return records


class KaldiText:
    """A `text` file alone, which is all that scoring needs."""

    def __init__(self, path: Path) -> None:
        self._file = _KeyedFile(path)

    def __call__(self, problems: Problems) -> Iterator[Entry]:
        for key, (text, place) in self._file.read(problems).items():
            yield Entry(Utterance(key, "", normalise_text(text)), place)


class KaldiFolder:
    """A source of a data folder's segments, or else of its whole recordings."""

    def __init__(self, folder: Path, *, needs_text: bool) -> None:
        names = ["wav.scp", "segments", "utt2spk", "reco2file_and_channel", *(["text"] if needs_text else [])]
        self._files = {name: _KeyedFile(folder / name) for name in names if (folder / name).exists()}
        # Kaldi's own paths start from the recipe, which holds data/train and is the working directory.
        folder = folder.resolve()
        self._roots = [str(root) for root in (folder, folder.parent.parent, Path.cwd())]

    def __call__(self, problems: Problems) -> Iterator[Entry]:
        files = {name: file.read(problems) for name, file in self._files.items()}
        texts, speakers, sides = (
            files.get(name, {}) for name in ("text", "utt2spk", "reco2file_and_channel")
        )
        recordings = {key: self._audio(*record, problems) for key, record in files["wav.scp"].items()}
        listing = "segments" if "segments" in files else "wav.scp"
        for key, (value, place) in files[listing].items():
            try:
                recording, start, end, channel = _segment(value if listing == "segments" else key)
            except CorpusError as error:
                problems.add("row", f"{place}: {error}")
                continue
            if recording not in recordings:
                problems.add("row", f"{place}: recording {recording!r} is not in wav.scp; add it there")
            elif audio := recordings[recording]:
                text = normalise_text(texts[key][0]) if key in texts else None
                speaker = composed(speakers[key][0]) if key in speakers else None
                names = sides[recording][0].split() if recording in sides else [recording]
                columns = dict(zip(("recording", "side"), names, strict=False))
                yield Entry(Utterance(key, audio, text, speaker or None, start, end, columns, channel), place)
        for key, (_, place) in texts.items():
            if key not in files[listing]:
                problems.add(
                    "audio", f"{place}: {key!r} is not in {listing}; add it there or remove this line"
                )

    def _audio(self, written: str, place: str, problems: Problems) -> str | None:
        if written.endswith("|"):
            problems.add(
                "command",
                f"{place}: the entry is a shell command, and commands are never run because a corpus "
                "could hide anything in one; save its output as an audio file and list that",
            )
            return None
        if not written:
            problems.add("row", f"{place}: the line has no path; write a recording's id and its audio file")
            return None
        paths = (locate_audio(written, root) for root in self._roots)
        return next(filter(os.path.exists, paths), None) or locate_audio(written, self._roots[0])


def _segment(value: str) -> tuple[str, float, float | None, int | None]:
    """The recording, start, end and channel."""
    match composed(value).split():
        case [recording]:
            return recording, 0.0, None, None
        case [recording, start, end, *channel] if len(channel) <= 1:
            return recording, *parse_span(start, end), parse_channel("".join(channel))
    raise CorpusError(
        "not a segment; write an id, a recording, its start and end in seconds, and perhaps a channel"
    )
