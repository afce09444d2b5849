"""FLAC, SPHERE, AIFF, telephone codecs and their like, through soundfile."""

import re
from pathlib import Path
from typing import IO

import numpy as np
from soundfile import SoundFile

from pynoise.audio.formats import LEAST_PLACEHOLDER, Format, refuse_appended, warn_cut_short
from pynoise.audio.samples import check_floats
from pynoise.audio.unpacking import Blocks
from pynoise.audio.views import window
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError

_UNKNOWN_LENGTH = 2**62
_BLOCK_FRAMES = 2**16


class _SequentialSoundFile(SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Stop soundfile from seeking after each read, which is slow in FLAC."""
        return False

    def flush(self) -> None:
        """Stop soundfile from syncing the disk on closing a file that was only read."""


class SndfileDecoder:
    """Reads `file`, which has the format `form` and is called `name`. Raises `AudioError`.

    If `name` is the file's path, the library opens it: that is faster than calling back into Python for
    each read, and Ctrl-C cannot be lost in a callback.
    """

    def __init__(self, file: IO[bytes], form: Format, name: str, *, is_path: bool) -> None:
        self._file, self._form = file, form
        # soundfile takes any path that ends in ".raw" for samples with no header.
        source = Path(name).absolute() if is_path and not name.lower().endswith(".raw") else window(file)
        raw = {"format": "RAW", "subtype": form.codec, "samplerate": form.sample_rate, "channels": 1}
        try:
            self._sound = _SequentialSoundFile(source, **(raw if form.codec else {}))
        except RuntimeError as error:
            raise AudioError(
                f"not audio that can be read ({_cause(error)}); convert it to WAV or FLAC"
            ) from None
        self.sample_rate: int = self._sound.samplerate
        self.channels: int = self._sound.channels
        self.frames: int = self._sound.frames
        self._position = 0
        if self._is_cut_short():
            warn_cut_short(name)

    @property
    def can_seek(self) -> bool:
        """False for codecs such as GSM, and for a FLAC that does not state its length. Use `blocks` then."""
        return bool(SoundFile.seekable(self._sound)) and self.frames < _UNKNOWN_LENGTH

    def read(self, first: int, count: int, /) -> Floats:
        """Up to `count` frames × channels, from frame `first` on."""
        if count == 0:
            return np.empty((0, self.channels), np.float32)
        try:
            if first != self._position:
                self._sound.seek(first)
            frames: Floats = self._sound.read(count, "float32", always_2d=True)
        except RuntimeError as error:
            raise AudioError(f"the audio is damaged ({_cause(error)}); record or copy it again") from None
        self._position = first + len(frames)
        if len(frames) < count and self.frames < _UNKNOWN_LENGTH:
            raise AudioError("the audio is damaged (it ends early); record or copy it again")
        if self._position == self.frames:
            refuse_appended(self._file, self._form, 1)
        check_floats(frames)
        return frames

    def blocks(self) -> Blocks:
        """All the audio, in order."""
        while True:
            frames = self.read(self._position, min(_BLOCK_FRAMES, self.frames - self._position))
            yield np.rint(frames * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16), self.sample_rate
            if not len(frames):
                return

    def close(self) -> None:
        """Release the library's state, and leave the file open."""
        self._sound.close()

    def _is_cut_short(self) -> bool:
        """libsndfile shortens the length to fit the file, and at most logs that it did."""
        if self._sound.format == "NIST":
            self._file.seek(0)
            stated = re.search(rb"sample_count -i (\d+)", self._file.read(1024))
            # Some programs count the samples of all channels.
            return stated is not None and self.frames < int(stated[1]) != self.frames * self.channels
        if self._sound.format in ("FLAC", "WAV"):  # decoding tells for one, and `wav.py` for the other
            return False
        sizes = re.search(
            r"(?i)(?:FORM|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)", self._sound.extra_info
        )
        return sizes is not None and int(sizes[2]) + 8 < int(sizes[1]) < LEAST_PLACEHOLDER


def _cause(error: RuntimeError) -> str:
    return str(getattr(error, "error_string", error)).removeprefix("Error : ").rstrip(".")
