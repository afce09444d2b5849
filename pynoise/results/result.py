"""What recognition returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple


class Word(NamedTuple):
    text: str
    start: float
    """Seconds from the start of the audio."""
    end: float
    confidence: float | None = None
    """The probability that the word is right."""
    condition: str = ""
    """The name of the condition whose model was chosen for the word."""


class Alternative(NamedTuple):
    text: str
    score: float


@dataclass(frozen=True)
class Result:
    words: tuple[Word, ...] = ()
    score: float = 0.0
    """The path's log likelihood, with the grammar's weights and the word penalty."""
    duration: float = 0.0
    """Seconds of audio."""
    tags: tuple[str, ...] = ()
    """The grammar's tags along the path."""
    alternatives: tuple[Alternative, ...] = ()
    """Distinct sentences, best first, if more than one was asked for."""
    in_vocabulary: float = 1.0
    """How likely the sound is to be speech in the vocabulary, on the scale of `reject`.

    It is 0 if the search found no words, and 1 if it found some that were not judged.
    """
    final: bool = True
    """False for a stream's partial result, which a later one replaces."""

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @classmethod
    def joined(cls, pieces: Sequence["Result"], duration: float, nbest: int) -> "Result":
        """One result for consecutive pieces. Scores add, so the best sentences are the best combinations."""
        best = [Alternative("", 0.0)] if nbest > 1 else []
        for piece in pieces:
            pairs = ((a.score + b.score, a.text, b.text) for a in best for b in piece.alternatives)
            texts: dict[str, float] = {}
            for score, before, after in sorted(pairs, reverse=True):
                if len(texts) < nbest:
                    texts.setdefault(f"{before} {after}".strip(), score)
            best = [Alternative(*item) for item in texts.items()]
        words = tuple(word for piece in pieces for word in piece.words)
        judged = max((piece.in_vocabulary for piece in pieces), default=0.0)
        return cls(words, sum(piece.score for piece in pieces), duration, (), tuple(best), judged)

    def shifted(self, seconds: float) -> "Result":
        words = (word._replace(start=word.start + seconds, end=word.end + seconds) for word in self.words)
        return replace(self, words=tuple(words))
