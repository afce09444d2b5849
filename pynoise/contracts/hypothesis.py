"""What a compensation learns from a decode."""

from collections.abc import Callable
from typing import NamedTuple

from pynoise.core.arrays import Indices
from pynoise.results import Word


class Hypothesis(NamedTuple):
    """The best path through one scene. Its times count within the scene's samples."""

    score: float
    models: Indices
    """Each frame's model, as an index into the scene's models."""
    states: Indices
    """Each frame's state within its model."""
    find_words: Callable[[], tuple[Word, ...]]
    """Most passes need only the states, so the words are made on demand."""

    @property
    def words(self) -> tuple[Word, ...]:
        return self.find_words()

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)
