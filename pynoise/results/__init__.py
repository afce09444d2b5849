"""What recognition returns, and the formats that it is written in."""

from pynoise.results.result import Alternative, Result, Word

__all__ = ["Alternative", "Result", "Word"]
