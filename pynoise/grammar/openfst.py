"""OpenFst's text form of an acceptor: `source target word [cost]` for an arc, `state [cost]` for an end."""

import functools
import math
import re

from pynoise.errors import GrammarError, warn_once
from pynoise.files.text import split_words
from pynoise.grammar.network import MAX_ARCS, MAX_NODES, MAX_WEIGHT, Arc, Network
from pynoise.grammar.source import Source

_EPSILON = frozenset({"<eps>", "<epsilon>"})
# Kaldi's ends of a sentence, and its disambiguation symbols.
_MARKER = re.compile(r"</?s>|#\d+")


def compile_acceptor(source: Source) -> Network:
    if source.text.count("\n") > MAX_ARCS:
        raise source.error(f"an acceptor is limited to {MAX_ARCS:,} lines; make it smaller")
    lines = enumerate((line.split(maxsplit=5) for line in source.text.split("\n")), 1)
    rows = {number: fields for number, fields in lines if fields and not fields[0].startswith("#")}
    labels = {fields[2].lower() for fields in rows.values() if len(fields) > 2}
    empty = _empty_labels(labels, source)
    # Without --acceptor, fstprint writes each label twice. Kaldi's #0 is an input with <eps> as its output.
    doubled = all(
        fields[2:3] == fields[3:4] or (len(fields) > 3 and {fields[2].lower(), fields[3].lower()} <= empty)
        for fields in rows.values()
    )
    word = functools.cache(lambda label: None if label.lower() in empty else _word(label))
    starts: list[int] = []
    arcs, finals = [], {}
    for number, fields in rows.items():
        try:
            state = _state(fields[0])
            starts = starts or [state]
            if len(fields) <= 2:
                finals[state] = _weight(fields[1:])
            elif (weight := _weight(fields[3 + doubled :])) > -math.inf:
                arcs.append(Arc(state, _state(fields[1]), word(fields[2]), weight))
        except GrammarError as error:
            raise source.error(error, number) from None
    finals = {state: weight for state, weight in finals.items() if weight > -math.inf}
    try:
        return Network(arcs, starts, finals).trimmed()
    except GrammarError:
        raise source.error(
            "read as an OpenFst acceptor, no path leads from the first line's state to a final state; "
            "put each final state on a line of its own, or name a list of phrases *.list"
        ) from None


def _empty_labels(labels: set[str], source: Source) -> set[str]:
    """Those that are no word. OpenFst's label 0 is one, unless the file has a name for it."""
    empty = {*_EPSILON, *filter(_MARKER.fullmatch, labels)}
    if labels.isdisjoint(_EPSILON):
        empty.add("0")
        if "0" in labels and any(map(str.isdecimal, labels - empty)):
            warn_once(
                f"{source.path or 'grammar text'}: the label 0 is no word, as in OpenFst; "
                'if it is the digit, write it in quotes: "0"'
            )
    return empty


def _state(field: str) -> int:
    if field.isdecimal() and len(field) < 20 and (state := int(field)) < MAX_NODES:
        return state
    raise GrammarError(
        f"an OpenFst state is a whole number below {MAX_NODES:,}, not '{field:.40}'; "
        "write 'source target word [cost]', or name a list of phrases *.list"
    )


def _word(label: str) -> str:
    words = split_words(label)
    if len(words) != 1:
        raise GrammarError(f"the label '{label:.40}' is not one word; write a word, or <eps> for none")
    return words[0]


def _weight(fields: list[str]) -> float:
    try:
        cost = float(" ".join(fields) or 0)
    except ValueError:
        cost = math.nan
    if abs(cost) <= MAX_WEIGHT or cost == math.inf:
        return 0.0 - cost
    raise GrammarError(
        f"'{' '.join(fields):.40}' is not a cost such as 0.5; write 'source target word [cost]' or "
        "'state [cost]', and turn a transducer into an acceptor with fstproject"
    )
