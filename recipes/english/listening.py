"""Long talk through the whole recogniser. What it finds there is far more deceptive than a wrong guess."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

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
        self._wake_words = sorted(filter(self._could_wake, set(words)))

    def outcomes(
        self, samples: Floats, phrases: Sequence[Sequence[str]], rng: Generator
    ) -> Iterator[Outcome]:
        """The audio has these `phrases`. A sentence is right only if all of it was said."""
        said = [word for phrase in phrases for word in phrase]
        commanded = [word for phrase in phrases if len(phrase) < 3 or {*phrase} <= DIGITS for word in phrase]
        alone = [" ".join(phrase) for phrase in phrases if self._could_wake(*phrase)]
        within = [word for word in said if self._could_wake(word)][::8]
        absent = (self._wake_words[number] for number in rng.choice(len(self._wake_words), _WAKE_WORDS))
        wake_words = Network.phrases([*alone, *within, *absent])
        commands, wake = (
            Recognizer(self._bank, grammar=grammar)
            for grammar in (self._commands(int(rng.integers(1, 11)), rng), wake_words)
        )
        for recognizer in (self._free, commands):
            # A word of the grammar in the middle of talk is no command.
            yield from self._false_alarms(recognizer, samples, commanded)
        for recognizer in (self._numbers, wake):
            for rows, is_said in self._sentences(recognizer.spot, samples, said):
                yield Outcome(rows, np.full(len(rows), is_said), "fair" if is_said else "foreign")

    def lookalikes(self, samples: Floats, said: Sequence[str], rng: Generator) -> Iterator[Outcome]:
        """A short phrase, heard as a command of about its length."""
        recognizer = Recognizer(self._bank, grammar=self._commands(len(said) + 1, rng))
        return self._false_alarms(recognizer, samples, said)

    def vocabulary(self, samples: Floats) -> Iterator[Outcome]:
        """Whatever is heard with no grammar, in audio that has none of the model's vocabulary."""
        return self._false_alarms(self._free, samples, ())

    def _false_alarms(
        self, recognizer: Recognizer, samples: Floats, said: Sequence[str]
    ) -> Iterator[Outcome]:
        for rows, is_said in self._sentences(recognizer.split, samples, said):
            if not is_said:
                yield Outcome(rows, np.zeros(len(rows), bool), "foreign")

    def _sentences(
        self, listen: Callable[..., list[Result]], samples: Floats, said: Sequence[str]
    ) -> Iterator[tuple[Floats, bool]]:
        self._witness.rows.clear()
        results, rows = listen(samples, RATE, jobs=1), iter(self._witness.rows)
        for result in results:
            if result.words:
                yield (
                    np.array([next(rows) for _ in result.words]),
                    f" {result.text} " in f" {' '.join(said)} ",
                )

    def _commands(self, length: int, rng: Generator) -> Network:
        """A row of places, each with a few words to choose from. Some may be left out."""
        arcs = []
        for place in range(length):
            choices = rng.choice(len(self._words), rng.integers(1, 13))
            arcs += [Arc(place, place + 1, self._words[number]) for number in choices]
            if place and rng.random() < 0.4:
                arcs.append(Arc(place, place + 1, None))
        return Network(arcs, [0], [length])

    def _could_wake(self, *words: str) -> bool:
        chains = [self._bank.lexicon.chains(word) for word in words]
        return all(chains) and sum(len(ways[0]) for ways in chains) in _WAKE_STATES
