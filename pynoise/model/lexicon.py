"""The words of a model and the shapes of their HMMs."""

from collections.abc import Sequence
from itertools import accumulate

from numpy.typing import ArrayLike

from pynoise import core
from pynoise.core.arrays import frozen
from pynoise.errors import GrammarError
from pynoise.grammar.network import Network

SILENCE = "<sil>"
FILLER = "<unk>"
"""Any speech at all. Transcripts may use it for words that need not be recognised."""


class Lexicon:
    """Left-to-right HMMs, with states numbered through all `words` in turn. Silence is among them.

    `transitions` holds each state's probabilities of staying, stepping and skipping one state.
    """

    def __init__(self, words: Sequence[str], state_counts: Sequence[int], transitions: ArrayLike) -> None:
        self.words = tuple(words)
        self.state_counts = tuple(map(int, state_counts))
        self.transitions = frozen(transitions)
        self.hmms = core.WordHmms(self.state_counts, self.transitions)
        self.numbers = {word: number for number, word in enumerate(self.words)}
        if not len(self.numbers) == len(self.words) == len(self.state_counts) or SILENCE not in self.numbers:
            raise ValueError(f"words must be distinct, include {SILENCE} and each have a state count")
        self._ends = tuple(accumulate(self.state_counts))
        self.vocabulary = tuple(word for word in self.words if word not in (SILENCE, FILLER))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Lexicon, (self.words, self.state_counts, self.transitions)

    @property
    def state_count(self) -> int:
        return self._ends[-1]

    def states_of(self, word: str) -> range:
        number = self.numbers[word]
        return range(self._ends[number] - self.state_counts[number], self._ends[number])

    def compile(self, network: Network) -> core.Graph:
        if missing := network.words - self.numbers.keys():
            raise GrammarError(
                f"the model lacks these words: {', '.join(sorted(map(str, missing)))}; "
                "remove them, or train a model that has them"
            )
        arcs = [
            (source, target, None if word is None else self.numbers[word], weight, model)
            for source, target, word, weight, model, _ in network.arcs
        ]
        try:
            return core.Graph(self.hmms, arcs, network.starts, network.finals)
        except ValueError as error:
            raise GrammarError(f"the network's {error}") from None
