"""The one table that tells a recording's format, and so which library decodes it."""

import os
import re
from typing import IO, Literal, NamedTuple

from pynoise.errors import AudioError, warn_once
from pynoise.files import StrPath

HEAD_BYTES = 512
"""How much of a file's start `identify` needs."""
LEAST_PLACEHOLDER = 0x7FFF0000
"""A program that cannot seek back to its header states a length of 0, or one from here up."""


class Format(NamedTuple):
    """A kind of recording."""

    library: Literal["wav", "libsndfile", "ffmpeg"]
    marker: bytes | None = None
    """A pattern that shows where a second file was appended, if the library would stop there."""
    codec: str | None = None
    """The library's name for the codec of a format with no header."""
    sample_rate: int | None = None
    """The rate, in Hz, of a format with no header."""


WAV = Format("wav", rb"RIFF....WAVE")
OGG = Format("ffmpeg", rb"OggS\0\x02")
LIBSNDFILE = Format("libsndfile")
FFMPEG = Format("ffmpeg")

_SIGNATURES = {
    rb"RIFF....WAVE": WAV,
    rb"fLaC": Format("libsndfile", rb"fLaC[\0\x80]\0\0\x22"),
    rb"NIST_1A": LIBSNDFILE,
    rb"RF64....WAVE": Format("libsndfile", rb"RF64....WAVE"),
    rb"RIFX....WAVE": Format("libsndfile", rb"RIFX....WAVE"),
    rb"riff\x2e\x91\xcf\x11": Format("libsndfile", rb"riff\x2e\x91\xcf\x11"),
    rb"FORM....AIF[FC]": Format("libsndfile", rb"FORM....AIF[FC]"),
    rb"\.snd\0\0": Format("libsndfile", rb"\.snd\0\0\0"),
    rb"caff\0\x01.{14}(lpcm|[ua]law)": Format("libsndfile", rb"caff\0\x01\0\0"),
    rb"Creative Voice File": LIBSNDFILE,
    rb"OggS\0": OGG,
    # Photographs use the same container as MP4.
    rb"\0...(ftyp(?!hei|hev|mif1|msf1|avi[fs]|crx )|moov|wide|mdat)": Format("ffmpeg", rb"ftyp[ -~]{4}\0\0"),
    rb"ID3[\x02-\x04]\0": FFMPEG,  # a tag before MP3, AAC or FLAC
    rb"\x1a\x45\xdf\xa3": FFMPEG,  # WebM and Matroska
    rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11": FFMPEG,  # WMA and WMV
    rb"RIFF....AVI |#!AMR|FLV\x01|wvpk|caff\0\x01": FFMPEG,
}
_HEADERLESS = {
    **dict.fromkeys((".ulaw", ".mulaw", ".ul", ".pcmu"), Format("libsndfile", None, "ULAW", 8000)),
    **dict.fromkeys((".alaw", ".al", ".pcma"), Format("libsndfile", None, "ALAW", 8000)),
    ".gsm": Format("libsndfile", None, "GSM610", 8000),
    ".sln": Format("libsndfile", None, "PCM_16", 8000),
    ".sln16": Format("libsndfile", None, "PCM_16", 16000),
    ".g722": Format("ffmpeg", None, "g722", 16000),
    **dict.fromkeys((".mp3", ".aac"), FFMPEG),  # a recorded stream may begin within a frame
}
# Headerless samples may begin with these by chance, so a suffix outranks them.
_FRAME_SYNCS = {
    rb"\xff[\xe2-\xe5\xf2-\xf5\xfa-\xfd]": FFMPEG,  # MP2 and MP3
    rb"\xff[\xf0\xf1\xf8\xf9]": FFMPEG,  # AAC
    rb"\x0b\x77": FFMPEG,  # AC-3
    rb"\0\0\x01\xba|(....)?G[\0\x40].{186}(....)?G": FFMPEG,  # MPEG programme and transport streams
}
_SUFFIXES = frozenset(_HEADERLESS).union(
    (".wav", ".wave", ".flac", ".sph", ".nist", ".aif", ".aiff", ".aifc", ".au", ".caf", ".w64", ".rf64"),
    (".ogg", ".oga", ".opus", ".m4a", ".wma", ".webm", ".amr", ".mp4", ".3gp"),
)

_SEARCH_BYTES = 2**20
_LONGEST_MARKER = 16


def identify(head: bytes, name: str = "") -> Format | None:
    """The format of the file called `name` that begins with `head`, or None if it is not in the table."""
    if head[:4] == b"RIFF" and head[8:12] == b"WAVE":  # the usual case compiles no pattern
        return WAV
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


def find_marker(file: IO[bytes], form: Format, position: int) -> int | None:
    """The offset of the format's first marker from `position` on, if there is one."""
    while form.marker:
        file.seek(position)
        data = file.read(_SEARCH_BYTES)
        if found := re.search(form.marker, data, re.DOTALL):
            return position + found.start()
        if len(data) < _SEARCH_BYTES:
            break
        position += _SEARCH_BYTES - _LONGEST_MARKER
    return None


def refuse_appended(file: IO[bytes], form: Format, position: int) -> None:
    """Raise `AudioError` if a second file begins at or after `position`."""
    if find_marker(file, form, position) is not None:
        raise AudioError(
            "audio is left over, because another file was appended to this one; "
            "give the files separately, or join them with sox or ffmpeg"
        )


def warn_cut_short(name: str) -> None:
    """Report that the file called `name` ends before its audio does."""
    warn_once(f"{name}: the file is cut short; words may be missing, so copy it again")


def _match(signatures: dict[bytes, Format], head: bytes) -> Format | None:
    for pattern, form in signatures.items():
        if re.match(pattern, head, re.DOTALL):
            return form
    return None


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()  # noqa: PTH122
