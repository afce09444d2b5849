"""Which sentences may be said, as a weighted graph of words."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from operator import itemgetter
from typing import Any, NamedTuple

from pynoise.errors import GrammarError
from pynoise.files.text import split_words

MAX_ARCS = 200_000
MAX_NODES = 2**24
MAX_WEIGHT = 1e9  # the core's limit
MAX_WORDS = 500

_INDEX = f"whole numbers from 0 to {MAX_NODES - 1:,}"
_WEIGHT = f"a log probability within ±{MAX_WEIGHT:g} (leave out what is impossible)"
_TEXT = (str, type(None))
_SOURCE, _TARGET = itemgetter(0), itemgetter(1)

_Tree = list[dict[str, int]]
"""For each node, the child that each word leads to. A child's number is above its parent's."""


class Arc(NamedTuple):
    """A word between two nodes. `model` is the member of the bank that scores it."""

    source: int
    target: int
    word: str | None
    """None for an empty arc, which takes no time."""
    weight: float = 0.0
    """A natural-log probability, within ±1e9."""
    model: int = 0
    tag: str | None = None


# Makes an arc from all six fields, several times as fast as Arc().
_arc: Callable[[tuple[Any, ...]], Arc] = functools.partial(tuple.__new__, Arc)

Ends = Mapping[int, float] | Iterable[int]


@dataclass(frozen=True, init=False)
class Network:
    """Any graph of word arcs. `starts` and `finals` are nodes, or map nodes to log weights."""

    arcs: tuple[Arc, ...]
    starts: dict[int, float]
    finals: dict[int, float]

    def __init__(self, arcs: Iterable[Arc | Sequence[Any]], starts: Ends, finals: Ends) -> None:
        try:
            object.__setattr__(self, "arcs", tuple([arc if type(arc) is Arc else Arc(*arc) for arc in arcs]))
            for name, ends in (("starts", starts), ("finals", finals)):
                object.__setattr__(
                    self, name, dict(ends) if isinstance(ends, Mapping) else dict.fromkeys(ends, 0.0)
                )
        except TypeError as error:
            raise GrammarError(
                f"a network takes arcs (source, target, word), a list of starts and a list of finals: {error}"
            ) from None
        if _fault(self.arcs):
            raise GrammarError(next(fault.format(arc) for arc in self.arcs if (fault := _fault([arc]))))
        if not _are_indices(nodes := [*self.starts, *self.finals]):
            bad = next(node for node in nodes if not _are_indices([node]))
            raise GrammarError(f"starts and finals must be {_INDEX}, not {bad!r}")
        for node, weight in (*self.starts.items(), *self.finals.items()):
            if not _is_weight(weight):
                raise GrammarError(f"the weight of node {node} must be {_WEIGHT}, not {weight!r}")

    @classmethod
    def phrases(cls, phrases: Iterable[str]) -> "Network":
        """Any one of these phrases, with their beginnings and endings shared.

        They are normalised as transcripts are. Raises `GrammarError` if there is none, or too many.
        """
        if isinstance(phrases, str) or not isinstance(phrases, Iterable):
            raise GrammarError("phrases must be a list of strings, such as ['one two', 'three']")
        tree: _Tree = [{}]
        finals = set()
        for phrase in phrases:
            if not isinstance(phrase, str):
                raise GrammarError(f"each phrase must be a string, not {phrase!r}")
            node = 0
            for word in split_words(phrase):
                if (node := tree[node].setdefault(word, len(tree))) == len(tree):
                    check_size(node, "the list of phrases")
                    tree.append({})
            if node:
                finals.add(node)
        if not finals:
            raise GrammarError("there are no phrases; give at least one")
        return cls(*_share_endings(tree, finals))

    @classmethod
    def sequence(cls, words: Sequence[str]) -> "Network":
        """Exactly these words."""
        return cls((Arc(place, place + 1, word) for place, word in enumerate(words)), [0], [len(words)])

    @classmethod
    def loop(cls, words: Iterable[str], empty_weight: float | None = 0.0) -> "Network":
        """Any number of these words. `empty_weight` is the log weight of none at all; None forbids that."""
        finals = {1: 0.0} if empty_weight is None else {0: empty_weight, 1: 0.0}
        return cls([*(Arc(0, 1, word) for word in words), Arc(1, 0, None)], [0], finals)

    @property
    def node_count(self) -> int:
        """One more than the highest node."""
        return 1 + max((0, *self.starts, *self.finals, *map(_SOURCE, self.arcs), *map(_TARGET, self.arcs)))

    @property
    def words(self) -> set[str]:
        """Every word on an arc."""
        return {arc.word for arc in self.arcs if arc.word is not None}

    def with_length(self, fewest: int, most: int) -> "Network":
        """Only the sentences of `fewest` to `most` words: a copy of the graph for each count so far."""
        if not (_are_indices([fewest, most]) and fewest <= most and 1 <= most <= MAX_WORDS):
            raise GrammarError(
                f"the number of words must be whole, rise and be at most {MAX_WORDS}, not {fewest}-{most}"
            )
        check_size(len(self.arcs) * (most + 1), f"the grammar, counted to {most} words,")
        base = self.trimmed()  # sparse node numbers would multiply past their limit
        size = base.node_count
        arcs = [
            _arc((arc.source + count * size, arc.target + after * size, *arc[2:]))
            for count in range(most + 1)
            for arc in base.arcs
            if (after := count + (arc.word is not None)) <= most
        ]
        counts = range(fewest, most + 1)
        return Network(
            arcs, base.starts, {n + count * size: w for count in counts for n, w in base.finals.items()}
        ).trimmed()

    def trimmed(self) -> "Network":
        """Only what lies on a way from a start to a final node, with the nodes numbered from 0."""
        sources, targets = list(map(_SOURCE, self.arcs)), list(map(_TARGET, self.arcs))
        useful = _reached(self.starts, sources, targets) & _reached(self.finals, targets, sources)
        if not useful:
            raise GrammarError("the grammar allows no sentence, or none of the length asked for")
        number = {node: place for place, node in enumerate(sorted(useful))}
        arcs = [
            _arc((number[source], number[target], word, weight, model, tag))
            for source, target, word, weight, model, tag in self.arcs
            if source in useful and target in useful
        ]
        starts, finals = (
            {number[n]: w for n, w in ends.items() if n in useful} for ends in (self.starts, self.finals)
        )
        return Network(arcs, starts, finals)

    def with_pauses(self, silence: str, word_penalty: float = 0.0) -> "Network":
        """Charge for each word, and allow any amount of `silence` at the start and after each word."""
        check_size(len(self.arcs), "the grammar")
        if not _is_weight(word_penalty):
            raise GrammarError(f"the word penalty must be a number, not {word_penalty!r}")
        arcs = [
            _arc((source, target, word, weight if word is None else weight - word_penalty, model, tag))
            for source, target, word, weight, model, tag in self.arcs
        ]
        pauses = sorted({*self.starts, *[arc.target for arc in arcs if arc.word is not None]})
        arcs += [_arc((node, node, silence, 0.0, 0, None)) for node in pauses]
        return Network(arcs, self.starts, self.finals)


def check_size(arcs: int, name: str) -> None:
    """Raise `GrammarError`, naming `name`, if so many arcs are past the limit."""
    if arcs > MAX_ARCS:
        raise GrammarError(f"{name} needs more than the limit of {MAX_ARCS:,} arcs; make it smaller")


def _share_endings(tree: _Tree, finals: set[int]) -> tuple[list[Arc], list[int], list[int]]:
    """The arcs, start and finals of a tree in which nodes with the same continuations are one."""
    numbers: dict[tuple[object, ...], int] = {}
    merged = [0] * len(tree)
    sources: dict[tuple[str, int], list[int]] = {}
    for node in reversed(range(len(tree))):
        ways_on = sorted([(word, merged[child]) for word, child in tree[node].items()])
        fresh = len(numbers)
        merged[node] = numbers.setdefault((node in finals, *ways_on), fresh)
        if merged[node] == fresh:
            for way in ways_on:
                sources.setdefault(way, []).append(fresh)
    junction = last = len(numbers) - 1  # the root, which is to be node 0
    arcs = []
    for (word, target), origins in reversed(sources.items()):
        source = last - origins[0]
        if len(origins) > 1:  # an empty arc costs the search much less than a word
            source = junction = junction + 1
            arcs += [_arc((last - origin, junction, None, 0.0, 0, None)) for origin in origins]
        arcs.append(_arc((source, last - target, word, 0.0, 0, None)))
    return arcs, [0], sorted({last - merged[node] for node in finals})


def _fault(arcs: Sequence[Arc]) -> str | None:
    """What is wrong with some arc, with a place for it. Whole columns are checked, as that is quicker."""
    sources, targets, words, weights, models, tags = ([*map(itemgetter(field), arcs)] for field in range(6))
    if not _are_indices(sources + targets + models):
        return f"the nodes and model of {{}} must be {_INDEX}"
    if not _are(words + tags, _TEXT):
        return "the word and tag of {} must each be a string or None"
    if not (_are(weights, Real) and all(map(_is_weight, set(weights)))):
        return f"the weight of {{}} must be {_WEIGHT}"
    return None


# The abstract types admit NumPy's numbers, but are slow to test, so each type is tested once.
def _are(values: list[Any], kind: type | tuple[type, ...]) -> bool:
    return all(issubclass(found, kind) for found in set(map(type, values)))


def _are_indices(values: list[Any]) -> bool:
    return _are(values, Integral) and min(values, default=0) >= 0 and max(values, default=0) < MAX_NODES


def _is_weight(value: Any) -> bool:
    number: Any = value if type(value) is float or isinstance(value, Real) else math.nan
    return bool(abs(number) <= MAX_WEIGHT)


def _reached(roots: Iterable[int], sources: list[int], targets: list[int]) -> set[int]:
    onward: dict[int, list[int]] = {}
    for source, target in zip(sources, targets, strict=True):
        onward.setdefault(source, []).append(target)
    reached, waiting = set(), list(roots)
    while waiting:
        reached.add(node := waiting.pop())
        waiting += onward.pop(node, ())
    return reached
