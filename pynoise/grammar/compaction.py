"""Shrinks a network in linear time, keeping its sentences, weights, tags and slots."""

from collections import Counter, defaultdict

from pynoise.grammar.network import Arc, Network
from pynoise.grammar.slots import depth_of


def _label(arc: Arc) -> tuple[object, ...]:
    """Arcs with equal labels may stand for one another."""
    return arc[2:], depth_of(arc.word), depth_of(arc.tag)


_PLAIN_EMPTY = _label(Arc(0, 0, None))


def compacted(network: Network) -> Network:
    """Share prefixes, then suffixes. No weight may be positive, and starts and finals carry none."""
    return _reversed(_share_prefixes(_reversed(_share_prefixes(network.trimmed())))).trimmed()


def _reversed(network: Network) -> Network:
    return Network(
        (Arc(arc.target, arc.source, *arc[2:]) for arc in network.arcs), network.finals, network.starts
    )


def _share_prefixes(network: Network) -> Network:
    """A node with one way in joins a sibling entered alike, or its parent if that way is empty."""
    leaving = defaultdict(list)
    for arc in network.arcs:
        leaving[arc.source].append(arc)
    ways_in = Counter(arc.target for arc in network.arcs)
    junctions = {*network.starts, *(node for node, ways in ways_in.items() if ways > 1)}
    arcs: list[Arc] = []
    merged: dict[int, int] = {}
    nodes = sorted(junctions)
    for node in nodes:  # both loops run over lists that grow
        children: dict[tuple[object, ...], int] = {_PLAIN_EMPTY: node}
        for arc in leaving[node]:
            target = arc.target
            if target not in junctions:
                if (twin := children.setdefault(_label(arc), target)) != target:
                    merged[target] = twin
                    leaving[twin] += leaving.pop(target, [])
                    continue
                nodes.append(target)
            if arc.word is not None or target != node:
                arcs.append(Arc(node, *arc[1:]))
    return Network(dict.fromkeys(arcs), network.starts, [merged.get(node, node) for node in network.finals])
