"""The one table that tells a recording's format, and so which library decodes it."""

import os
import re
from typing import Literal, NamedTuple

from pynoise.files import StrPath

HEAD_BYTES = 512
"""How much of a file's start `identify` needs."""


class Format(NamedTuple):
    """A kind of recording."""

    library: Literal["wav", "libsndfile", "ffmpeg"]
    name: str
    """The library's name for the container or, where there is no header, for the codec."""
    sample_rate: int | None = None
    """Of a format that has no header to state it."""


_SIGNATURES = {
    rb"RIFF....WAVE": Format("wav", "WAV"),
    rb"fLaC": Format("libsndfile", "FLAC"),
    rb"NIST_1A": Format("libsndfile", "NIST"),
    rb"(RIFX|RF64)....WAVE|riff\x2e\x91\xcf\x11": Format("libsndfile", "WAV"),
    rb"FORM....AIF[FC]": Format("libsndfile", "AIFF"),
    rb"\.snd|dns\.": Format("libsndfile", "AU"),
    rb"caff\0\x01": Format("libsndfile", "CAF"),
    rb"Creative Voice File": Format("libsndfile", "VOC"),
    rb"OggS\0": Format("ffmpeg", "ogg"),
    rb"ID3[\x02-\x04]": Format("ffmpeg", "mp3"),
    # Photographs and Canon's raw images use the same container.
    rb"\0...(ftyp(?!hei|hev|mif1|msf1|avi[fs]|crx )|moov|wide)|....mdat": Format("ffmpeg", "mov"),
    rb"\x1a\x45\xdf\xa3": Format("ffmpeg", "matroska"),
    rb"RIFF....AVI ": Format("ffmpeg", "avi"),
    rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11": Format("ffmpeg", "asf"),
    rb"#!AMR": Format("ffmpeg", "amr"),
    rb"FLV\x01": Format("ffmpeg", "flv"),
    rb"wvpk": Format("ffmpeg", "wv"),
}
# These are so short that headerless samples may begin with them by chance.
_FRAME_SYNCS = {
    rb"\xff[\xe2-\xe5\xf2-\xf5\xfa-\xfd]": Format("ffmpeg", "mp3"),
    rb"\xff[\xf0\xf1\xf8\xf9]": Format("ffmpeg", "aac"),
    rb"\x0b\x77": Format("ffmpeg", "ac3"),
    rb"\0\0\x01\xba": Format("ffmpeg", "mpeg"),
    rb"(....)?G[\x00\x40].{186}(....)?G": Format("ffmpeg", "mpegts"),
}
_HEADERLESS = {
    **dict.fromkeys((".ulaw", ".mulaw", ".ul", ".pcmu"), Format("libsndfile", "ULAW", 8000)),
    **dict.fromkeys((".alaw", ".al", ".pcma"), Format("libsndfile", "ALAW", 8000)),
    ".gsm": Format("libsndfile", "GSM610", 8000),
    ".sln": Format("libsndfile", "PCM_16", 8000),
    ".sln16": Format("libsndfile", "PCM_16", 16000),
    ".g722": Format("ffmpeg", "g722", 16000),
}
_SUFFIXES = frozenset(_HEADERLESS).union(
    (".wav", ".wave", ".flac", ".sph", ".nist", ".aif", ".aiff", ".aifc", ".au", ".caf", ".w64", ".rf64"),
    (".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".wma", ".webm", ".amr", ".mp4", ".3gp"),
)


def identify(head: bytes, name: str = "") -> Format | None:
    """The format of the file called `name` that begins with `head`, or None if it is not in the table."""
    return _match(_SIGNATURES, head) or _HEADERLESS.get(_suffix(name)) or _match(_FRAME_SYNCS, head)


def has_signature(head: bytes) -> bool:
    """Whether `head` surely begins a file, and not samples with no header."""
    return _match(_SIGNATURES, head) is not None


def is_recording(path: StrPath) -> bool:
    """Whether `path` is meant as audio: by its suffix, or else by its first bytes.

    A file with the suffix of audio is not opened, and counts even if it is broken or missing, so that
    reading it gives an error with its name. Any other counts only if it is a readable, regular file.
    """
    name = os.fspath(path)
    if _suffix(name) in _SUFFIXES:
        return True
    if not os.path.isfile(name):  # noqa: PTH113
        return False
    try:
        with open(name, "rb", buffering=0) as file:  # noqa: PTH123
            return identify(file.read(HEAD_BYTES)) is not None
    except OSError:
        return False


def _match(signatures: dict[bytes, Format], head: bytes) -> Format | None:
    # Each pattern is compiled on first use, so a WAV pays for one.
    return next((form for pattern, form in signatures.items() if re.match(pattern, head, re.DOTALL)), None)


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()  # noqa: PTH122
