"""What is known of the noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pynoise.core.arrays import Floats, frozen
from pynoise.model import Analysis

_VARIANCE_FLOOR = 1e-6
_POWER_FLOOR = 1e-20


@dataclass(frozen=True, eq=False)
class Noise:
    """One Gaussian over the features of the noise."""

    mean: Floats
    """(dimension,)"""
    variance: Floats
    """(dimension,)"""
    level: float
    """The mean power of the audio that the Gaussian was measured on, in dB of full scale."""
    source: Literal["recording", "tracked", "estimate"] = "estimate"
    """The caller's `recording`, noise `tracked` in a stream's pauses, or an `estimate` from the utterance."""
    samples: Floats | None = None
    """The recording at the model's sample rate, or None for an estimate."""
    name: str = "noise"
    """The recording's file name, without its folder and extension."""
    parts: tuple["Noise", ...] = ()
    """The separate recordings, where several were pooled."""

    @classmethod
    def from_recording(cls, samples: Floats, analysis: Analysis, name: str = "noise") -> "Noise":
        """Measure `samples` of noise alone, which are at the sample rate of `analysis`."""
        return cls(*_measure(analysis.extract(samples), samples), "recording", samples, name)

    @classmethod
    def from_frames(cls, features: Floats, samples: Floats) -> "Noise":
        """An estimate from `features` (frames, dimension) of noise alone, and the `samples` under them."""
        return cls(*_measure(features, samples))

    @classmethod
    def pooled(cls, parts: Sequence["Noise"]) -> "Noise":
        """One Gaussian for several recordings, which count equally."""
        if len(parts) == 1:
            return parts[0]
        means = np.array([part.mean for part in parts])
        variance = np.mean([part.variance for part in parts], axis=0) + means.var(axis=0)
        level = float(10 * np.log10(np.mean([10 ** (part.level / 10) for part in parts])))
        samples = frozen(np.concatenate([part.samples for part in parts if part.samples is not None]))
        return cls(
            frozen(means.mean(axis=0)), frozen(variance), level, "recording", samples, parts=tuple(parts)
        )


def _measure(features: Floats, samples: Floats) -> tuple[Floats, Floats, float]:
    """The mean, variance and level."""
    if not len(features):
        raise ValueError("the noise must be at least one frame long")
    mean = features.sum(axis=0, dtype=np.float64) / len(features)
    variance = np.square(features - mean).sum(axis=0) / len(features)
    power = np.square(samples, dtype=np.float64).sum() / samples.size
    level = 10 * np.log10(max(power, _POWER_FLOOR))
    return frozen(mean), frozen(np.maximum(variance, _VARIANCE_FLOOR)), float(level)
