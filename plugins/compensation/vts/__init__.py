"""Vector Taylor series compensation, with noise and channel estimated from the utterance itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pynoise import Bank, Compensation, Decode, Model, Noise, Scene, TrainingSet, core
from pynoise.plugins.compensation.vts.estimator import Estimator
from pynoise.plugins.compensation.vts.training import train_adaptively

_NEWTON_STEPS = 2


@dataclass(frozen=True)
class Vts:
    """Vector Taylor series: fit the models to the noise and channel, re-estimated after each pass.

    The mismatch function is expanded about each Gaussian. With channel `h` and `u = A⁺(μ_n − μ_x − h)`:

        z = 1 + eᵘ + 2α e^(u/2)      μ_y = μ_x + h + A log z
        G = A diag((1 + α e^(u/2)) / z) A⁺      F = I − G
        v_y = diag(G V_x Gᵀ + F V_n Fᵀ)         dynamic means: G μ

    Each pass decodes, and takes Gauss-Newton steps on the noise and channel. `fit` is noise-adaptive
    training.

    Moreno, Raj and Stern, "A vector Taylor series approach for environment-independent speech
    recognition", ICASSP 1996.
    """

    phase: float = 2.5
    """α. A model trained with VTS expects the value that it was trained with."""
    passes: int = 2
    """The rounds of re-estimation before the final decode."""
    channel_sd_db: float = 3.0
    """The prior on each band of the channel, which would otherwise absorb a lone word."""
    quiet_weight: float = 0.1
    """In `fit`, the weight of a far quieter Gaussian added to each state of silence. 0 adds none."""

    def __post_init__(self) -> None:
        if not (0 <= self.phase <= 100 and 0 <= self.passes <= 100 and 0.01 <= self.channel_sd_db <= 100):
            raise ValueError("phase and passes must be from 0 to 100, and channel_sd_db from 0.01 to 100")
        if not 0 <= self.quiet_weight < 1:
            raise ValueError("quiet_weight must be at least 0 and under 1")

    def prepare(self, models: Sequence[Model], noise: Noise | None, /) -> Compensation:
        return _Passes(Estimator(models[0].analysis, self.phase, self.channel_sd_db), self.passes)

    def fit(self, bank: Bank, corpus: TrainingSet, /) -> Bank:
        estimator = Estimator(bank.analysis, self.phase, self.channel_sd_db)
        return bank.with_models(
            train_adaptively(model, corpus.of(model.condition), estimator, self.quiet_weight)
            for model in bank.models
        )


@dataclass(frozen=True)
class _Passes:
    estimator: Estimator
    count: int

    def compensate(self, scene: Scene, decode: Decode, /) -> Scene:
        vts, clean = self.estimator.vts, scene.models
        environment = first = self.estimator.first_guess(scene)

        def compensated() -> Scene:
            return scene.with_models(
                model.with_mixtures(vts.compensate(model.mixtures, environment)) for model in clean
            )

        for _ in range(self.count):
            noisy = compensated()
            hypothesis = decode(noisy, frame_step=2)
            features, states, member = scene.features, hypothesis.states, 0
            if len(clean) > 1:  # re-estimate from the member that took the most frames
                member = int(np.bincount(hypothesis.models).argmax())
                features, states = features[hypothesis.models == member], states[hypothesis.models == member]
            seen = core.statistics(noisy.models[member].mixtures, features, states)
            environment = vts.reestimate(
                clean[member].mixtures,
                seen,
                environment,
                first.channel,
                self.estimator.channel_precision,
                steps=_NEWTON_STEPS,
            )
        return compensated()
