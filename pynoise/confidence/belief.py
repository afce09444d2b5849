"""The rule of belief: a sentence is as credible as its weakest word."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pynoise.confidence.classifier import Classifier
from pynoise.confidence.features import NAMES, VOICING
from pynoise.core.arrays import Floats

_NUMBERS = ("odds", "spotting_odds", "filler_cost", "spotting_bonus")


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

    def __post_init__(self) -> None:
        are_odds = all(odds == math.inf or 0 < odds <= 1e6 for odds in (self.odds, self.spotting_odds))
        if not (are_odds and 0 <= self.filler_cost <= 1e6 and 0 <= self.spotting_bonus <= 1e6):
            raise ValueError("the odds must be positive, and the costs from 0 to 1000000")
        if self.word.inputs > (count := len(NAMES) + len(VOICING)):
            raise ValueError(f"there are only {count} confidence features")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Belief":
        return cls(Classifier.from_arrays(arrays, "word"), *(arrays[name].item() for name in _NUMBERS))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Its weights, for the model file."""
        return {
            **self.word.arrays("word"),
            **{name: np.array(float(getattr(self, name))) for name in _NUMBERS},
        }

    @property
    def rejects(self) -> bool:
        return self.odds < math.inf

    def of_words(self, rows: Floats) -> list[float]:
        return self.word.probabilities(rows[:, : self.word.inputs]) if len(rows) else []

    def of_sentence(self, probabilities: Sequence[float], *, spotted: bool = False) -> float:
        least, odds = min(probabilities), self.spotting_odds if spotted else self.odds
        return 1.0 if odds == math.inf else odds * least / (odds * least + 1 - least)


def reason(word: str, row: Floats) -> str:
    """Why a sentence is not believed, from the features of its weakest word."""
    features = dict(zip(NAMES, row.tolist(), strict=False))
    if features["word_over_silence"] < 0:
        return f'"{word}" was not heard'
    if features["state_fit"] > 0 and features["speech_between"] + features["speech_beside"] > 1:
        return "the words are only a part of other speech"
    return f'"{word}" sounds like something else'
