"""One utterance through the front end."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pynoise.core.arrays import Floats
from pynoise.model import Analysis, Model
from pynoise.recognition.options import Source

_TRIMMED_SECONDS, _PAUSE_FRAMES = 0.8, 6


class Analysed(NamedTuple):
    samples: Floats
    """Without their digital silence."""
    features: Floats
    models: tuple[Model, ...]
    source: Source
    cuts: Sequence[tuple[int, int]]
    """The place in `samples` of each stretch that was taken out, and its length."""
    duration: float
    """In seconds, with those stretches."""


def analyse(
    samples: Floats, models: tuple[Model, ...], source: Source, features: Floats | None = None
) -> Analysed:
    """Takes mono samples at the rate of `models`. A stream passes the `features` that it already has."""
    analysis = models[0].analysis
    sound, cuts = analysis.clean(samples)
    if features is None:
        features = _features_of(sound, analysis)
    return Analysed(sound, features, models, source, cuts, len(samples) / analysis.sample_rate)


def _features_of(samples: Floats, analysis: Analysis) -> Floats:
    """A clip too short for pauses is a trimmed word. A front end with a memory hears it between two."""
    if not analysis.can_stream or len(samples) > _TRIMMED_SECONDS * analysis.sample_rate:
        return analysis.extract(samples)
    pause = _PAUSE_FRAMES * analysis.frame_samples
    return analysis.extract(np.pad(samples, pause))[_PAUSE_FRAMES:-_PAUSE_FRAMES]
