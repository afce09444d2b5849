"""Tells the forms of grammar apart, and hands each to its reader."""

import os
import re
from pathlib import Path

from pynoise.errors import GrammarError
from pynoise.files import StrPath
from pynoise.grammar.network import Network
from pynoise.grammar.openfst import compile_acceptor
from pynoise.grammar.phrases import compile_phrases
from pynoise.grammar.source import Source

_JSGF, _OPENFST, _PHRASES = "JSGF", "an OpenFst acceptor", "a list of phrases"
_SUFFIXES = {
    **dict.fromkeys([".gram", ".jsgf", ".jsg"], _JSGF),
    **dict.fromkeys([".fst", ".fsa", ".att", ".fst.txt"], _OPENFST),
    **dict.fromkeys([".list", ".phrases"], _PHRASES),
}
_JSGF_SIGN = r"(?im)^[ \t]*+(?:#[ \t]*JSGF|import[ \t]*<|(?!#)[^<\n]*+<[^<>\s]++>\s*+=)"
_FOREIGN = r"(?m)^[ \t]*+(?:FSG_BEGIN|<\?xml|<grammar\s|#ABNF)"
_ARC = r"(?m)^[ \t]*+[0-9]++[ \t]++[0-9]++[ \t]++"
_FINAL = r"(?m)^[ \t]*+[0-9]++(?:[ \t]++[-+.0-9e]++)?[ \t]*+$"


def read_grammar(path: StrPath, rule: str | None = None) -> Network:
    """Compile a file of JSGF, of phrases (one a line), or of an OpenFst text acceptor.

    All public JSGF rules are active, unless `rule` or a path written as `FILE#rule` names one.
    """
    file, suffixed_rule = _split_rule(path)
    return _compile(Source.read(file), suffixed_rule if rule is None else rule)


def parse_grammar(text: str, rule: str | None = None) -> Network:
    """Compile a string in any form that `read_grammar` takes. It cannot import files."""
    if not isinstance(text, str):
        raise GrammarError(
            f"parse_grammar takes a string, not {type(text).__name__}; read_grammar reads files"
        )
    return _compile(Source.of(text), rule)


def is_grammar(path: StrPath) -> bool:
    """Whether a file is named as a grammar or is short text, as no model is."""
    file, _ = _split_rule(path)
    try:
        return bool(
            _named_form(file) or (file.is_file() and file.suffix != ".model" and Source.read(file).text)
        )
    except GrammarError:
        return False


def _split_rule(path: StrPath) -> tuple[Path, str | None]:
    whole = Path(path)
    name, _, rule = whole.name.rpartition("#")
    if name and rule and not os.path.lexists(whole):
        return whole.parent / name, rule
    return whole, None


def _compile(source: Source, rule: str | None) -> Network:
    form = _form(source)
    if form == _JSGF:
        from pynoise.grammar.jsgf.expansion import compile_jsgf  # lark is slow to import

        return compile_jsgf(source, rule)
    if rule is not None:
        raise source.error(f"this is {form}, which has no rules; leave out the rule '{rule}'")
    return compile_acceptor(source) if form == _OPENFST else compile_phrases(source)


def _named_form(path: Path | None) -> str | None:
    name = path.name.lower() if path else ""
    return next((form for suffix, form in _SUFFIXES.items() if name.endswith(suffix)), None)


def _form(source: Source) -> str:
    text = source.text
    if re.search(_JSGF_SIGN, text):
        return _JSGF
    if foreign := re.search(_FOREIGN, text):
        raise source.error(
            f"Sphinx FSG and SRGS grammars are not read; write it as {_JSGF}, {_PHRASES} or {_OPENFST}",
            source.line_of(foreign),
        )
    if form := _named_form(source.path):
        return form
    if re.search(_ARC + r"[^\s0-9]", text):
        return _OPENFST
    if (arc := re.search(_ARC + "[0-9]", text)) and re.search(_FINAL, text):
        raise source.error(
            "these numbers could be phrases or OpenFst arcs; save them in a file named *.list or *.fst",
            source.line_of(arc),
        )
    return _PHRASES
