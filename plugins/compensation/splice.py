"""Stereo-based piecewise linear compensation for environments."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pynoise import Bank, Decode, Example, Floats, PluginError, Scene, TrainingSet, core
from pynoise.plugins.compensation.mixture import fit_mixture

_MOST_FRAMES = 200_000
_CLUSTERED_FRAMES = 40_000


@dataclass(frozen=True)
class Splice:
    """SPLICE: correct each frame by what noisy copies of the training speech needed in its region.

    A mixture of Gaussians divides noisy frames `y`, less their utterance's noise mean `n`, into regions `k`.
    `fit` learns a correction for each from frames whose target `x` is known:

        r_k = Σ p(k | y − n) (x − y) / Σ p(k | y − n)      x̂ = y + Σ_k p(k | y − n) r_k

    Each utterance then gets the mean and variance of clean speech. The model must be trained with it.

    Droppo, Deng and Acero, "Evaluation of SPLICE on the Aurora 2 and 3 tasks", ICSLP 2002.
    """

    regions: int = 128
    """The Gaussians of the mixture. With 1, only the mean and variance are normalised."""
    suppression_db: float = 8.0
    """The target keeps the noise, this much quieter. Wholly clean targets turn weak speech into silence."""

    def __post_init__(self) -> None:
        if not (1 <= self.regions <= 1024 and 0 <= self.suppression_db <= 200):
            raise ValueError("regions must be from 1 to 1024, and suppression_db from 0 to 200")

    def fit(self, bank: Bank, corpus: TrainingSet, /) -> Bank:
        copies, left = (
            corpus.noisy_copies().thinned(_MOST_FRAMES),
            np.float32(10 ** (-self.suppression_db / 20)),
        )
        frames = [_less_noise(copy.scene(bank.models)) for copy in copies.thinned(_CLUSTERED_FRAMES)]
        regions = fit_mixture(np.concatenate(frames), self.regions)
        clean = [copy.clean.features for copy in copies if copy.clean]
        learned = {
            "means": regions.means,
            "variances": regions.variances,
            "weights": regions.weights,
            "clean_mean": np.mean([features.mean(axis=0) for features in clean], axis=0),
            "clean_variance": np.mean([features.var(axis=0) for features in clean], axis=0),
        }
        bank = bank.with_models(model.with_learned("splice", learned) for model in bank.models)

        def correction(copy: Example, twin: Example) -> Floats:
            return bank.analysis.extract(twin.samples + left * (copy.samples - twin.samples)) - copy.features

        learned["corrections"] = region_means(bank, copies, correction)
        return bank.with_models(model.with_learned("splice", learned) for model in bank.models)

    def compensate(self, scene: Scene, decode: Decode, /) -> Scene:
        if "splice" not in scene.models[0].learned:
            raise PluginError("splice needs a model trained with --compensation splice")
        return scene.with_features(enhance(scene, region_posteriors(scene)), None)


def region_posteriors(scene: Scene) -> Floats:
    """`p(k | y − n)`, (frames, regions)."""
    learned = scene.models[0].learned["splice"]
    one_state = np.zeros(len(learned["weights"]), int)
    regions = core.Mixtures(learned["means"], learned["variances"], learned["weights"], one_state)
    return core.gaussian_posteriors(regions, _less_noise(scene))


def region_means(bank: Bank, copies: TrainingSet, measure: Callable[[Example, Example], Floats]) -> Floats:
    """Each region's mean of `measure(copy, clean twin)`, which has a row for each frame."""
    sums, occupancy = np.zeros(()), np.full((), 1e-3)
    for copy in copies:
        posteriors = region_posteriors(copy.scene(bank.models))
        sums = sums + posteriors.T @ measure(copy, copy.clean or copy)
        occupancy = occupancy + posteriors.sum(axis=0)
    return np.asarray(sums / occupancy[:, None], np.float32)


def enhance(scene: Scene, posteriors: Floats) -> Floats:
    """The corrected and normalised features."""
    learned = scene.models[0].learned["splice"]
    corrected, variance = scene.features + posteriors @ learned["corrections"], learned["clean_variance"]
    scale = np.sqrt(variance / (corrected.var(axis=0) + 1e-3 * variance + 1e-12))
    return np.asarray(learned["clean_mean"] + scale * (corrected - corrected.mean(axis=0)), np.float32)


def _less_noise(scene: Scene) -> Floats:
    return scene.features - scene.noise.mean
