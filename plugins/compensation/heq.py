"""Histogram equalisation."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from pynoise import Bank, Decode, PluginError, Scene, TrainingSet

_PROBABILITIES = (np.arange(200) + 0.5) / 200
_MOST_FRAMES = 200_000


@dataclass(frozen=True)
class Heq:
    """Histogram equalisation: give each feature of an utterance one fixed distribution.

    A value of rank `r`, counted from 0 among the utterance's `T` frames, becomes

        x = C⁻¹((r + ½) / T)

    where `C` is the reference's cumulative distribution. That undoes any rising distortion of a feature.
    The model must be trained with it.

    De la Torre, Peinado, Segura, Pérez-Córdoba, Benítez and Rubio, "Histogram equalization of speech
    representation for robust speech recognition", IEEE Transactions on Speech and Audio Processing 13(3),
    2005.
    """

    reference: Literal["normal", "training"] = "normal"
    """The training speech's own histogram, or a normal one of its mean and variance. `fit` applies it."""

    def fit(self, bank: Bank, corpus: TrainingSet, /) -> Bank:
        recorded = corpus.where(lambda example: example.clean is None).thinned(_MOST_FRAMES)
        frames = np.concatenate([example.features for example in recorded])
        if self.reference == "training":
            quantiles = np.quantile(frames, _PROBABILITIES, axis=0)
        else:
            normal = [NormalDist().inv_cdf(probability) for probability in _PROBABILITIES]
            quantiles = frames.mean(axis=0) + np.outer(normal, frames.std(axis=0))
        learned = {"quantiles": quantiles.astype(np.float32)}
        return bank.with_models(model.with_learned("heq", learned) for model in bank.models)

    def compensate(self, scene: Scene, decode: Decode, /) -> Scene:
        if "heq" not in scene.models[0].learned:
            raise PluginError("heq needs a model trained with --compensation heq")
        frames = len(scene.features)
        probabilities = (np.arange(frames) + 0.5) / frames
        quantiles = scene.models[0].learned["heq"]["quantiles"]
        by_rank = np.stack([np.interp(probabilities, _PROBABILITIES, column) for column in quantiles.T], 1)
        equalised = np.empty_like(scene.features)
        np.put_along_axis(equalised, scene.features.argsort(axis=0, kind="stable"), by_rank, axis=0)
        return scene.with_features(equalised, None)
