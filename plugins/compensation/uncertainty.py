"""Uncertainty decoding with SPLICE."""

from dataclasses import dataclass

from pynoise import Bank, Decode, Example, Floats, PluginError, Scene, TrainingSet, core
from pynoise.plugins.compensation.splice import Splice, enhance, region_means, region_posteriors

_MOST_FRAMES = 100_000


@dataclass(frozen=True)
class Uncertainty(Splice):
    """Uncertainty decoding: SPLICE, with every Gaussian widened by the likely error of each frame.

    `fit` measures each region's mean squared error `u_k`, between the estimates `x̂` from a noisy copy and
    from its clean twin. A Gaussian then scores a frame as

        N(x̂; μ, v + scale Σ_k p(k | y − n) u_k)

    so features that the noise has masked count for little. The model must be trained with it.

    Droppo, Acero and Deng, "Uncertainty decoding with SPLICE for noise robust speech recognition",
    ICASSP 2002.
    """

    scale: float = 0.3
    """Multiplies the uncertainty. At 0 this is `splice`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.scale <= 100:
            raise ValueError("scale must be from 0 to 100")

    def fit(self, bank: Bank, corpus: TrainingSet, /) -> Bank:
        bank = super().fit(bank, corpus)

        def squared_error(*pair: Example) -> Floats:
            scenes = (example.scene(bank.models) for example in pair)
            noisy, clean = (enhance(scene, region_posteriors(scene)) for scene in scenes)
            return (noisy - clean) ** 2

        learned = {
            "variances": region_means(bank, corpus.noisy_copies().thinned(_MOST_FRAMES), squared_error)
        }
        return bank.with_models(model.with_learned("uncertainty", learned) for model in bank.models)

    def compensate(self, scene: Scene, decode: Decode, /) -> Scene:
        if "uncertainty" not in scene.models[0].learned:
            raise PluginError("uncertainty needs a model trained with --compensation uncertainty")
        posteriors = region_posteriors(scene)
        uncertainty = self.scale * posteriors @ scene.models[0].learned["uncertainty"]["variances"]
        scene = scene.with_features(enhance(scene, posteriors), None)
        mixtures = [model.mixtures for model in scene.models]
        return scene.with_scores(core.score_uncertain(mixtures, scene.features, uncertainty))
