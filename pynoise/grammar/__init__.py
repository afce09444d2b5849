"""Grammars as text: JSGF, lists of phrases and OpenFst acceptors in, DOT out."""

from pynoise.grammar.dot import to_dot
from pynoise.grammar.reading import is_grammar, parse_grammar, read_grammar
from pynoise.grammar.slots import tags_and_slots

__all__ = ["is_grammar", "parse_grammar", "read_grammar", "tags_and_slots", "to_dot"]
