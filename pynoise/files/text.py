"""Text files and transcripts as people save and type them."""

import os
import re
import unicodedata
from pathlib import Path

from pynoise.errors import CorpusError, warn_once
from pynoise.files import StrPath

MAX_TEXT_BYTES = 256 * 2**20

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_QUOTES = "\"'“”„‚«»‹›"  # noqa: RUF001
_OPENING = _QUOTES + "(¿¡,;…"
_CLOSING = _QUOTES + ".,;:!?…。、"
# Curly apostrophes and invisible characters come with text pasted from a word processor.
_TYPOGRAPHY = str.maketrans("\u2018\u2019", "''", "\ufeff\u200b\u00ad")
_COMMA_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d])[,;](?=[^\W\d])")


def read_text(path: StrPath) -> str:
    """Read a file in UTF-8, UTF-16, UTF-32 or Windows-1252, leaving its line ends as they are."""
    from charset_normalizer import from_bytes

    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        data = b"" if size > MAX_TEXT_BYTES else file.read(size or MAX_TEXT_BYTES + 1)
    if max(size, len(data)) > MAX_TEXT_BYTES:
        raise CorpusError(f"{path}: text files are limited to {MAX_TEXT_BYTES >> 20} MiB; split it up")
    # Ids and paths are not prose, so looks are no guide: Unicode wins whenever it is valid.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)):
        raise CorpusError(f"{path}: not text in a known encoding; save it as plain text in UTF-8")
    if match.encoding == "cp1252" and not text.isascii():
        warn_once(
            f"{path}: not UTF-8, so it was read as Windows-1252; if letters come out wrong, save it as UTF-8"
        )
    return text


def split_words(text: str) -> tuple[str, ...]:
    """The words of a transcript: composed, in lower case, without the punctuation around them."""
    text = text.lower()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_TYPOGRAPHY))
    tokens = text.split()
    if all(map(str.isalnum, tokens)):
        return tuple(tokens)
    words = map(_without_punctuation, _COMMA_BETWEEN_WORDS.sub(" ", text).split())
    return tuple(word for word in words if word.strip("-–—"))


def _without_punctuation(token: str) -> str:
    word = token.lstrip(_OPENING)
    return word.rstrip(_CLOSING if "(" in word else _CLOSING + ")")
