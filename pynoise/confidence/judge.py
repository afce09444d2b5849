"""Turns the core's evidence about words into probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pynoise.confidence.classifier import Classifier
from pynoise.core.arrays import Floats


@dataclass(frozen=True)
class Judge:
    FEATURES: ClassVar[int] = 1
    """The version of the measures that it was calibrated on: those of `core.evidence`, and two SNRs."""

    word: Classifier
    """Whether a word is right."""
    extra: Classifier | None = None
    """Whether nothing at all was said where a word was heard."""
    sound: Classifier | None = None
    """Whether the utterance is speech in the vocabulary, and not noise or music."""
    speech: Classifier | None = None
    """Whether it is speech in the vocabulary, and not other speech."""
    lone_word_odds: float = 1.0
    """Raises the odds that `speech` gives an utterance of one word."""

    def __post_init__(self) -> None:
        if not 0 < self.lone_word_odds <= 1e6:
            raise ValueError("lone_word_odds must be positive")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Judge":
        extra, sound, speech = (
            Classifier.from_arrays(arrays, name) if f"{name}.hidden" in arrays else None
            for name in ("extra", "sound", "speech")
        )
        return cls(
            Classifier.from_arrays(arrays, "word"), extra, sound, speech, arrays["lone_word_odds"].item()
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Its weights, for the model file."""
        arrays: dict[str, NDArray[Any]] = {"lone_word_odds": np.array(self.lone_word_odds)}
        for name, test in {
            "word": self.word,
            "extra": self.extra,
            "sound": self.sound,
            "speech": self.speech,
        }.items():
            arrays |= test.arrays(name) if test else {}
        return arrays

    @property
    def rejects(self) -> bool:
        return self.sound is not None or self.speech is not None

    def in_vocabulary(self, row: Floats, word_count: int) -> float:
        sound, speech = (test.probabilities(row)[0] if test else 1.0 for test in (self.sound, self.speech))
        if word_count == 1:
            speech *= self.lone_word_odds / (1 + speech * (self.lone_word_odds - 1))
        return min(sound, speech)

    def words(self, rows: Floats) -> tuple[list[float], list[float]]:
        """Each word's chance of being right, and of being worth keeping.

        Leaving out a word mends an insertion, spoils a right word, and does nothing for a substitution.
        """
        right = self.word.probabilities(rows)
        if self.extra is None:
            return right, [1.0] * len(right)
        return right, [
            p / (p + q + 1e-12) for p, q in zip(right, self.extra.probabilities(rows), strict=True)
        ]
