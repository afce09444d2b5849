"""Audio files given one by one or as a folder, with transcripts beside them or as folder names."""

# pathlib costs more for each file than the rest of listing it.
# ruff: noqa: PTH100, PTH118, PTH119, PTH120, PTH122, PTH208

import os
import re
from collections.abc import Iterator

from pynoise.corpus.problems import Problems
from pynoise.corpus.utterance import Entry, Utterance, id_from_name, normalise_text
from pynoise.errors import CorpusError
from pynoise.files.text import read_text

AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".sph", ".nist"),
    *(".aif", ".aiff", ".aifc", ".au", ".caf", ".w64", ".rf64"),
    # These cannot be read, but are better refused by name than passed over.
    *(".m4a", ".aac", ".wma", ".webm", ".amr"),
)
MANIFEST_SUFFIXES = (".tsv", ".csv", ".jsonl", ".ndjson")

_TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".TXT", ".LAB")
# Left by the macOS archiver, and Speech Commands' folder that is no word.
_SKIPPED_FOLDERS = ("__MACOSX", "_background_noise_")


class SingleFile:
    __slots__ = ("_needs_text", "_path")

    def __init__(self, path: str, *, needs_text: bool) -> None:
        self._path = path
        self._needs_text = needs_text

    def __call__(self, problems: Problems) -> Iterator[Entry]:
        stem = os.path.splitext(self._path)[0]
        text = _read_transcript(_transcript_beside(self._path)) if self._needs_text else None
        utterance = Utterance(id_from_name(os.path.basename(stem)), os.path.abspath(self._path), text)
        yield Entry(utterance, self._path, has_own_id=False)


class Folder:
    def __init__(self, path: str, *, needs_text: bool) -> None:
        self._path = os.path.join(path, "")
        self._root = os.path.join(os.path.abspath(path), "")
        self._needs_text = needs_text
        # One string, since an object for each file would outweigh the names.
        self._names = "\0".join(_audio_names(self._path, "", frozenset()))
        if not self._names:
            raise CorpusError(f"{path}: the folder has no audio files; give one with WAV, FLAC, Ogg or MP3")

    def __call__(self, problems: Problems) -> Iterator[Entry]:
        texts = self._transcripts(problems) if self._needs_text else {}
        for match in re.finditer("[^\0]+", self._names):
            name = match[0]
            utterance = Utterance(id_from_name(os.path.splitext(name)[0]), self._root + name, texts.get(name))
            yield Entry(utterance, self._path + name, has_own_id=False)

    def _transcripts(self, problems: Problems) -> dict[str, str | None]:
        names = self._names.split("\0")
        beside = {name: path for name in names if (path := _transcript_beside(self._path + name))}
        # With transcripts beside the audio, subfolders are speakers or sessions and not words.
        if beside:
            texts = {}
            for name, path in beside.items():
                try:
                    texts[name] = _read_transcript(path)
                except (CorpusError, OSError) as error:
                    problems.add("source", str(error))
            return texts
        words = {name: os.path.dirname(name) for name in names if name.count(os.sep) == 1}
        manifests = sorted(
            name for name in os.listdir(self._path) if name.lower().endswith(MANIFEST_SUFFIXES)
        )
        if manifests and len(set(words.values())) < 2:
            raise CorpusError(
                f"{self._path}: the folder has no transcripts and no subfolder for each word; "
                f"give a manifest instead, such as {self._path}{manifests[0]}"
            )
        return {name: normalise_text(word) for name, word in words.items()}


def _audio_names(root: str, prefix: str, ancestors: frozenset[str]) -> Iterator[str]:
    """Paths from `root`, sorted. Links are followed unless they lead in a circle."""
    folder = os.path.realpath(root + prefix)
    if folder in ancestors:
        return
    with os.scandir(root + prefix) as entries:
        listing = sorted((entry.name, entry.is_dir()) for entry in entries if entry.name[0] != ".")
    for name, is_folder in listing:
        if is_folder and name not in _SKIPPED_FOLDERS:
            yield from _audio_names(root, prefix + name + os.sep, ancestors | {folder})
        elif name.lower().endswith(AUDIO_SUFFIXES):
            yield prefix + name


def _transcript_beside(audio: str) -> str | None:
    paths = (stem + suffix for stem in (os.path.splitext(audio)[0], audio) for suffix in _TRANSCRIPT_SUFFIXES)
    return next(filter(os.path.isfile, paths), None)


def _read_transcript(path: str | None) -> str | None:
    return None if path is None else normalise_text(read_text(path))
