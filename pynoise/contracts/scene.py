"""One utterance on its way through the compensation chain."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pynoise import core
from pynoise.core import Cepstra
from pynoise.core.arrays import Floats, frozen
from pynoise.model import Analysis, Condition, Model

_QUIET_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Noise:
    """One Gaussian over the features of the noise."""

    mean: Floats
    variance: Floats
    level: float
    """Its power, in dB of full scale."""
    source: Literal["recording", "tracked", "estimate"] = "estimate"
    """The caller's `recording`, noise `tracked` in a stream's pauses, or the quietest frames' `estimate`."""
    samples: Floats | None = None
    """The recording, at the model's sample rate."""
    name: str = "noise"
    parts: tuple["Noise", ...] = ()
    """The separate recordings, where several were pooled."""

    @classmethod
    def from_recording(cls, samples: Floats, analysis: Analysis, name: str = "noise") -> "Noise":
        features = analysis.extract(samples)
        mean, variance = core.quiet_moments(features, analysis.loudness, 1.0)
        level = 10 * np.log10(np.mean(np.square(samples, dtype=np.float64)))
        return cls(frozen(mean), frozen(np.maximum(variance, 1e-6)), float(level), "recording", samples, name)

    @classmethod
    def pooled(cls, parts: Sequence["Noise"]) -> "Noise":
        """One Gaussian for several recordings, which count equally."""
        if len(parts) == 1:
            return parts[0]
        means = np.array([part.mean for part in parts])
        variance = np.mean([part.variance for part in parts], axis=0) + means.var(axis=0)
        level = float(np.mean([part.level for part in parts]))
        samples = frozen(np.concatenate([part.samples for part in parts if part.samples is not None]))
        return cls(
            frozen(means.mean(axis=0)), frozen(variance), level, "recording", samples, parts=tuple(parts)
        )


@dataclass(frozen=True, eq=False)
class Scene:
    """Audio, features, noise and models. The samples have lost their digital silence and DC offset."""

    samples: Floats
    features: Floats
    models: tuple[Model, ...]
    known_noise: Noise | None = None
    condition: Condition | None = None
    """The true condition, known only in oracle experiments."""
    rough: bool = False
    """Whether `decode` may score only every other frame. Each `with_` method turns this off."""

    @property
    def analysis(self) -> Analysis:
        return self.models[0].analysis

    @property
    def sample_rate(self) -> int:
        return self.analysis.sample_rate

    @property
    def cepstra(self) -> Cepstra | None:
        return self.analysis.cepstra

    @property
    def speech_level(self) -> float:
        """The power of the active speech in dB of full scale, with the noise's taken off."""
        return self.analysis.levels(self.samples)[0]

    @property
    def noise(self) -> Noise:
        """The known noise, or else an estimate from the quietest frames, made on each access."""
        if self.known_noise is not None:
            return self.known_noise
        mean, variance = core.quiet_moments(self.features, self.analysis.loudness, _QUIET_SHARE)
        return Noise(mean, np.maximum(variance, 1e-6), self.analysis.levels(self.samples)[1])

    def with_models(self, models: Iterable[Model]) -> "Scene":
        models = tuple(models)
        if not models or any(model.lexicon is not self.models[0].lexicon for model in models):
            raise ValueError("models must be one or more models derived from the scene's own")
        return Scene(self.samples, self.features, models, self.known_noise, self.condition)

    def roughly(self) -> "Scene":
        """For a first pass whose alignment matters and whose score does not, at half the cost."""
        return Scene(self.samples, self.features, self.models, self.known_noise, self.condition, rough=True)

    def with_features(self, features: ArrayLike, noise: Noise | None) -> "Scene":
        """Other features for the same frames, and their noise; None has it estimated anew."""
        features = frozen(features)
        if features.shape != self.features.shape or not np.isfinite(features).all():
            raise ValueError(f"features must be finite and have the shape {self.features.shape}")
        return Scene(self.samples, features, self.models, noise, self.condition)

    def with_audio(self, samples: ArrayLike, noise: Noise | None) -> "Scene":
        """Other samples of the same length, and their noise; None has it estimated anew."""
        samples = frozen(samples)
        if samples.shape != self.samples.shape or not np.isfinite(samples).all():
            raise ValueError(f"samples must be finite and have the shape {self.samples.shape}")
        return Scene(samples, self.analysis.extract(samples), self.models, noise, self.condition)
