"""Whether to believe the best path."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from pynoise.confidence.belief import Belief
from pynoise.confidence.judge import Judge

__all__ = ["Belief", "Judge", "judge_from"]


def judge_from(features: int, arrays: Mapping[str, NDArray[Any]]) -> Belief | Judge:
    """The judge in a model file, which was calibrated on that version of the features."""
    if features == Belief.FEATURES:
        return Belief.from_arrays(arrays)
    if features == Judge.FEATURES:
        return Judge.from_arrays(arrays)
    raise ValueError(f"version {features} of the confidence features is unknown")
