"""Speech to try a model on, to choose what Baum-Welch cannot."""

from collections.abc import Sequence
from typing import NamedTuple

from pynoise import defaults
from pynoise.contracts.examples import TrainingSet
from pynoise.core.arrays import Floats
from pynoise.grammar.network import Network
from pynoise.model import FILLER, Bank
from pynoise.recognition.pipeline import Pipeline
from pynoise.recognition.search import Search
from pynoise.training import augmentation

# From about the heaviest noise in which anything can be recognised, to none that matters.
_SNRS = (-1, 0, 1, 2, 4, 6, 9, 12, 16, 22, 30, 40, 60, 60)


class Trial(NamedTuple):
    bank: Bank
    corpus: TrainingSet

    def pipeline(self, word_penalty: float, fewest_words: int = 0) -> Pipeline:
        bank = self.bank.with_settings(word_penalty=word_penalty)
        grammar = Network.loop(bank.vocabulary, None if fewest_words else -word_penalty)
        return Pipeline(bank, bank.settings.compensation, Search(bank, grammar, defaults.TOPOLOGY))

    @property
    def known(self) -> TrainingSet:
        """The examples with words, all of them in the vocabulary."""
        return self.corpus.where(lambda example: bool(example.words) and FILLER not in example.words)


def in_noise(
    trials: Sequence[Trial], noises: Sequence[Floats], frames: int, strays: float = 0.0, phrases: float = 0.0
) -> list[Trial]:
    """The same speech from other voices, in noise from none to heavy."""
    return [
        Trial(
            bank,
            augmentation.in_noise(
                corpus,
                frames // len(trials),
                noises,
                _SNRS,
                seed=1 + number,
                exactly=True,
                stray_share=strays,
                phrase_share=phrases,
            ),
        )
        for number, (bank, corpus) in enumerate(trials)
    ]
