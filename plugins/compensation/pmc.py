"""Parallel model combination, with Matsumoto and Ubukata's expansion of the noise's variance."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pynoise import Analysis, Compensation, Decode, Floats, Model, Noise, PluginError, Scene, core

_FIXED_SNR_SPREAD_DB = 5.0
# Frames that a decode calls silence are the more typical ones, so their variance is too small.
_PAUSE_VARIANCE_FACTOR = 1.5
_MIXTURE_FRAMES = 4096


@dataclass(frozen=True)
class Pmc:
    """Parallel model combination: add a Gaussian of the noise to every Gaussian of the speech.

    Both are taken as log-normal, and their linear moments add. With `m = A⁺μ` and `S = A⁺ diag(v) A⁺ᵀ`
    for speech `x` and noise `n`:

        a = m + diag(S)/2      a_y = logaddexp(a_x, a_n)      p = exp(a_x − a_y)      q = exp(a_n − a_y)
        S_y[i,j] = log(p_i p_j exp(S_x[i,j]) + q_i q_j exp(S_n[i,j]) + p_i q_j + q_i p_j)
        μ_y = A (a_y − diag(S_y)/2)      v_y = diag(A S_y Aᵀ)

    Gales and Young, "An improved approach to the hidden Markov model decomposition of speech and noise",
    ICASSP 1992. `factors` is from Matsumoto and Ubukata, "Robust HMM to variation of noisy environments
    based on variance extension of noise models".
    """

    snr: float | None = None
    """Build the model for this SNR in dB against the training speech. None measures the utterance."""
    level_sd_db: float | None = None
    """The least standard deviation of the noise's level. None is 5 with `snr` and no `factors`, else 0."""
    factors: tuple[float, ...] = ()
    """Multiply the noise's variances of c0, c1, and so on."""
    quadrature: int = 0
    """Spread the level over this many Gauss-Hermite points, and merge the results."""
    gaussians: int = 1
    """The Gaussians of the noise, each for a range of its level. The model grows by this factor."""

    def __post_init__(self) -> None:
        if not 0 <= (self.level_sd_db or 0) <= 60 or abs(self.snr or 0) > 200:
            raise ValueError("level_sd_db must be from 0 to 60, and snr from -200 to 200")
        if not all(0 < factor <= 1e4 for factor in self.factors):
            raise ValueError("factors must be positive and at most 10000")
        if not (self.quadrature == 0 or 2 <= self.quadrature <= 64):
            raise ValueError("quadrature must be 0, or from 2 to 64 points")
        if not 1 <= self.gaussians <= 32 or (self.gaussians > 1 and self.quadrature):
            raise ValueError("gaussians must be from 1 to 32, and 1 with quadrature")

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
        first = combined(noise)
        if noise.source == "recording" or (pauses := scene.noise_in_pauses(decode(first))) is None:
            return first
        return combined(replace(pauses, variance=_PAUSE_VARIANCE_FACTOR * pauses.variance))

    def combine(self, model: Model, noise: Noise, speech_level: float | None = None) -> Model:
        """`model` in `noise`, with its speech at `speech_level` in dB of full scale, or as it was trained."""
        cepstra = model.analysis.require_cepstra("pmc")
        count, one_db = cepstra.count, cepstra.gain(1)
        if speech_level is None:
            speech_level = model.speech_level
        channel = cepstra.gain(speech_level - model.speech_level)
        gain = cepstra.gain(0 if self.snr is None else speech_level - self.snr - noise.level)

        def in_noise(
            mean: Floats, variance: Floats, levels: Sequence[tuple[float, float]] | None = None
        ) -> core.Mixtures:
            environment = core.Environment(mean[:count] + gain, variance, channel)
            return core.pmc(model.mixtures, cepstra, environment, levels=levels)

        factors = np.ones_like(noise.variance)
        factors[: len(self.factors)] = self.factors
        variance = noise.variance * factors
        own_spread_squared = float(one_db**2 @ variance[:count] / (one_db @ one_db) ** 2)
        added_spread = float(np.sqrt(max(0, self._spread_db**2 - own_spread_squared)))
        if self.gaussians > 1:
            parts = _by_level(noise, model.analysis, self.gaussians, added_spread)
            return model.with_mixtures(_joined([in_noise(m, v * factors) for m, v in parts]))
        if self.quadrature:
            points = zip(*np.polynomial.hermite_e.hermegauss(self.quadrature), strict=True)
            levels = [(added_spread * point, weight) for point, weight in points if weight > 1e-20]
            return model.with_mixtures(in_noise(noise.mean, variance, levels))
        variance[:count] = np.maximum(variance[:count], (self._spread_db * one_db) ** 2)
        return model.with_mixtures(in_noise(noise.mean, variance))

    @property
    def _spread_db(self) -> float:
        if self.level_sd_db is not None:
            return self.level_sd_db
        # A level that is fixed beforehand is uncertain, and factors are the caller's own spread for it.
        return _FIXED_SNR_SPREAD_DB if self.snr is not None and not self.factors else 0.0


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


@functools.lru_cache(maxsize=4)
def _by_level(noise: Noise, analysis: Analysis, count: int, spread_db: float) -> list[tuple[Floats, Floats]]:
    """The means and variances of `count` equal shares of the noise's frames, from quietest to loudest.

    Each frame first gets a random gain of deviation `spread_db`. An estimate's frames are drawn from it.
    """
    rng, one_db = np.random.default_rng(0), analysis.require_cepstra("pmc").gain(1)
    frames: NDArray[np.floating]
    if noise.samples is None:
        frames = rng.normal(noise.mean, np.sqrt(noise.variance), (_MIXTURE_FRAMES, len(noise.mean)))
    else:
        recorded = analysis.extract(noise.samples)
        frames = recorded[np.arange(_MIXTURE_FRAMES) * len(recorded) // _MIXTURE_FRAMES]
    statics = frames[:, : len(one_db)]
    statics += np.outer(rng.normal(0, spread_db, len(frames)), one_db)
    shares = np.array_split(frames[np.argsort(statics @ one_db, kind="stable")], count)
    # The floor serves a recording so short that a share holds copies of one frame.
    return [(share.mean(axis=0), np.maximum(share.var(axis=0), 1e-3 * noise.variance)) for share in shares]


def _joined(parts: Sequence[core.Mixtures]) -> core.Mixtures:
    """Each state with the Gaussians of all the `parts`, which count equally."""
    means, variances = (
        np.stack(tables, axis=1).reshape(-1, parts[0].dimension)
        for tables in ([part.means for part in parts], [part.variances for part in parts])
    )
    count = len(parts)
    return core.Mixtures(
        means, variances, parts[0].weights.repeat(count) / count, parts[0].states.repeat(count)
    )
