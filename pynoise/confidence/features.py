"""What the rule of belief sees of each word.

That is the columns of `core.word_features`, its sentence's SNR, and how closely other speech surrounds a
sentence that was spotted: a chance match mostly lies in the middle of a phrase.
"""

import math

from pynoise import core
from pynoise.core.arrays import Floats

# Over the longer block babble evens out, and words do not.
_BLOCK_SECONDS = {"snr": 0.02, "slow_snr": 0.12}
_MARGIN_SECONDS = 0.5
_CLEAN_DB = 30

NAMES = (*core.word_feature_names(), *_BLOCK_SECONDS, "speech_before", "speech_after")
VERSION = 2
"""A model file names the version that it was calibrated on. Adding features at the end does not change it."""


def snrs(samples: Floats, rate: int, start: float, end: float) -> list[float]:
    """The SNR features of a sentence from `start` to `end` seconds. Only the sound near it counts."""
    near = samples[max(0, round((start - _MARGIN_SECONDS) * rate)) : round((end + _MARGIN_SECONDS) * rate)]
    levels = (core.levels(near, round(block * rate)) for block in _BLOCK_SECONDS.values())
    return [of_decibels(speech - noise) for speech, noise in levels]


def of_decibels(snr: float) -> float:
    return math.asinh(min(snr, _CLEAN_DB) / 5)
