"""What training chose for decoding."""

from dataclasses import dataclass

from pynoise.confidence import Belief


@dataclass(frozen=True)
class Settings:
    """What training chose for decoding."""

    compensation: tuple[str, ...] = ()
    """The specs to apply unless the caller gives others."""
    word_penalty: float = 0.0
    """The log likelihood that each word costs."""
    judge: Belief | None = None
    """What turns a path's fit into confidences."""
    beam: float | None = None
    """The log likelihood by which a word may trail the best and live. None prunes only large searches."""
