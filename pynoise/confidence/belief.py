"""The rule of belief: a sentence is as credible as its weakest word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pynoise import core
from pynoise.confidence.classifier import Classifier
from pynoise.core.arrays import Floats

_NAMES = core.word_feature_names()
_NUMBERS = ("odds", "spotting_odds", "filler_cost", "spotting_bonus")


@dataclass(frozen=True)
class Belief:
    """With p the least of its words' probabilities, a sentence's belief is odds·p / (odds·p + 1 − p)."""

    FEATURES: ClassVar[int] = 2
    """The version of the features that it was calibrated on: those of `core.word_features`."""
    rejects: ClassVar[bool] = True

    word: Classifier
    """Gives the probability that a word was said."""
    odds: float
    """Above 1, since people mostly say what is expected, and one doubtful word should not lose the rest."""
    spotting_odds: float
    """Takes the place of `odds` for a sentence that was picked out of other speech."""
    filler_cost: float
    """The log likelihood that the search pays for each stretch that it leaves to the filler."""
    spotting_bonus: float
    """Added to the filler's score for each frame in spotting, so that only close matches are tried."""

    def __post_init__(self) -> None:
        if not (all(0 <= getattr(self, name) <= 1e6 for name in _NUMBERS) and self.odds * self.spotting_odds):
            raise ValueError("the odds must be positive, and the costs from 0 to 1000000")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Belief":
        return cls(Classifier.from_arrays(arrays, "word"), *(arrays[name].item() for name in _NUMBERS))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Its weights, for the model file."""
        return {
            **self.word.arrays("word"),
            **{name: np.array(float(getattr(self, name))) for name in _NUMBERS},
        }

    def of_sentence(self, probabilities: Sequence[float], *, spotted: bool = False) -> float:
        least = min(probabilities)
        weighted = least * (self.spotting_odds if spotted else self.odds)
        return weighted / (weighted + 1 - least)


def reason(word: str, row: Floats) -> str:
    """Why a sentence is not believed, from the features of its weakest word."""
    features = dict(zip(_NAMES, row.tolist(), strict=True))
    if features["word_over_silence"] < 0:
        return f'"{word}" falls in a pause'
    if features["state_fit"] > 0 and features["speech_between"] + features["speech_beside"] > 1:
        return "the words are only a part of other speech"
    return f'"{word}" sounds like something else'
