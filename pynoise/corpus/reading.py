"""Reading any mixture of sources for training, decoding or scoring."""

# pathlib costs more for each source than the rest of opening it.
# ruff: noqa: PTH112, PTH113, PTH119, PTH120, PTH122

import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pynoise.audio import is_recording
from pynoise.corpus.folder import LIBRISPEECH_SUFFIX, Folder, SingleFile, TranscribedFolder
from pynoise.corpus.kaldi import KaldiFolder, KaldiText
from pynoise.corpus.locating import absolute
from pynoise.corpus.manifest import MANIFEST_SUFFIXES, Manifest
from pynoise.corpus.problems import Problems
from pynoise.corpus.utterance import Entry, Source, Utterance, id_from_name
from pynoise.errors import AudioError, CorpusError
from pynoise.files import StrPath

_CONTROL = re.compile("[\x00-\x1f\x7f]")
_SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_MOST_KEPT = 4096


def read_corpus(
    *sources: StrPath, allow_empty_text: bool = False, channel: int | None = None
) -> list[Utterance]:
    """Transcribed utterances whose audio opens. One CorpusError lists everything that is wrong.

    An empty transcript is taken for a forgotten one, unless `allow_empty_text` says that it means
    audio with no words. `channel`, counted from 0, is for the utterances that name none.
    """
    problems = Problems()
    entries = list(Inputs(sources, problems, needs_audio=True, needs_text=True, channel=channel).entries())
    for entry in entries:
        utterance = entry.utterance
        if utterance.text is None or not (utterance.text or allow_empty_text):
            _add_missing_transcript(entry, problems)
        elif control := _CONTROL.search(utterance.text):
            # It would make a word that looks like another.
            problems.add(
                "control",
                f"{entry.place}: the transcript holds the control character {control[0]!r}; remove it",
            )
        try:
            utterance.open().close()
        except AudioError as error:
            is_own_place = absolute(entry.place) == utterance.audio
            problems.add("audio", str(error) if is_own_place else f"{entry.place}: {error}")
    problems.raise_if_any()
    if not entries:
        names = ", ".join(map(str, sources)) or "the corpus"
        raise CorpusError(f"{names}: no utterances; list at least one audio file with its transcript")
    return [entry.utterance for entry in entries]


def scan_inputs(*sources: StrPath, channel: int | None = None) -> "Inputs":
    """Utterances to decode. No audio is opened, so that a broken file can fail alone, later."""
    problems = Problems()
    inputs = Inputs(sources, problems, needs_audio=True, needs_text=False, channel=channel)
    problems.raise_if_any()
    if sources and not inputs:
        raise CorpusError(f"{', '.join(map(str, sources))}: no utterances; list at least one audio file")
    return inputs


def read_transcripts(path: StrPath) -> dict[str, str]:
    """Each id's normalised text, from a corpus, a table of `id` and `text`, or a Kaldi `text` file.

    The rows that `--split` or `--spot` gave for one input are joined.
    """
    problems = Problems()
    parts = defaultdict(list)
    for entry in Inputs([path], problems, needs_audio=False, needs_text=True).entries():
        if entry.utterance.text is None:
            _add_missing_transcript(entry, problems)
        else:
            parts[entry.utterance.id].append(entry.utterance.text)
    problems.raise_if_any()
    return {name: " ".join(filter(None, texts)) for name, texts in parts.items()}


class Inputs:
    """Utterances with distinct ids. Past a few thousand they are parsed anew on each pass, to save memory."""

    def __init__(
        self,
        paths: Sequence[StrPath],
        problems: Problems,
        *,
        needs_audio: bool,
        needs_text: bool,
        channel: int | None = None,
    ) -> None:
        self._channel = channel
        self._sources: list[Source] = []
        self._first: list[Entry] = []
        self._longer_ids: dict[tuple[str, str], str] = {}
        hashes = array("q")
        for path in map(os.fsdecode, paths):
            try:
                source = _open_source(path, needs_audio, needs_text)
                for entry in source(problems):
                    hashes.append(hash(entry.utterance.id))
                    if len(hashes) <= _MOST_KEPT:
                        self._first.append(entry)
                self._sources.append(source)
            except CorpusError as error:
                problems.add("source", str(error))
            except OSError as error:
                cause = f"{error.filename or path}: {error.strerror}"
                problems.add("source", f"{cause}; check the path and its permissions")
        self._length = len(hashes)
        ordered = np.sort(hashes)
        if repeated := set(ordered[1:][ordered[1:] == ordered[:-1]].tolist()):
            self._lengthen_ids(repeated)
            self._report_duplicates(problems)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Utterance]:
        return (entry.utterance for entry in self.entries())

    def entries(self) -> Iterator[Entry]:
        already_reported = Problems()
        parsed = (entry for source in self._sources for entry in source(already_reported))
        for entry in self._first if self._length <= _MOST_KEPT else parsed:
            utterance = entry.utterance
            if not entry.has_own_id and (longer := self._longer_ids.get((utterance.id, utterance.audio))):
                entry = entry._replace(utterance=replace(utterance, id=longer))
            if self._channel is not None and utterance.channel is None:
                entry = entry._replace(utterance=replace(entry.utterance, channel=self._channel))
            yield entry

    def _lengthen_ids(self, repeated_hashes: set[int]) -> None:
        """Tell files of one name apart by their folders, and failing that by their suffixes."""
        namesakes = defaultdict(list)
        for utterance, _, has_own_id, _ in self.entries():
            if not has_own_id and hash(utterance.id) in repeated_hashes:
                namesakes[utterance.id].append(utterance)
        for short, utterances in namesakes.items():
            paths = {utterance.audio for utterance in utterances}
            if len(paths) == 1:
                continue
            parent = os.path.commonpath([os.path.dirname(path) for path in paths])
            stems_differ = len({os.path.splitext(path)[0] for path in paths}) == len(paths)
            for utterance in utterances:
                name = os.path.relpath(utterance.audio, parent)
                name = os.path.splitext(name)[0] if stems_differ else name
                longer = id_from_name(name, utterance.start, utterance.end, utterance.channel)
                self._longer_ids[short, utterance.audio] = longer

    def _report_duplicates(self, problems: Problems) -> None:
        places: dict[str, str] = {}
        previous = None
        for utterance, place, _, is_part in self.entries():
            if utterance.id not in places:
                places[utterance.id] = place
            elif not (is_part and utterance.id == previous):
                problems.add_duplicate(utterance.id, place, places[utterance.id])
            previous = utterance.id


def _open_source(path: str, needs_audio: bool, needs_text: bool) -> Source:
    name = os.path.basename(path).lower()
    if os.path.isdir(path) or (name == "wav.scp" and os.path.isfile(path)):
        folder = Path(path).parent if name == "wav.scp" else Path(path)
        if not needs_audio and (folder / "text").is_file():
            return KaldiText(folder / "text")
        if (folder / "wav.scp").is_file():
            return KaldiFolder(folder, needs_text=needs_text)
        return TranscribedFolder(path, needs_audio=needs_audio) if needs_text else Folder(path)
    if name.endswith(_SPREADSHEET_SUFFIXES):
        raise CorpusError(f"{path}: spreadsheet files are not read; save the sheet as CSV")
    if (name == "text" or name.endswith(LIBRISPEECH_SUFFIX)) and not needs_audio:
        return KaldiText(Path(path))
    # Any other name, such as /dev/stdin, is audio unless it has to supply transcripts.
    if name.endswith(MANIFEST_SUFFIXES) or (needs_text and not is_recording(path)):
        return Manifest(path, needs_audio=needs_audio, needs_text=needs_text)
    return SingleFile(path, needs_audio=needs_audio, needs_text=needs_text)


def _add_missing_transcript(entry: Entry, problems: Problems) -> None:
    remedy = (
        "give its text"
        if entry.has_own_id or absolute(entry.place) != entry.utterance.audio
        else "put one beside it as .txt, or give a folder with a subfolder named after each word"
    )
    problems.add("text", f"{entry.place}: {entry.utterance.id!r} has no transcript; {remedy}")
