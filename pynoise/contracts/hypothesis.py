"""What a compensation learns from a decode."""

from collections.abc import Callable
from typing import NamedTuple

from pynoise.core.arrays import Indices
from pynoise.results import Word


class Hypothesis(NamedTuple):
    """The best path through one scene. Its times count within the scene's samples.

    If no sentence fits into the frames, it is all silence and scores -inf.
    """

    score: float
    """The path's log likelihood, with the grammar's weights and the word penalty."""
    models: Indices
    """(frames,), each frame's model, as an index into the scene's models."""
    states: Indices
    """(frames,), the mixture that emits each frame, as `Model.states` numbers them."""
    find_words: Callable[[], tuple[Word, ...]]
    """Most passes need only the states, so the words are made on demand."""

    @property
    def words(self) -> tuple[Word, ...]:
        """The words with their times, without pauses."""
        return self.find_words()

    @property
    def text(self) -> str:
        """The words, joined by spaces."""
        return " ".join(word.text for word in self.words)
