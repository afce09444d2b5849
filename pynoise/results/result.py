"""What recognition returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

Status = Literal["recognized", "rejected", "no-speech"]


class Word(NamedTuple):
    """One recognised word."""

    text: str
    start: float
    """Seconds from the start of the audio."""
    end: float
    """Seconds from the start of the audio."""
    confidence: float | None = None
    """The probability that the word is right, or None if it was not judged."""
    condition: str = ""
    """The name of the condition whose model was chosen for the word."""


class Alternative(NamedTuple):
    """One of the best sentences, with the score of its best path."""

    text: str
    score: float


class Rejection(NamedTuple):
    """Sound that was heard as words, and not believed."""

    start: float
    """Seconds from the start of the audio."""
    end: float
    text: str
    """The words that fitted best."""
    reason: str


@dataclass(frozen=True)
class Result:
    """What was heard in one recording, or in one stretch of it."""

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
    status: Status = "no-speech"
    """`recognized` if there are words, `rejected` if what was heard was not believed, or `no-speech`."""
    slots: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The words that each of the grammar's tags covers."""
    start: float = 0.0
    """Where the stretch that this result is about starts, in seconds from the start of the audio."""
    rejections: tuple[Rejection, ...] = ()
    """What was heard in that stretch and not believed."""
    level: float | None = None
    """The power of its loudest sentence in dB of full scale, or None if no words were judged."""

    @property
    def end(self) -> float:
        """Where the stretch that this result is about ends."""
        return self.start + self.duration

    @property
    def text(self) -> str:
        """The words, joined by spaces."""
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
        is_rejected = any(piece.status == "rejected" for piece in pieces)
        slots: dict[str, str] = {}
        for piece in pieces:
            for tag, text in piece.slots.items():
                slots[tag] = f"{slots.get(tag, '')} {text}".strip()
        return cls(
            words,
            sum(piece.score for piece in pieces),
            duration,
            alternatives=tuple(best),
            in_vocabulary=judged,
            status="recognized" if words else "rejected" if is_rejected else "no-speech",
            slots=slots,
            rejections=tuple(rejection for piece in pieces for rejection in piece.rejections),
            level=max((piece.level for piece in pieces if piece.level is not None), default=None),
        )

    def shifted(self, seconds: float) -> "Result":
        """The same result with all its times `seconds` later."""
        return replace(
            self,
            start=self.start + seconds,
            words=tuple(w._replace(start=w.start + seconds, end=w.end + seconds) for w in self.words),
            rejections=tuple(
                r._replace(start=r.start + seconds, end=r.end + seconds) for r in self.rejections
            ),
        )
