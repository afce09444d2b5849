"""One utterance on its way through the compensation chain."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pynoise import core
from pynoise.contracts.hypothesis import Hypothesis
from pynoise.contracts.noise import Noise
from pynoise.core import Cepstra
from pynoise.core.arrays import Floats, Indices, frozen
from pynoise.model import SILENCE, Analysis, Condition, Model

_QUIET_SHARE = 0.2
_FEWEST_PAUSE_FRAMES = 10
_IMPOSSIBLE = -1e30  # the score that the core gives for log 0


@dataclass(frozen=True, eq=False)
class Scene:
    """One utterance's audio and features, the models that they will meet, and what is known of the noise.

    A scene cannot change. A compensation returns a new one, made by the `with_` methods.
    """

    samples: Floats
    """Mono audio at `sample_rate`, without its digital silence and DC offset. Full scale is ±1."""
    features: Floats
    """(frames, dimension)"""
    models: tuple[Model, ...]
    """The members of the bank. They share one front end and one lexicon."""
    known_noise: Noise | None = None
    """The caller's recording, the noise tracked in a stream, or what an earlier step handed on."""
    condition: Condition | None = None
    """The true condition, known only in oracle experiments."""
    speaker: str | None = None
    """Who is talking, where the input names a speaker."""
    scores: Floats | None = None
    """The log likelihoods given to `with_scores`, or None if the search is to score the models."""
    frame_step: int = 1
    """What `decode` takes as its `frame_step` by default. The final pass always scores every frame."""

    @property
    def analysis(self) -> Analysis:
        """The models' front end."""
        return self.models[0].analysis

    @property
    def sample_rate(self) -> int:
        """The rate of `samples` in Hz, which is the models' own."""
        return self.analysis.sample_rate

    @property
    def cepstra(self) -> Cepstra | None:
        """The map between static features and the log spectrum, or None if the front end has none."""
        return self.analysis.cepstra

    @property
    def speech_level(self) -> float:
        """The power of the active speech in dB of full scale, with the noise's taken off."""
        return self.analysis.levels(self.samples)[0]

    @property
    def noise(self) -> Noise:
        """`known_noise`, or else an estimate from the quietest fifth of the frames, made on each access."""
        if self.known_noise is not None:
            return self.known_noise
        return self._noise_in(core.quiet_frames(self.features, self.analysis.loudness, _QUIET_SHARE))

    def noise_in_pauses(self, hypothesis: Hypothesis) -> Noise | None:
        """The noise in the frames that `hypothesis` gives to silence, or None if there are under ten.

        The quietest frames understate a noise whose level varies, and the pauses do not.
        """
        silence, states = self.models[0].lexicon.states_of(SILENCE), hypothesis.states
        pauses = np.flatnonzero(np.isin(states, silence))
        return self._noise_in(pauses) if len(pauses) >= _FEWEST_PAUSE_FRAMES else None

    def with_models(self, models: Iterable[Model]) -> "Scene":
        """The same utterance for other `models`.

        Raises `ValueError` unless there is at least one, and all are derived from the scene's own.
        """
        models = tuple(models)
        if not models or any(model.lexicon is not self.models[0].lexicon for model in models):
            raise ValueError("models must be one or more models derived from the scene's own")
        return Scene(self.samples, self.features, models, self.known_noise, self.condition, self.speaker)

    def with_features(self, features: ArrayLike, noise: Noise | None) -> "Scene":
        """Other `features` for the same frames, and their `noise`; None has it estimated anew.

        Raises `ValueError` unless they are finite and have the shape of the present ones.
        """
        features = _replacement("features", features, self.features.shape)
        return Scene(self.samples, features, self.models, noise, self.condition, self.speaker)

    def with_audio(self, samples: ArrayLike, noise: Noise | None) -> "Scene":
        """Other `samples` with features made from them, and their `noise`; None has it estimated anew.

        Raises `ValueError` unless they are finite and as many as the present ones.
        """
        samples = _replacement("samples", samples, self.samples.shape)
        features = self.analysis.extract(samples)
        return Scene(samples, features, self.models, noise, self.condition, self.speaker)

    def with_scores(self, scores: ArrayLike) -> "Scene":
        """The same scene with log likelihoods that the search uses in place of scoring the models.

        `scores` is (frames, each model's states in turn), as `core.score` gives them, and -inf rules a
        state out. Any later `with_` method drops them. Raises `ValueError` for another shape, NaN or +inf.
        """
        shape = (len(self.features), sum(model.mixtures.state_count for model in self.models))
        return self._scored(_replacement("scores", np.maximum(scores, _IMPOSSIBLE), shape), 1)

    def roughly(self) -> "Scene":
        """The same scene, for a first pass in which `decode` scores only every other frame."""
        return self._scored(self.scores, 2)

    def _scored(self, scores: Floats | None, frame_step: int) -> "Scene":
        utterance = self.samples, self.features, self.models, self.known_noise, self.condition, self.speaker
        return Scene(*utterance, scores, frame_step)

    def _noise_in(self, frames: Indices) -> Noise:
        lead = round(self.analysis.lead_seconds * self.sample_rate)
        step = self.analysis.frame_samples
        samples = self.samples.take(lead + step * frames[:, None] + np.arange(step), mode="clip")
        return Noise.from_frames(self.features[frames], samples)


def _replacement(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    array = frozen(values)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite and have the shape {shape}")
    return array
