"""Recorded words on a base model, whose encoder, background, dictionary and calibration are kept.

`detail` widens its features, `takes` finds the speech in each recording, `known` says which words are
adapted and not added, `alignment` gives each frame a state, `copies` repeats a take in other surroundings,
and `means` turns their frames into Gaussians. `caution` suits the settings to the size of the vocabulary.
"""

from pynoise.training.on_base.detail import with_detail
from pynoise.training.on_base.steps import can_build_on, train_words
from pynoise.training.on_base.takes import NotSpeechError

__all__ = ["NotSpeechError", "can_build_on", "train_words", "with_detail"]
