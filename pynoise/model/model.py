"""One acoustic model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pynoise import core
from pynoise.core.arrays import Floats, Indices
from pynoise.corpus import Utterance
from pynoise.errors import CorpusError
from pynoise.model.analysis import Analysis
from pynoise.model.lexicon import Lexicon


@dataclass(frozen=True)
class Condition:
    """What a model was made for. `snr` is in dB; clean speech has neither noise nor SNR."""

    name: str = ""
    noise: str | None = None
    snr: float | None = None

    @classmethod
    def of(cls, utterance: Utterance) -> "Condition":
        """From a manifest's columns condition, noise and snr."""
        name, noise, snr = (utterance.columns.get(column, "") for column in ("condition", "noise", "snr"))
        try:
            decibels = float(snr.lower().removesuffix("db").replace(",", ".").replace("−", "-"))
        except ValueError:
            if snr.lower() not in ("", "clean", "none", "-"):
                raise CorpusError(
                    f"{utterance.id}: the snr {snr!r} is not a number; write decibels, like 10"
                ) from None
            decibels = math.inf
        return cls(
            name or noise + snr or "clean", noise or None, decibels if math.isfinite(decibels) else None
        )


@dataclass(frozen=True, eq=False)
class Model:
    """The Gaussians of every state, silence included. Its arrays are copies, so it cannot change."""

    analysis: Analysis
    lexicon: Lexicon
    mixtures: core.Mixtures
    speech_level: float
    """The power of the training data's active speech, in dB of full scale."""
    condition: Condition = Condition()
    learned: Mapping[str, Mapping[str, NDArray[Any]]] = field(default_factory=dict)
    """What each plugin's `fit` stored, under the plugin's name."""

    def __post_init__(self) -> None:
        wanted = (self.lexicon.state_count, self.analysis.dimension)
        if (self.mixtures.state_count, self.mixtures.dimension) != wanted:
            raise ValueError(f"the Gaussians must cover {wanted[0]} states in {wanted[1]} dimensions")

    @property
    def means(self) -> Floats:
        """(Gaussians, dimension)"""
        return self.mixtures.means

    @property
    def variances(self) -> Floats:
        """(Gaussians, dimension)"""
        return self.mixtures.variances

    @property
    def weights(self) -> Floats:
        """(Gaussians,), each one's weight within its state."""
        return self.mixtures.weights

    @property
    def states(self) -> Indices:
        """Each Gaussian's state."""
        return self.mixtures.states

    def with_gaussians(self, means: ArrayLike, variances: ArrayLike) -> "Model":
        """The same model with other `means` and `variances`. Raises `ValueError` for another shape."""
        if np.shape(means) != (shape := (len(self.mixtures), self.mixtures.dimension)):
            raise ValueError(f"means must have the shape {shape}, not {np.shape(means)}")
        return self.with_mixtures(core.Mixtures(means, variances, self.weights, self.states))

    def with_mixtures(self, mixtures: core.Mixtures) -> "Model":
        """The same model with other Gaussians, any number of them, for the same states."""
        return Model(self.analysis, self.lexicon, mixtures, self.speech_level, self.condition, self.learned)

    def with_condition(self, condition: Condition) -> "Model":
        """The same model, named for another `condition`."""
        return replace(self, condition=condition)

    def with_learned(self, plugin: str, arrays: Mapping[str, ArrayLike]) -> "Model":
        """Keep `arrays` with the model, and in its file, as `learned[plugin]`."""
        return replace(
            self, learned={**self.learned, plugin: {key: np.array(array) for key, array in arrays.items()}}
        )
