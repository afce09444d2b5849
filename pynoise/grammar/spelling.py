"""Tokens that stand for several words, such as numerals, written out."""

import re
import unicodedata
from collections.abc import Callable
from itertools import chain, islice, product

from pynoise.grammar.network import Arc, Network
from pynoise.grammar.slots import depth_of, nested

_DASH = re.compile("[-\u2010-\u2013]")
_MOST_READINGS = 64


def spelt_out(network: Network, knows: Callable[[str], bool]) -> Network:
    """Replace unknown numerals, and words with dashes or accents, by the readings that a model `knows`."""
    ways = {word: found for word in network.words if not knows(word) and (found := _readings(word, knows))}
    if not ways:
        return network
    arcs, free = [], network.node_count
    for arc in network.arcs:
        if arc.word not in ways:
            arcs.append(arc)
            continue
        depth, tag = depth_of(arc.word), arc.tag
        if tag is not None and not depth_of(tag):  # it covers its own arc's word, and must cover them all
            depth, tag = depth + 1, nested(tag, depth + 1)
        for way in ways[arc.word]:
            nodes = [arc.source, *range(free, free := free + len(way) - 1), arc.target]
            steps = [
                Arc(nodes[n], nodes[n + 1], nested(word, depth), 0.0, arc.model) for n, word in enumerate(way)
            ]
            arcs += [*steps[:-1], steps[-1]._replace(weight=arc.weight, tag=tag)]
    return Network(arcs, network.starts, network.finals)


def _readings(token: str, knows: Callable[[str], bool]) -> list[tuple[str, ...]]:
    from pynoise.grammar.numerals import readings

    if ways := readings(token):
        return [way for way in ways if all(map(knows, way))]
    parts = [part for part in _DASH.split(token) if part]
    # Numbers with a dash between them may be a range, a date or a code.
    if all(map(readings, parts)):
        return []
    each = [[(part,)] if knows(part) else readings(part) or [(_without_accents(part),)] for part in parts]
    joined = (tuple(chain(*choice)) for choice in islice(product(*each), _MOST_READINGS))
    return [way for way in joined if all(map(knows, way))]


def _without_accents(word: str) -> str:
    return re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", word))
