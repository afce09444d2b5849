"""Paired percentile bootstrap intervals for word error rates."""

import math
from dataclasses import dataclass

import numpy as np

from pynoise.core.arrays import Doubles
from pynoise.corpus.scoring import Errors

CONFIDENCE = 95
RESAMPLES = 2000

Interval = tuple[float, float]

_DRAWS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Comparison:
    """A method beside the baseline on some utterances. Figures are in percent, or None if undefined."""

    errors: Errors
    """The method's counts."""
    baseline: Errors
    """The baseline's counts."""
    wer_interval: Interval | None = None
    """The middle 95% of the bootstrap, as are the other intervals."""
    difference_interval: Interval | None = None
    """Of the baseline's WER less the method's, in points."""
    improvement_interval: Interval | None = None

    @property
    def wer(self) -> float:
        """Errors over reference words."""
        return self.errors.wer

    @property
    def accuracy(self) -> float:
        """100 less the WER."""
        return 100 - self.wer

    @property
    def improvement(self) -> float | None:
        """The share of the baseline's errors that the method avoids."""
        return 100 * (1 - self.errors.total / self.baseline.total) if self.baseline.total else None

    @property
    def significant(self) -> bool:
        """Whether the interval of the difference leaves out zero."""
        low, high = self.difference_interval or (0, 0)
        return low > 0 or high < 0


def resampled_totals(counts: Doubles, seed: int, resamples: int = RESAMPLES) -> Doubles:
    """Column totals of the units × columns `counts`, for each draw of its rows with replacement.

    All columns see the same draws, which is what pairs the methods.
    """
    units = len(counts)
    random = np.random.default_rng(seed % 2**64)
    step = max(1, _DRAWS_AT_ONCE // counts.size)
    draws = (
        random.integers(units, size=(min(step, resamples - done), units))
        for done in range(0, resamples, step)
    )
    return np.concatenate([counts[rows].sum(axis=1) for rows in draws])


def intervals(
    words: Doubles, errors: Doubles, baseline: Doubles
) -> tuple[Interval | None, Interval | None, Interval | None]:
    """For WER, its difference from the baseline's and the relative improvement, from resampled totals."""
    words = np.maximum(words, 1)
    avoided = baseline - errors
    with np.errstate(divide="ignore"):
        # Errors where the baseline has none are infinitely worse.
        share = np.divide(avoided, baseline, out=np.zeros_like(avoided), where=avoided != 0)
    return _middle(errors / words), _middle(avoided / words), _middle(share) if baseline.any() else None


def _middle(shares: Doubles) -> Interval | None:
    tail = (100 - CONFIDENCE) / 2
    low, high = 100 * np.percentile(shares, [tail, 100 - tail], method="inverted_cdf")
    return (float(low), float(high)) if math.isfinite(low) else None
