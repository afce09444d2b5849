"""A list of phrases, one a line."""

import re

from pynoise.errors import GrammarError
from pynoise.grammar.network import Network
from pynoise.grammar.source import Source

# Taken as punctuation, these would silently give another language than their writer meant.
_OPERATOR = r"(?m)^(?![ \t]*+#)[^|*+=()\[\]{}\n]*+([^\n])"
_NUMBERED = re.compile(r"\s*\d+\.\s+\w")
_COMMA = re.compile(r"(?:(?<!\d),|,(?!\d))[^\w,]*+\w")
_COLUMNS = re.compile(r"\w\W*?[\t;][^\w\t;]*+\w")


def compile_phrases(source: Source) -> Network:
    if operator := re.search(_OPERATOR, source.text):
        raise source.error(
            f"'{operator[1]}' means nothing in a list of phrases; write each phrase in full on its own "
            "line, or write JSGF such as: public <command> = stop | [please] go;",
            source.line_of(operator),
        )
    lines = [line for line in dict.fromkeys(source.text.splitlines()) if line.lstrip()[:1] not in ("", "#")]
    try:
        network = Network.phrases(lines)
    except GrammarError as error:
        raise source.error(error) from None
    _warn_of_layout(source, lines)
    return network


def _warn_of_layout(source: Source, lines: list[str]) -> None:
    """A table or a numbered list compiles, but to phrases that nobody will say."""
    divided = lines[0] if all(map(_COMMA.search, lines)) else next(filter(_COLUMNS.search, lines), None)
    if divided:
        source.warn(
            f"{divided[:80]!r} is one phrase; if it is not meant so, "
            "give each phrase its own line, and remove any other column"
        )
    if all(map(_NUMBERED.match, lines)):
        source.warn(f"the number in {lines[0][:80]!r} has to be said too; remove the lines' numbers")
