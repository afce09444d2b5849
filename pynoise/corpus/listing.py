"""What a folder holds: its recordings and its other files."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from pynoise.audio import is_recording
from pynoise.corpus.labels import TRANSCRIPT_SUFFIXES
from pynoise.corpus.manifest import MANIFEST_SUFFIXES

_TEXT_SUFFIXES = (*TRANSCRIPT_SUFFIXES, *MANIFEST_SUFFIXES)
_ARCHIVER_FOLDER = "__MACOSX"
_NOISE_FOLDER = "_background_noise_"  # of Speech Commands, where it is no word


@dataclass
class Listing:
    """Paths within a folder, sorted. Hidden files are left out."""

    recordings: list[str] = field(default_factory=list)
    """With each subfolder that cannot be listed in their place, so that reading it fails by its name."""
    others: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, root: str) -> "Listing":
        """List `root`, which ends in a separator. Raises `OSError` if `root` itself cannot be listed."""
        listing = cls()
        for name, is_audio in _walk(root, "", frozenset()):
            (listing.recordings if is_audio else listing.others).append(name)
        return listing


def _walk(root: str, prefix: str, ancestors: frozenset[str]) -> Iterator[tuple[str, bool]]:
    """Links are followed unless they lead in a circle."""
    folder = os.path.realpath(root + prefix)
    if folder in ancestors:
        return
    with os.scandir(root + prefix) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        name = prefix + entry.name
        if entry.name[0] == "." or entry.name == _ARCHIVER_FOLDER:
            continue
        try:
            if entry.is_dir() and entry.name != _NOISE_FOLDER:
                yield from _walk(root, name + os.sep, ancestors | {folder})
            else:
                yield name, not name.endswith(_TEXT_SUFFIXES) and is_recording(root + name)
        except OSError:
            yield name, True
