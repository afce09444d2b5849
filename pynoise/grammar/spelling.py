"""Tokens that stand for several words, such as numerals, written out."""

from collections.abc import Callable

from pynoise.grammar.network import Arc, Network
from pynoise.grammar.slots import depth_of, nested


def spelt_out(network: Network, knows: Callable[[str], bool]) -> Network:
    """Replace each unknown numeral or hyphenated word by its readings, where a model `knows` their words."""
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

    return [way for way in readings(token) or [tuple(token.split("-"))] if all(map(knows, way))]
