"""What the caller asks of one decode, and what is known about its audio."""

from typing import Literal, NamedTuple

from pynoise import defaults
from pynoise.model import Condition

Task = Literal["words", "sentence", "spotted", "transcript"]
"""What the search was for: any `words`, one `sentence` of a grammar, one that was `spotted` in other speech,
or a known `transcript`."""


class Surroundings(NamedTuple):
    """What a stream held around the piece that is decoded."""

    speech_before: float = 0.0
    """For a spotted sentence, the share of speech in the moment before its audio."""
    speech_after: float = 0.0
    earlier_talk: int = 0
    """For an utterance, the frames shortly before its audio that only the filler explains."""


class Options(NamedTuple):
    task: Task = "sentence"
    reject: float = 0.0
    """A sentence that is believed less than this gives no words."""
    confidence: bool = True
    nbest: int = 1
    pause: float = defaults.PAUSE_SECONDS
    """The seconds without speech that part two utterances."""
    surroundings: Surroundings = Surroundings()


class Source(NamedTuple):
    name: str | None = None
    """What a warning calls the audio. With None there are no warnings."""
    speaker: str | None = None
    condition: Condition | None = None
    """The true one, in oracle experiments."""
