"""Parallel model combination, with Matsumoto and Ubukata's expansion of the noise's variance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pynoise import Compensation, Decode, Model, Noise, PluginError, Scene, core


@dataclass(frozen=True)
class Pmc:
    """Parallel model combination: add a Gaussian of the noise to every Gaussian of the speech."""

    snr: float | None = None
    level_sd_db: float | None = None
    factors: tuple[float, ...] = ()
    quadrature: int = 0

    def __post_init__(self) -> None:
        if not 0 <= (self.level_sd_db or 0) <= 60 or abs(self.snr or 0) > 200:
            raise ValueError("level_sd_db must be from 0 to 60, and snr from -200 to 200")
        if not all(0 < factor <= 1e4 for factor in self.factors):
            raise ValueError("factors must be positive and at most 10000")
        if not (self.quadrature == 0 or 2 <= self.quadrature <= 64):
            raise ValueError("quadrature must be 0, or from 2 to 64 points")

    def prepare(self, models: Sequence[Model], noise: Noise | None, /) -> Compensation:
        count = models[0].analysis.require_cepstra("pmc").count
        if len(self.factors) > count:
            raise PluginError(
                f"pmc has {len(self.factors)} factors for {count} cepstra; give at most {count}"
            )
        if self.snr is None or noise is None:
            return self
        return _BuiltOnce(self, noise, {model: self.combine(model, noise) for model in models})

    def compensate(self, scene: Scene, decode: Decode, /) -> Scene:
        level = scene.speech_level if self.snr is None else None

        def combined(noise: Noise) -> Scene:
            return scene.with_models(self.combine(model, noise, level) for model in scene.models)

        noise = scene.noise
        if noise.source == "recording":
            return combined(noise)
        # The quietest frames understate the noise. The pauses of a first decode do not.
        first = combined(noise)
        pauses = scene.noise_in_pauses(decode(first))
        return first if pauses is None else combined(replace(pauses, variance=1.5 * pauses.variance))

    def combine(self, model: Model, noise: Noise, speech_level: float | None = None) -> Model:
        """`model` in `noise`, with its speech at `speech_level` or else as it was trained."""
        cepstra = model.analysis.require_cepstra("pmc")
        if speech_level is None:
            speech_level = model.speech_level
        mean, variance = noise.mean[: cepstra.count], noise.variance.copy()
        if self.snr is not None:
            mean = mean + cepstra.gain(speech_level - self.snr - noise.level)
        variance[: len(self.factors)] *= self.factors
        # A level that is fixed beforehand is uncertain; one that is measured is not.
        spread = self.level_sd_db if self.level_sd_db is not None else 0.0 if self.snr is None else 5.0
        one_db = cepstra.gain(1)
        levels = None
        if self.quadrature:
            own_spread_squared = one_db**2 @ variance[: cepstra.count] / (one_db @ one_db) ** 2
            points, weights = np.polynomial.hermite_e.hermegauss(self.quadrature)
            extra = np.sqrt(max(0, spread**2 - own_spread_squared))
            levels = [
                (extra * point, weight)
                for point, weight in zip(points, weights, strict=True)
                if weight > 1e-20
            ]
        else:
            variance[: cepstra.count] = np.maximum(variance[: cepstra.count], (spread * one_db) ** 2)
        environment = core.Environment(mean, variance, cepstra.gain(speech_level - model.speech_level))
        return model.with_mixtures(core.pmc(model.mixtures, cepstra, environment, levels=levels))


@dataclass(frozen=True)
class _BuiltOnce:
    pmc: Pmc
    noise: Noise
    built: Mapping[Model, Model]

    def compensate(self, scene: Scene, decode: Decode, /) -> Scene:
        # An earlier step may have changed the noise or the models.
        built = self.built if scene.known_noise is self.noise else {}
        return scene.with_models(
            built.get(model) or self.pmc.combine(model, scene.noise) for model in scene.models
        )
