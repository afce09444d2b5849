"""What the rule of belief sees of each word: the columns of `core.word_features`."""

import functools

from pynoise import core

NAMES = tuple(core.word_feature_names())
VOICING = slice(NAMES.index("periodicity"), NAMES.index("sentence_steadiness") + 1)
"""These are costly, so they are measured only for a rule that uses them."""
GENERAL = NAMES.index("speech_near")
"""How many a rule sees if `train` fits it. A user's few trials teach nothing about the rest."""
VERSION = 2
"""A model file names the version that it was calibrated on. Adding features at the end does not change it."""

voicing_meter = functools.cache(core.VoicingMeter)
