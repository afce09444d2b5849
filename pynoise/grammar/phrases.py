"""A list of phrases, one a line."""

import re

from pynoise.errors import GrammarError
from pynoise.grammar.network import Network
from pynoise.grammar.source import Source

# Taken as punctuation, these would silently give another language than their writer meant.
_OPERATOR = r"(?m)^(?![ \t]*+#)[^|*+=()\[\]{}\n]*+([^\n])"


def compile_phrases(source: Source) -> Network:
    if operator := re.search(_OPERATOR, source.text):
        raise source.error(
            f"'{operator[1]}' means nothing in a list of phrases; write each phrase in full on its own "
            "line, or write JSGF such as: public <command> = stop | [please] go;",
            source.line_of(operator),
        )
    lines = dict.fromkeys(source.text.split("\n"))
    try:
        return Network.phrases(line for line in lines if not line.lstrip().startswith("#"))
    except GrammarError as error:
        raise source.error(error) from None
