"""What the rule of belief sees of each word.

That is the columns of `core.word_features`, its sentence's SNR, and how closely other speech surrounds a
sentence that was spotted: a chance match mostly lies in the middle of a phrase.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np

from pynoise import core
from pynoise.core.arrays import Floats

# Over the longer block babble evens out, and words do not.
_BLOCK_SECONDS = {"snr": 0.02, "slow_snr": 0.12}
_MARGIN_SECONDS = 0.5
_CLEAN_DB = 30
_VOICING_STEP_SECONDS = 0.025
_voicing_meter = functools.cache(core.VoicingMeter)

NAMES = (*core.word_feature_names(), *_BLOCK_SECONDS, "speech_before", "speech_after")
VOICING = ("periodicity", "steadiness", "sentence_periodicity", "sentence_steadiness")
"""These follow `NAMES` for a cepstral model, whose filler cannot tell speech from noise and music."""
VERSION = 2
"""A model file names the version that it was calibrated on. Adding features at the end does not change it."""


def snrs(samples: Floats, rate: int, start: float, end: float) -> list[float]:
    """The SNR features of a sentence from `start` to `end` seconds. Only the sound near it counts."""
    near, _ = _near(samples, rate, start, end)
    levels = (core.levels(near, round(block * rate)) for block in _BLOCK_SECONDS.values())
    return [of_decibels(speech - noise) for speech, noise in levels]


def of_decibels(snr: float) -> float:
    return math.asinh(min(snr, _CLEAN_DB) / 5)


def voices(samples: Floats, rate: int, words: Sequence[tuple[float, float]]) -> Floats:
    """The `VOICING` of each of a sentence's `words`, which are spans in seconds."""
    near, start = _near(samples, rate, words[0][0], words[-1][1])
    periodicity, steadiness = _voicing_meter(rate).measure(near).T

    def voice(first: float, last: float) -> tuple[float, float]:
        """The periodicity of the more voiced half, and the steadiness where it is voiced."""
        step = min(int((first - start) / _VOICING_STEP_SECONDS), len(periodicity) - 1)
        span = slice(step, int((last - start) / _VOICING_STEP_SECONDS) + 1)
        own = periodicity[span].clip(1e-6)
        return 5 * float(np.sort(own)[len(own) // 2 :].mean()), 3 * float(own @ steadiness[span] / own.sum())

    each = [voice(*word) for word in words]
    sentence = np.average(each, axis=0, weights=[last - first for first, last in words])
    return np.array([[*own, *sentence] for own in each], np.float32)


def _near(samples: Floats, rate: int, start: float, end: float) -> tuple[Floats, float]:
    """A span with its margins, and the time at which they start."""
    start = max(0.0, start - _MARGIN_SECONDS)
    return samples[round(start * rate) : round((end + _MARGIN_SECONDS) * rate)], start
