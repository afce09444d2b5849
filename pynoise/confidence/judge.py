"""Turns the core's evidence about words into probabilities."""

from dataclasses import dataclass

from pynoise import core
from pynoise.core.arrays import Floats
from pynoise.errors import ModelError


@dataclass(frozen=True)
class Classifier:
    """A network with one hidden layer. The last row of each layer's weights is its bias."""

    hidden: tuple[tuple[float, ...], ...]
    output: tuple[float, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "_compiled", core.Classifier(self.hidden, self.output))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Classifier, (self.hidden, self.output)

    def probabilities(self, rows: Floats) -> list[float]:
        compiled: core.Classifier = vars(self)["_compiled"]
        try:
            return compiled.probabilities(rows)
        except ValueError as error:
            raise ModelError(f"the model's judge is damaged ({error}); copy or train it again") from None


@dataclass(frozen=True)
class Judge:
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
