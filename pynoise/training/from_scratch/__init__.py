"""Gaussians from the corpus alone: a flat start, growth by splitting, and the chain of compensations."""

from pynoise.training.from_scratch.acoustic import Plan, estimate
from pynoise.training.from_scratch.phones import first_phone_models
from pynoise.training.from_scratch.words import first_word_models

__all__ = ["Plan", "estimate", "first_phone_models", "first_word_models"]
