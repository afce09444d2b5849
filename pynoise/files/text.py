"""Text files and transcripts as people save and type them."""

import codecs
import os
import re
import unicodedata
from pathlib import Path

from pynoise.errors import CorpusError, warn_once
from pynoise.files import StrPath

MAX_TEXT_BYTES = 256 * 2**20

_UNICODE = ["utf_8", "utf_16", "utf_32"]
_WINDOWS = "cp1252"

_OPENING = "\"'("
_CLOSING = "\"':!?"
# A point before a digit, and a comma between digits, belong to a number. Kaldi has words such as !sil.
_SEPARATOR = re.compile(r";|\.(?!\d)|(?<=[^\W\d]|\.)\.|,(?!\d)|(?<!\d),|(?<=\S)[!?]")
_SEPARATOR_NAME = re.compile(
    "COMMA$|FULL STOP|COLON|(QUESTION|EXCLAMATION) MARK|ELLIPSIS|EM DASH|DANDA|SHAD$|KHAN$|SECTION$|TELEIA"
)
_QUOTES_AND_BRACKETS = ("Pi", "Pf", "Ps", "Pe")


class _Punctuation(dict[int, str]):
    """A table for `str.translate` that turns each script's sentence punctuation into a space."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        separates = category in _QUOTES_AND_BRACKETS or (
            category[0] == "P" and _SEPARATOR_NAME.search(unicodedata.name(character))
        )
        return self.setdefault(code, " " if separates and not character.isascii() else character)


_PUNCTUATION = _Punctuation(
    # Curly apostrophes and invisible characters come with text pasted from a word processor.
    dict.fromkeys(map(ord, "\u2018\u2019"), "'")
    | dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad"), "")
    # Armenian writes its marks of exclamation and question inside a word.
    | dict.fromkeys(map(ord, "\u055c\u055e"), "")
)


def read_text(path: StrPath, declaration: re.Pattern[bytes] | None = None) -> str:
    """Read a file in UTF-8, UTF-16, UTF-32 or Windows-1252, leaving its line ends as they are.

    If `declaration` matches the file's start, its group names an encoding to use in place of Windows-1252.
    Raises `CorpusError` if the file is too large or is not text, and `OSError`.
    """
    from charset_normalizer import from_bytes

    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        data = b"" if size > MAX_TEXT_BYTES else file.read(size or MAX_TEXT_BYTES + 1)
    if max(size, len(data)) > MAX_TEXT_BYTES:
        raise CorpusError(f"{path}: text files are limited to {MAX_TEXT_BYTES >> 20} MiB; split it up")
    declared = declaration and declaration.match(data)
    legacy = _codec(declared[1].decode()) if declared else _WINDOWS
    # Ids and paths are not prose, so looks are no guide: Unicode wins whenever it is valid.
    # ISO 2022 is the exception, as its seven-bit bytes always are.
    encodings = [legacy] if legacy.startswith("iso2022") and data.isascii() else [*_UNICODE, legacy]
    matches = from_bytes(data, cp_isolation=encodings, threshold=100, preemptive_behaviour=False)
    match = min(matches, key=lambda match: match.encoding not in _UNICODE, default=None)
    if match is None or "\0" in (text := str(match)):
        raise CorpusError(f"{path}: not text in a known encoding; save it as plain text in UTF-8")
    if match.encoding == _WINDOWS and not text.isascii():
        warn_once(
            f"{path}: not UTF-8, so it was read as Windows-1252; if letters come out wrong, save it as UTF-8"
        )
    return text


def _codec(name: str) -> str:
    """The codec for a file that declares `name`, should it not be Unicode."""
    try:
        codec = codecs.lookup("iso2022_jp" if name.upper() == "JIS" else name).name
    except LookupError:
        return "utf_8"
    # Windows editors save their own encoding under all of these names.
    return _WINDOWS if codec in ("utf-8", "ascii", "iso8859-1") else codec


def split_words(text: str) -> tuple[str, ...]:
    """The words of a transcript: composed, in lower case, without the punctuation around and between them."""
    text = text.lower()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_PUNCTUATION))
        if "i\u0307" in text:  # what lower() makes of the Turkish İ
            text = unicodedata.normalize("NFC", re.sub("i\u0307+", "i", text))
    tokens = text.split()
    if all(map(str.isalnum, tokens)):
        return tuple(tokens)
    words = map(_without_punctuation, _SEPARATOR.sub(" ", text).split())
    return tuple(word for word in words if word.strip("-–"))


def _without_punctuation(token: str) -> str:
    word = token.lstrip(_OPENING)
    return word.rstrip(_CLOSING if "(" in word else _CLOSING + ")")
