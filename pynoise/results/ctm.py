"""Results as NIST's time-marked conversation format (CTM), which sclite scores against an STM."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePath
from typing import TextIO

from pynoise.corpus import Utterance
from pynoise.results.formats import Row

MARK = ";; written by pynoise\n"


def write_ctm(file: TextIO, rows: Iterable[Row]) -> None:
    """A line for each word, sorted by recording, channel and time. Nothing is written until the rows end."""
    # A recording is known by its name if it has one, and otherwise by its path.
    tracks: dict[tuple[str | PurePath, str], list[tuple[float, str]]] = defaultdict(list)
    for utterance, result, _ in rows:
        channel = _field(utterance.columns.get("side") or str((utterance.channel or 0) + 1))
        track = tracks[_recording(utterance), channel]
        for word in result.words:
            confidence = "" if word.confidence is None else f" {word.confidence:.3f}"
            line = f"{word.start:.2f} {word.end - word.start:.2f} {word.text}{confidence}"
            track.append((word.start, line))
    names = _names({recording for recording, _ in tracks})
    file.write(MARK)
    for recording, channel in sorted(tracks, key=lambda key: (names[key[0]], key[1])):
        lines = sorted(tracks[recording, channel])
        file.writelines(f"{names[recording]} {channel} {line}\n" for _, line in lines)


def _recording(utterance: Utterance) -> str | PurePath:
    is_whole_file = not utterance.start and utterance.end is None and utterance.channel is None
    return utterance.columns.get("recording") or (
        utterance.id if is_whole_file else PurePath(utterance.audio)
    )


def _names(recordings: set[str | PurePath]) -> dict[str | PurePath, str]:
    """A path gives its stem. Paths that share a name are told apart by folder, and then by suffix."""
    names = {each: _field(each if isinstance(each, str) else each.stem) for each in recordings}
    for with_suffix in (False, True):
        counts = Counter(names.values())
        if paths := [each for each in names if isinstance(each, PurePath) and counts[names[each]] > 1]:
            root = os.path.commonpath([path.parent for path in paths])
            for path in paths:
                longer = path.relative_to(root)
                names[path] = _field((longer if with_suffix else longer.with_suffix("")).as_posix())
    return names


def _field(text: str) -> str:
    return re.sub(r"\s|^;", "_", text)  # white space separates the fields, and ;; starts a comment
