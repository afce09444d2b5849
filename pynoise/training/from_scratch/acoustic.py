"""From a first model of one Gaussian a state to a finished bank."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pynoise.contracts.examples import TrainingSet
from pynoise.core.arrays import Floats
from pynoise.model import Bank, Lexicon, Model, Settings
from pynoise.training import augmentation, baum_welch, chain
from pynoise.training.from_scratch import members
from pynoise.training.recipe import Recipe


@dataclass(frozen=True)
class Plan:
    """What the caller of `train` asked for."""

    sizes: Sequence[int]
    """Gaussians a state, rising; empty to suit the data."""
    compensation: tuple[str, ...]
    noises: Sequence[Floats]
    """The caller's recordings of noise."""


def estimate(plan: Plan, start: Model, recipe: Recipe, corpus: TrainingSet) -> Bank:
    """Grow the model `start` on `corpus`, and train it through the chain of compensations."""
    taught = augmentation.with_filler_examples(corpus, recipe.filler)
    heard = augmentation.at_speeds(taught, recipe.speeds)
    if any(example.member for example in corpus):
        models = members.train_members(baum_welch.converge(start, heard, 2).model, heard, plan.sizes)
    else:
        # Noise comes later, and noise-adaptive training needs a start as clean as the corpus allows.
        source = augmentation.cleanest(heard) if recipe.in_noise else heard
        grown, models = baum_welch.converge(start, source, 2), []
        for size in plan.sizes or [recipe.gaussians]:
            grown = baum_welch.grow(grown, source, size, transitions=not models)
            models.append(grown.model)
    copies = cache(lambda: augmentation.noisy_copies(taught, recipe, plan.noises).examples)
    bank = Bank(tuple(models), Settings(plan.compensation))
    bank = chain.train_through(bank, replace(heard, make_noisy_copies=copies), recipe)
    if recipe.skip is None:
        return bank
    lexicon = _with_skips(bank.lexicon, recipe.skip)
    return bank.with_models(replace(model, lexicon=lexicon) for model in bank.models)


def _with_skips(lexicon: Lexicon, chance: float) -> Lexicon:
    stay, _, skip = lexicon.transitions.T
    skip = np.where(skip > 0, chance, 0)
    return lexicon.replace(transitions=np.stack([stay, 1 - stay - skip, skip], axis=1))
