"""Whether to believe the best path."""

from pynoise.confidence.belief import Belief

__all__ = ["Belief"]
