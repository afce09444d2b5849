"""A faint sentence near a loud one is likely to be someone else's, so it must be surer to be believed."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

REASON = "a much louder sentence lies near it, so it seems to be overheard"

_REACH_SECONDS = 10.0
_MOST_FACTOR = 10.0  # so that the quiet party to a call is still heard, if its words are clear


class Sentence(NamedTuple):
    """One that was believed on its own."""

    start: float
    end: float
    level: float
    """In dB."""
    belief: float


def beliefs_among(sentences: Sequence[Sentence]) -> list[float]:
    """Each one's belief, with its odds divided by the square of its shortfall in power. They are in order."""
    starts, ends = [sentence.start for sentence in sentences], [sentence.end for sentence in sentences]

    def belief(own: Sentence) -> float:
        first = bisect_left(ends, own.start - _REACH_SECONDS)
        near = sentences[first : bisect_right(starts, own.end + _REACH_SECONDS)]
        factor: float = min(10 ** ((max(other.level for other in near) - own.level) / 5), _MOST_FACTOR)
        return own.belief / (own.belief + factor * (1 - own.belief))

    return [belief(sentence) for sentence in sentences]
