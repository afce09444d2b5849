"""The compiled core on NumPy arrays, usable without a recogniser.

Scores and weights are natural-log likelihoods. Every call releases the GIL, and a bad argument raises
`ValueError` or `TypeError` with its name; a count that is negative or huge raises `OverflowError`.
"""

from pynoise._core import *  # noqa: F403
from pynoise._core import __all__ as __all__
