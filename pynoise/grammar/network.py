"""Which sentences may be said, as a weighted graph of words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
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


class Arc(NamedTuple):
    source: int
    target: int
    word: str | None
    """None for an empty arc, which takes no time."""
    weight: float = 0.0
    """A natural-log probability."""
    model: int = 0
    tag: str | None = None


Ends = Mapping[int, float] | Iterable[int]


@dataclass(frozen=True, init=False)
class Network:
    """Any graph of word arcs. `starts` and `finals` are nodes, or map nodes to log weights."""

    arcs: tuple[Arc, ...]
    starts: dict[int, float]
    finals: dict[int, float]

    def __init__(self, arcs: Iterable[Arc | Sequence[Any]], starts: Ends, finals: Ends) -> None:
        try:
            object.__setattr__(self, "arcs", tuple(arc if type(arc) is Arc else Arc(*arc) for arc in arcs))
            for name, ends in (("starts", starts), ("finals", finals)):
                object.__setattr__(
                    self, name, dict(ends) if isinstance(ends, Mapping) else dict.fromkeys(ends, 0.0)
                )
        except TypeError as error:
            raise GrammarError(
                f"a network takes arcs (source, target, word), a list of starts and a list of finals: {error}"
            ) from None
        for arc in self.arcs:
            source, target, word, weight, model, tag = arc
            if not (_is_index(source) and _is_index(target) and _is_index(model)):
                raise GrammarError(f"the nodes and model of {arc} must be {_INDEX}")
            if not (isinstance(word, _TEXT) and isinstance(tag, _TEXT)):
                raise GrammarError(f"the word and tag of {arc} must each be a string or None")
            if not _is_weight(weight):
                raise GrammarError(f"the weight of {arc} must be {_WEIGHT}")
        for node, weight in (*self.starts.items(), *self.finals.items()):
            if not _is_index(node):
                raise GrammarError(f"starts and finals must be {_INDEX}, not {node!r}")
            if not _is_weight(weight):
                raise GrammarError(f"the weight of node {node} must be {_WEIGHT}, not {weight!r}")

    @classmethod
    def phrases(cls, phrases: Iterable[str]) -> "Network":
        """Any one of these phrases, as a prefix tree. They are normalised as transcripts are."""
        if isinstance(phrases, str) or not isinstance(phrases, Iterable):
            raise GrammarError("phrases must be a list of strings, such as ['one two', 'three']")
        children: dict[tuple[int, str], int] = {}
        finals = []
        for phrase in phrases:
            if not isinstance(phrase, str):
                raise GrammarError(f"each phrase must be a string, not {phrase!r}")
            node = 0
            for word in split_words(phrase):
                node = children.setdefault((node, word), len(children) + 1)
                check_size(node, "the list of phrases")
            if node:
                finals.append(node)
        if not finals:
            raise GrammarError("there are no phrases; give at least one")
        return cls((Arc(node, child, word) for (node, word), child in children.items()), [0], finals)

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
        return 1 + max((0, *self.starts, *self.finals, *(max(arc.source, arc.target) for arc in self.arcs)))

    @property
    def words(self) -> set[str]:
        return {arc.word for arc in self.arcs if arc.word is not None}

    def with_length(self, fewest: int, most: int) -> "Network":
        """Only the sentences of `fewest` to `most` words: a copy of the graph for each count so far."""
        if not (_is_index(fewest) and _is_index(most) and fewest <= most and 1 <= most <= MAX_WORDS):
            raise GrammarError(
                f"the number of words must be whole, rise and be at most {MAX_WORDS}, not {fewest}-{most}"
            )
        check_size(len(self.arcs) * (most + 1), f"the grammar, counted to {most} words,")
        base = self.trimmed()  # sparse node numbers would multiply past their limit
        size = base.node_count
        arcs = [
            arc._replace(source=arc.source + count * size, target=arc.target + after * size)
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
        onward = _reached(self.starts, ((arc.source, arc.target) for arc in self.arcs))
        useful = onward & _reached(self.finals, ((arc.target, arc.source) for arc in self.arcs))
        if not useful:
            raise GrammarError("the grammar allows no sentence, or none of the length asked for")
        number = {node: place for place, node in enumerate(sorted(useful))}
        arcs = (
            Arc(number[a[0]], number[a[1]], *a[2:])
            for a in self.arcs
            if a.source in useful and a.target in useful
        )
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
            arc if arc.word is None else arc._replace(weight=arc.weight - word_penalty) for arc in self.arcs
        ]
        pauses = sorted({*self.starts, *(arc.target for arc in arcs if arc.word is not None)})
        return Network([*arcs, *(Arc(node, node, silence) for node in pauses)], self.starts, self.finals)


def check_size(arcs: int, name: str) -> None:
    if arcs > MAX_ARCS:
        raise GrammarError(f"{name} needs more than the limit of {MAX_ARCS:,} arcs; make it smaller")


# The abstract types admit NumPy's numbers, but are slow to test, so the usual type goes first.
def _is_index(value: Any) -> bool:
    return (type(value) is int or isinstance(value, Integral)) and 0 <= int(value) < MAX_NODES


def _is_weight(value: Any) -> bool:
    number: Any = value if type(value) is float or isinstance(value, Real) else math.nan
    return bool(abs(number) <= MAX_WEIGHT)


def _reached(roots: Iterable[int], edges: Iterable[tuple[int, int]]) -> set[int]:
    onward: dict[int, list[int]] = {}
    for source, target in edges:
        onward.setdefault(source, []).append(target)
    reached, waiting = set(), list(roots)
    while waiting:
        reached.add(node := waiting.pop())
        waiting += onward.pop(node, ())
    return reached
