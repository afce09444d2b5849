"""The rule of belief: a sentence is as credible as its weakest word."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pynoise.confidence.classifier import Classifier
from pynoise.confidence.features import NAMES, VOICING
from pynoise.core.arrays import Floats

_NUMBERS = ("odds", "spotting_odds", "filler_cost", "spotting_bonus")
_POSSIBLE_STRAY = 0.25
_SURE_STRAY = 0.92  # well above a half, since a stranger's words fit worse than those that taught the rule
_LIKELY_STRAY, _CHATTER_WORDS, _STRAY_AMID_CHATTER = 0.8, 4, 0.65
"""So many likely strays show that others are talking, and then any word is more likely to be theirs."""
_CONTRAST_SCALE = 6.0  # well above 1, since the frames of a word are far from independent


class Contrast(NamedTuple):
    """A word that asks for something else, and fits better than the one that was heard."""

    word: str
    lead: float
    """In log likelihood."""

    @property
    def factor(self) -> float:
        """On the confidence of the word that was heard."""
        return math.exp(-self.lead / _CONTRAST_SCALE)


@dataclass(frozen=True)
class Belief:
    """With p the least of its words' probabilities, a sentence's belief is odds·p / (odds·p + 1 − p).

    With infinite odds it gives words their confidences, and rejects nothing.
    """

    word: Classifier
    """Gives the probability that a word was said, from as many of the first features as it has inputs."""
    odds: float = math.inf
    """Above 1, since people mostly say what is expected, and one doubtful word should not lose the rest."""
    spotting_odds: float = math.inf
    """Takes the place of `odds` for a sentence that was picked out of other speech."""
    filler_cost: float = 0.0
    """The log likelihood that the search pays for each stretch that it leaves to the filler."""
    spotting_bonus: float = 0.0
    """Added to the filler's score for each frame in spotting, so that only close matches are tried."""
    stray: Classifier | None = None
    """Gives the probability that a search with no grammar took a word from the background."""
    recorded: Classifier | None = None
    """Takes the place of `word` for recorded words, which fit their frames better than phones do."""

    def __post_init__(self) -> None:
        are_odds = all(odds == math.inf or 0 < odds <= 1e6 for odds in (self.odds, self.spotting_odds))
        if not (are_odds and 0 <= self.filler_cost <= 1e6 and 0 <= self.spotting_bonus <= 1e6):
            raise ValueError("the odds must be positive, and the costs from 0 to 1000000")
        if any(classifier.inputs > len(NAMES) for classifier in self._classifiers.values()):
            raise ValueError(f"there are only {len(NAMES)} confidence features")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Belief":
        numbers = {name: arrays[name].item() for name in _NUMBERS}
        stray, recorded = (
            Classifier.from_arrays(arrays, name) if f"{name}.hidden" in arrays else None
            for name in ("stray", "recorded")
        )
        return cls(Classifier.from_arrays(arrays, "word"), **numbers, stray=stray, recorded=recorded)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Its weights, for the model file."""
        arrays: dict[str, NDArray[Any]] = {name: np.array(float(getattr(self, name))) for name in _NUMBERS}
        for name, classifier in self._classifiers.items():
            arrays |= classifier.arrays(name)
        return arrays

    @property
    def _classifiers(self) -> dict[str, Classifier]:
        named = {"word": self.word, "stray": self.stray, "recorded": self.recorded}
        return {name: classifier for name, classifier in named.items() if classifier}

    @functools.cached_property
    def uses_voicing(self) -> bool:
        return any(classifier.hidden[:-1][VOICING].any() for classifier in self._classifiers.values())

    @property
    def rejects(self) -> bool:
        return self.odds < math.inf

    def of_words(self, rows: Floats, are_recorded: Sequence[bool]) -> list[float]:
        said = self.word.probabilities(rows)
        if self.recorded is None or not any(are_recorded):
            return said
        pairs = zip(said, self.recorded.probabilities(rows), strict=True)
        return [pair[is_recorded] for pair, is_recorded in zip(pairs, are_recorded, strict=True)]

    def strays(self, rows: Floats, said: Sequence[float], reject: float) -> list[bool]:
        """Which words to leave out: sure strays, and possible ones that would lose some credible words.

        `said` is what `of_words` gives for `rows`.
        """
        chances = self.stray.probabilities(rows) if self.stray else [0.0] * len(rows)
        is_worth_saving = sum(p > 0.5 for p in said) >= 2
        is_chatter = sum(chance > _LIKELY_STRAY for chance in chances) >= _CHATTER_WORDS
        sure = _STRAY_AMID_CHATTER if is_chatter else _SURE_STRAY
        return [
            chance > (_POSSIBLE_STRAY if is_worth_saving and self.of_sentence([p]) < reject else sure)
            for chance, p in zip(chances, said, strict=True)
        ]

    def of_sentence(self, probabilities: Sequence[float], *, spotted: bool = False) -> float:
        least, odds = min(probabilities), self.spotting_odds if spotted else self.odds
        return 1.0 if odds == math.inf else odds * least / (odds * least + 1 - least)


def reason(word: str, row: Floats, contrast: Contrast | None) -> str:
    """Why a sentence is not believed, from what is known of its weakest word."""
    if contrast:
        return f'"{word}" sounds more like "{contrast.word}"'
    features = dict(zip(NAMES, row.tolist(), strict=False))
    if features["word_over_silence"] < 0:
        return f'"{word}" was not heard'
    if features["state_fit"] > 0 and features["speech_between"] + features["speech_beside"] > 1:
        return "the words are only a part of other speech"
    return f'"{word}" sounds like something else'
