"""Which states make each word."""

import functools
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import accumulate, chain, islice, product
from typing import Any

from numpy.typing import ArrayLike

from pynoise import core
from pynoise.core.arrays import frozen
from pynoise.errors import GrammarError
from pynoise.files.text import split_words
from pynoise.grammar.network import Network
from pynoise.model.dictionary import Dictionary, Entries, Pronunciation
from pynoise.model.phones import Phones

SILENCE = "<sil>"
"""The word that stands for a pause."""
FILLER = "<unk>"
"""Any speech at all. Transcripts may use it for words that need not be recognised."""

_MOST_VARIANTS = 16  # of a word that sounds like several others
_MOST_SUGGESTED = 50


class Lexicon:
    """A model's words as chains of states. Each state has a mixture and a row of `transitions`.

    A whole word owns its states. A word from the dictionary shares the tied states of its phones.

    Args:
        words: the whole words, with `SILENCE` and perhaps `FILLER`. They hide the dictionary's.
        state_counts: each one's number of states. States are numbered through `words`, then `phones`.
        transitions: (states, 3), the probabilities of staying, stepping and skipping one state.
        phones: the tied states, if there are any.
        dictionary: pronunciations in those phones.
        vocabulary: the words to listen for with no grammar. By default, the whole words.
        added: further entries, from `with_entries`.
        contrasts: groups of dictionary words that sound alike and must not pass for each other.
        weak_words: dictionary words that people swallow, such as "a" and "of".

    Raises:
        ValueError: if these do not fit together.
    """

    def __init__(
        self,
        words: Sequence[str],
        state_counts: Sequence[int],
        transitions: ArrayLike,
        phones: Phones | None = None,
        dictionary: Dictionary | None = None,
        vocabulary: Sequence[str] | None = None,
        added: Entries | None = None,
        contrasts: Sequence[Sequence[str]] = (),
        weak_words: Iterable[str] = (),
    ) -> None:
        self.words = tuple(words)
        self.state_counts = tuple(map(int, state_counts))
        self.transitions = frozen(transitions)
        self.phones, self.dictionary = phones or Phones(()), dictionary or Dictionary()
        self.added, self.contrasts = added or {}, tuple(map(tuple, contrasts))
        self.weak_words, self._traits = frozenset(weak_words), dict[str, tuple[int, bool]]()
        self.numbers = {word: number for number, word in enumerate(self.words)}
        if not len(self.numbers) == len(self.words) == len(self.state_counts) or SILENCE not in self.numbers:
            raise ValueError(f"words must be distinct, include {SILENCE} and each have a state count")
        self._ends = tuple(accumulate(self.state_counts))
        self.state_count = self._ends[-1] + len(self.phones)
        if min(self.state_counts) < 1 or self.transitions.shape != (self.state_count, 3):
            raise ValueError(
                f"state_counts must be positive, and transitions of shape ({self.state_count}, 3)"
            )
        if not ((self.transitions >= 0) & (self.transitions <= 1)).all():
            raise ValueError("transitions must be from 0 to 1")
        whole = (word for word in self.words if word not in (SILENCE, FILLER))
        self.vocabulary = tuple(whole if vocabulary is None else vocabulary)
        if not (
            self.phones.names.issuperset(self.dictionary.phones) and all(map(self.knows, self.vocabulary))
        ):
            raise ValueError("the dictionary's phones must have states, and the vocabulary pronunciations")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Lexicon, tuple(self._arguments().values())

    def replace(self, **changes: Any) -> "Lexicon":
        """A lexicon with other values for some of the arguments."""
        return Lexicon(**self._arguments() | changes)

    def with_entries(self, entries: Entries) -> "Lexicon":
        """A lexicon that also knows these words. Each pronunciation is phones, or words that sound the same.

        Raises:
            GrammarError: listing every entry that is neither.
        """
        merged = {
            word: [*self.added.get(word, ()), *entries.get(word, ())] for word in {**self.added, **entries}
        }
        wider = self.replace(added=merged)
        faults = [(word, way) for word in entries for way in entries[word] if not wider._added_chains(way)]
        if faults:
            listed = ", ".join(f"{word} ({' '.join(way)})" for word, way in faults)
            tokens = dict.fromkeys(token for _, way in faults for token in way)
            unknown = ", ".join(repr(token) for token in tokens if not wider._added_chains((token,)))
            cause = f"the model has no {unknown}" if unknown else "phones and words cannot be mixed"
            phones = f"the phones {' '.join(sorted(self.phones.names))}, or as " if self.phones else ""
            raise GrammarError(
                f"cannot pronounce {listed}; {cause}; write each as {phones}words that the model has"
            )
        return wider

    @property
    def phone_states(self) -> range:
        """The tied states, in the order of `phones.contexts`."""
        return range(self._ends[-1], self.state_count)

    @property
    def filler_states(self) -> range:
        """Empty if there is no `FILLER`."""
        return self.states_of(FILLER) if FILLER in self.numbers else range(0)

    def states_of(self, word: str) -> range:
        """The states of a whole word."""
        number = self.numbers[word]
        return range(self._ends[number] - self.state_counts[number], self._ends[number])

    def knows(self, word: str) -> bool:
        """Whether a grammar may use `word`."""
        return word in self.numbers or word in self.added or word in self.dictionary

    def chains(self, word: str) -> list[Sequence[int]]:
        """The states of each way to say `word`; none if it is unknown."""
        added = (states for way in self.added.get(word, ()) for states in self._added_chains(way))
        return [*self._own_chains(word), *added]

    def traits(self, word: str) -> tuple[int, bool]:
        """The fewest states in which `word` is said, and whether it is weak. A whole word is never weak."""
        if word not in self._traits:
            is_weak = word in self.weak_words and word not in self.numbers
            self._traits[word] = min(map(len, self.chains(word))), is_weak
        return self._traits[word]

    def contrasts_of(self, words: Set[str]) -> dict[str, tuple[str, ...]]:
        """The contrasts of those `words` that have any. A whole word has none: it may be in any language."""
        found: dict[str, set[str]] = {}
        for group in self.contrasts:
            for word in (word for word in group if word in words and word not in self.numbers):
                found.setdefault(word, set()).update(filter(self.knows, group))
        return {word: tuple(sorted(group - {word})) for word, group in found.items()}

    def require(self, words: Iterable[str]) -> None:
        """Raise a `GrammarError` that lists all unknown `words`, each with its nearest entries."""
        if not (missing := sorted({str(word) for word in words if not self.knows(word)})):
            return
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        known = [*self.vocabulary, *self.added, *self.dictionary]
        for place, word in enumerate(missing[:_MOST_SUGGESTED]):
            near = process.extract(word, known, scorer=OSA.normalized_similarity, score_cutoff=0.6, limit=3)
            if near:
                missing[place] = f"{word} (near {' / '.join(dict.fromkeys(entry for entry, _, _ in near))})"
        remedy = (
            "give their sounds with --lexicon, or record them"
            if self.phones
            else "or train a model that has them"
        )
        raise GrammarError(f"the model lacks these words: {', '.join(missing)}; correct them, {remedy}")

    @functools.cached_property
    def hmms(self) -> core.WordHmms:
        """The whole words, numbered as in `words`."""
        return self._hmms(self.words)

    def compile(self, network: Network) -> core.Graph:
        """The core's graph, whose arcs are numbered as the network's and whose whole words as in `words`.

        Raises:
            GrammarError: if the model lacks some of its words.
        """
        others = sorted(network.words - self.numbers.keys())
        self.require(others)
        hmms = self._hmms([*self.words, *others]) if others else self.hmms
        numbers: Mapping[str, int] = self.numbers
        if others:
            numbers = self.numbers | {word: number for number, word in enumerate(others, len(self.words))}
        arcs = [
            (source, target, None if word is None else numbers[word], weight, model)
            for source, target, word, weight, model, _ in network.arcs
        ]
        try:
            return core.Graph(hmms, arcs, network.starts, network.finals)
        except ValueError as error:
            raise GrammarError(f"the network's {error}") from None

    def _arguments(self) -> dict[str, Any]:
        names = "words state_counts transitions phones dictionary vocabulary added contrasts weak_words"
        return {name: getattr(self, name) for name in names.split()}

    def _hmms(self, words: Sequence[str]) -> core.WordHmms:
        variants = [self.chains(word) for word in words]
        chains = [*chain.from_iterable(variants)]
        return core.WordHmms(
            [*map(len, chains)], self.transitions, [*chain.from_iterable(chains)], [*map(len, variants)]
        )

    def _own_chains(self, word: str) -> list[Sequence[int]]:
        if word in self.numbers:
            return [self.states_of(word)]
        return [*map(self._phone_chain, self.dictionary.get(word, ()))]

    def _phone_chain(self, pronunciation: Sequence[str]) -> Sequence[int]:
        return [self._ends[-1] + state for state in self.phones.chain(pronunciation)]

    def _added_chains(self, way: Pronunciation) -> list[Sequence[int]]:
        words = (word for token in way for word in split_words(token) or [token])
        as_words = product(*map(self._own_chains, words))
        alike: list[Sequence[int]] = [[*chain(*parts)] for parts in islice(as_words, _MOST_VARIANTS)]
        # `tv  t v` spells letters. No English word is only phones of one letter, since those are consonants.
        if alike and all(len(token) == 1 for token in way):
            return alike
        for phones in (way, [token.upper() for token in way]):
            if self.phones.names.issuperset(phones):
                return [self._phone_chain(phones)]
        return alike
