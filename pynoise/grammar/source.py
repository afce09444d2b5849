"""A grammar's text, and the places in it that refusals name."""

import re
from pathlib import Path
from typing import NamedTuple

from pynoise.errors import CorpusError, GrammarError, warn_once
from pynoise.files.text import read_text

MAX_BYTES = 2 * 2**20

_JSGF_ENCODING = re.compile(rb"(?i)\s*#[ \t]*JSGF[ \t]+\S+[ \t]+([\w.:-]+)")


class Source(NamedTuple):
    text: str
    path: Path | None

    @classmethod
    def of(cls, text: str, path: Path | None = None) -> "Source":
        source = cls(text, path)
        source.check_size(len(text))
        return cls(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), path)

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            cls("", path).check_size(path.stat().st_size)
            return cls.of(read_text(path, _JSGF_ENCODING), path)
        except OSError as error:
            raise GrammarError(f"{path}: {error.strerror}; give the path of a grammar file") from None
        except CorpusError as error:
            raise GrammarError(str(error)) from None

    def check_size(self, size: int) -> None:
        if size > MAX_BYTES:
            raise self.error(
                f"a grammar with its imports is limited to {MAX_BYTES >> 20} MiB; make it smaller"
            )

    def line_of(self, match: re.Match[str]) -> int:
        return 1 + self.text.count("\n", 0, match.start())

    def error(self, message: object, line: int | None = None) -> GrammarError:
        place = f", line {line}" if line else ""
        return GrammarError(f"{self.path or 'grammar text'}{place}: {message}")

    def warn(self, message: str, line: int | None = None) -> None:
        warn_once(str(self.error(message, line)))
