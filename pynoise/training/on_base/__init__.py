"""Recorded words on a base model, whose encoder, background, dictionary and calibration are kept.

`takes` finds the speech in each recording, `alignment` gives each of its frames a state, `copies` repeats
it in other surroundings, and `means` turns those frames into Gaussians.
"""

from pynoise.training.on_base.steps import can_build_on, train_words
from pynoise.training.on_base.takes import NotSpeechError

__all__ = ["NotSpeechError", "can_build_on", "train_words"]
