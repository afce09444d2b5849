"""What recognition returns, and the formats that it is written in."""

from pynoise.results.result import Alternative, Rejection, Result, Word

__all__ = ["Alternative", "Rejection", "Result", "Word"]
