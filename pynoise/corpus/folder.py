"""Audio files given one by one or as a folder, and the layouts in which a folder holds their transcripts."""

# pathlib costs more for each file than the rest of listing it.
# ruff: noqa: PTH113, PTH118, PTH119, PTH120, PTH122, PTH206

import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

from pynoise.corpus.kaldi import KaldiText
from pynoise.corpus.labels import TRANSCRIPT_SUFFIXES, read_labels
from pynoise.corpus.listing import Listing
from pynoise.corpus.locating import absolute
from pynoise.corpus.manifest import MANIFEST_SUFFIXES, Manifest
from pynoise.corpus.problems import Problems
from pynoise.corpus.utterance import Entry, Utterance, id_from_name, normalise_text
from pynoise.errors import AudioError, CorpusError, warn_once

LIBRISPEECH_SUFFIX = ".trans.txt"

_METADATA = ("metadata.csv", "metadata.jsonl")  # of Hugging Face's audiofolder
_UNREAD_TRANSCRIPTS = (".mlf", ".stm", ".trn", "metadata.parquet")
_SPLITS = frozenset({"train", "test", "dev", "val", "valid", "validation", "eval"})


class SingleFile:
    """A source of one recording, with the transcript beside it."""

    __slots__ = ("_needs_audio", "_needs_text", "_path")

    def __init__(self, path: str, *, needs_audio: bool, needs_text: bool) -> None:
        self._path = path
        self._needs_audio = needs_audio
        self._needs_text = needs_text

    def __call__(self, problems: Problems) -> Iterator[Entry]:
        name = id_from_name(os.path.basename(os.path.splitext(self._path)[0]))
        entry = Entry(Utterance(name, absolute(self._path)), self._path, has_own_id=False)
        transcript = _transcript_beside(self._path, os.path.isfile) if self._needs_text else None
        return _labelled(entry, transcript, problems, whole=not self._needs_audio)


class Folder:
    """A source of every recording under `path`, without transcripts."""

    def __init__(self, path: str) -> None:
        self._path = os.path.join(path, "")
        self._root = os.path.join(absolute(path), "")
        listing = Listing.of(self._path)
        if not listing.recordings:
            raise CorpusError(f"{path}: the folder has no audio files; give one with WAV, FLAC, Ogg or MP3")
        # One string, since an object for each file would outweigh the names.
        self._names = "\0".join(listing.recordings)
        # A file named after a recording, such as its transcript, is part of it.
        stems = {stem for name in listing.recordings for stem in _stems(name)} if listing.others else ()
        self._survey(listing, [name for name in listing.others if os.path.splitext(name)[0] not in stems])

    def __call__(self, problems: Problems) -> Iterator[Entry]:
        return (self._entry(match[0]) for match in re.finditer("[^\0]+", self._names))

    def _survey(self, listing: Listing, loose: list[str]) -> None:
        self._pass_over(loose, "not audio")

    def _entry(self, name: str, text: str | None = None, speaker: str | None = None) -> Entry:
        utterance = Utterance(id_from_name(os.path.splitext(name)[0]), self._root + name, text, speaker)
        return Entry(utterance, self._path + name, has_own_id=False)

    def _pass_over(self, names: list[str], reason: str) -> None:
        if names:
            count = f"{len(names):,} files that are" if len(names) > 1 else "1 file that is"
            shown = ", ".join(names[:3]) + ", ..." * (len(names) > 3)
            warn_once(f"{self._path}: passed over {count} {reason}: {shown}")


class TranscribedFolder(Folder):
    """A source of the recordings under `path`, with transcripts from the first layout that fits."""

    def __init__(self, path: str, *, needs_audio: bool) -> None:
        self._whole = not needs_audio
        self._problems = Problems()
        super().__init__(path)

    def __call__(self, problems: Problems) -> Iterator[Entry]:
        problems.include(self._problems)
        return iter(self._entries)

    def _survey(self, listing: Listing, loose: list[str]) -> None:
        names = listing.recordings
        others = set(listing.others)
        beside = {name: path for name in names if (path := _transcript_beside(name, others.__contains__))}
        used: Collection[str] = ()
        if beside:
            self._entries = list(self._from_files_beside(names, beside))
        elif used := {name for name in loose if name.endswith(LIBRISPEECH_SUFFIX)}:
            self._entries = self._from_chapters(names, sorted(used))
        elif metadata := self._manifests([name for name in loose if os.path.basename(name) in _METADATA]):
            used = metadata.keys()
            self._entries = [entry for manifest in metadata.values() for entry in manifest(self._problems)]
            root = os.path.join(os.path.realpath(self._path), "")
            listed = {entry.utterance.audio for entry in self._entries}
            loose += [name for name in names if root + name not in listed and self._root + name not in listed]
        else:
            self._entries = self._from_folder_names(names, loose)
        self._pass_over([name for name in loose if name not in used], "not transcribed audio")

    def _from_files_beside(self, names: list[str], beside: dict[str, str]) -> Iterator[Entry]:
        for name in names:
            transcript = self._path + beside[name] if name in beside else None
            yield from _labelled(self._entry(name), transcript, self._problems, whole=self._whole)

    def _from_chapters(self, names: list[str], chapters: list[str]) -> list[Entry]:
        """LibriSpeech has a line for each of a chapter's files, which are named SPEAKER-CHAPTER-NUMBER."""
        texts = {
            os.path.join(os.path.dirname(chapter), entry.utterance.id): entry.utterance.text
            for chapter in chapters
            for entry in KaldiText(Path(self._path + chapter))(self._problems)
        }
        return [
            self._entry(name, texts.get(os.path.splitext(name)[0]), os.path.basename(name).partition("-")[0])
            for name in names
        ]

    def _from_folder_names(self, names: list[str], loose: list[str]) -> list[Entry]:
        """`WORD/take.wav` or `SPLIT/WORD/take.wav`, unless a file in the folder says otherwise."""
        folders = {name: name.split(os.sep)[:-1] for name in names}
        tops = {parts[0].lower() for parts in folders.values() if parts}
        depth = 2 if "train" in tops and tops <= _SPLITS else 1
        words = {name: normalise_text(parts[-1]) for name, parts in folders.items() if len(parts) == depth}
        if rival := self._rival(words, loose):
            raise CorpusError(
                f"{self._path}: the transcripts seem to be in {rival}, so folder names are not taken for "
                "words; give a manifest or a Kaldi folder by its own path, or move that file away"
            )
        return [self._entry(name, words.get(name)) for name in names]

    def _rival(self, words: dict[str, str | None], loose: list[str]) -> str | None:
        """A file that holds, or may hold, other transcripts than `words`."""
        texts = {id_from_name(os.path.splitext(name)[0]): word for name, word in words.items()}
        tables = [name for name in loose if name.lower().endswith(MANIFEST_SUFFIXES)]
        for name, manifest in self._manifests(tables).items():
            rows = (entry.utterance for entry in manifest(Problems()))
            if any(row.text and row.text != texts.get(row.id) for row in rows):
                return name
        suspects = [name for name in loose if name.lower().endswith((*_UNREAD_TRANSCRIPTS, "wav.scp"))]
        if len(set(words.values())) < 2:  # a lone subfolder beside a table is most likely just "audio"
            suspects += [name for name in tables if not name.lower().endswith((".txt", ".json"))]
        return next(iter(suspects), None)

    def _manifests(self, names: list[str]) -> dict[str, Manifest]:
        """Those of these files that list audio with transcripts."""
        manifests = {}
        for name in filter(lambda name: os.path.isfile(self._path + name), names):
            try:
                manifest = Manifest(self._path + name, needs_audio=True, needs_text=True, root=self._path)
            except CorpusError:
                continue
            if any(entry.utterance.text for entry in manifest(Problems())):
                manifests[name] = manifest
        return manifests


def _stems(audio: str) -> tuple[str, str]:
    """`a.wav` may have `a.txt` or `a.wav.txt` beside it."""
    return os.path.splitext(audio)[0], audio


def _transcript_beside(audio: str, exists: Callable[[str], bool]) -> str | None:
    return next(filter(exists, (stem + end for stem in _stems(audio) for end in TRANSCRIPT_SUFFIXES)), None)


def _labelled(entry: Entry, transcript: str | None, problems: Problems, *, whole: bool) -> Iterator[Entry]:
    """An entry for each passage that the transcript labels."""
    if transcript is None:
        yield entry
        return
    try:
        labels = read_labels(transcript, entry.utterance.audio, whole=whole)
    except (CorpusError, AudioError, OSError) as error:
        problems.add("source", str(error))
        return
    for start, end, text in labels:
        name = entry.utterance.id if len(labels) == 1 else id_from_name(entry.utterance.id, start, end)
        yield entry._replace(utterance=replace(entry.utterance, id=name, text=text, start=start, end=end))
