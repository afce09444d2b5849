"""Long talk through the whole recogniser. What it finds there is far more deceptive than a wrong guess."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
from numpy.random import Generator
from speech import RATE
from talk import DIGITS

from pynoise import Arc, Bank, Floats, Network, Recognizer, Result
from pynoise.confidence import Belief
from pynoise.confidence.classifier import Classifier
from pynoise.training.examiner import Outcome

_WAKE_STATES = range(12, 25)
_WAKE_WORDS = 100

Phrases = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Witness(Belief):
    """Believes every word, and keeps its features."""

    rows: list[Floats] = field(default_factory=list)

    def of_words(self, rows: Floats, are_recorded: Sequence[bool]) -> list[float]:
        self.rows.extend(rows)
        return [1.0] * len(rows)


class Listener:
    """Listens for digits and commands, and spots numbers and wake words."""

    def __init__(self, bank: Bank, words: Sequence[str], filler_cost: float, spotting_bonus: float) -> None:
        """Grammars are drawn from `words`, which has the common ones many times."""
        self._witness = Witness(Classifier(np.zeros((2, 1)), np.zeros(2)), 1, 1, filler_cost, spotting_bonus)
        self._bank, self._words = bank.with_settings(judge=self._witness), words
        self._free, self._numbers = Recognizer(self._bank), Recognizer(self._bank, words=(4, 10))
        self._wake_words = sorted(filter(self.could_wake, set(words)))

    def commands(self, samples: Floats, phrases: Phrases, rng: Generator) -> Iterator[Outcome]:
        """What is heard in audio of these `phrases` and was not said, or only in the middle of talk."""
        commanded = [word for phrase in phrases if len(phrase) < 3 or {*phrase} <= DIGITS for word in phrase]
        grammar = self._grammar(int(rng.integers(1, 11)), rng)
        for recognizer in (self._free, Recognizer(self._bank, grammar=grammar)):
            yield from self._false_alarms(recognizer, samples, commanded)

    def numbers(self, samples: Floats, phrases: Phrases) -> Iterator[Outcome]:
        return self._outcomes(self._numbers.spot, samples, [*chain(*phrases)])

    def wake_words(self, samples: Floats, phrases: Phrases, rng: Generator) -> Iterator[Outcome]:
        """Spots some words that were said, alone or within a sentence, and many that were not."""
        said = [*chain(*phrases)]
        alone = [phrase for phrase in phrases if self.could_wake(*phrase)]
        within = [[word] for word in said if self.could_wake(word)][::8]
        absent = ([self._wake_words[number]] for number in rng.choice(len(self._wake_words), _WAKE_WORDS))
        return self.spotted(samples, [*alone, *within, *absent], said)

    def spotted(self, samples: Floats, wanted: Phrases, said: Sequence[str]) -> Iterator[Outcome]:
        recognizer = Recognizer(self._bank, grammar=Network.phrases(map(" ".join, wanted)))
        return self._outcomes(recognizer.spot, samples, said)

    def lookalikes(self, samples: Floats, said: Sequence[str], rng: Generator) -> Iterator[Outcome]:
        """A short phrase, heard as a command of about its length."""
        recognizer = Recognizer(self._bank, grammar=self._grammar(len(said) + 1, rng))
        return self._false_alarms(recognizer, samples, said)

    def vocabulary(self, samples: Floats) -> Iterator[Outcome]:
        """Whatever is heard with no grammar, in audio that has none of the model's vocabulary."""
        return self._false_alarms(self._free, samples, ())

    def _false_alarms(
        self, recognizer: Recognizer, samples: Floats, said: Sequence[str]
    ) -> Iterator[Outcome]:
        return (each for each in self._outcomes(recognizer.split, samples, said) if each.case == "foreign")

    def _outcomes(
        self, listen: Callable[..., list[Result]], samples: Floats, said: Sequence[str]
    ) -> Iterator[Outcome]:
        """A sentence is right only if all of it was said."""
        self._witness.rows.clear()
        results, rows = listen(samples, RATE, jobs=1), iter([*self._witness.rows])
        for result in results:
            if count := len(result.words):
                is_said = f" {result.text} " in f" {' '.join(said)} "
                own = np.array([*islice(rows, count)])
                yield Outcome(own, np.full(count, is_said), "fair" if is_said else "foreign")

    def _grammar(self, length: int, rng: Generator) -> Network:
        """A row of places, each with a few words to choose from. Some may be left out."""
        arcs = []
        for place in range(length):
            choices = rng.choice(len(self._words), rng.integers(1, 13))
            arcs += [Arc(place, place + 1, self._words[number]) for number in choices]
            if place and rng.random() < 0.4:
                arcs.append(Arc(place, place + 1, None))
        return Network(arcs, [0], [length])

    def could_wake(self, *words: str) -> bool:
        chains = [self._bank.lexicon.chains(word) for word in words]
        return all(chains) and sum(len(ways[0]) for ways in chains) in _WAKE_STATES
