"""From examples to a bank's Gaussians."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pynoise.contracts.examples import TrainingSet
from pynoise.core.arrays import Floats
from pynoise.model import FILLER, Bank, Lexicon, Model
from pynoise.model.storage import Settings
from pynoise.training import augmentation, baum_welch, chain, flat_start, members

_PLAIN_GAUSSIANS = 8
# Compensation costs as much as scoring, and more Gaussians than this gain little under it.
_GAUSSIANS = 6
# A fixed chance lets fast talkers through. Learned ones are higher, and let short words into any noise.
_SKIP = 1e-3
_FILLER_FRAMES = 30_000


@dataclass(frozen=True)
class Plan:
    sizes: Sequence[int]
    """Gaussians a state, rising; empty to suit the data."""
    plain: bool
    compensation: tuple[str, ...]
    noises: Sequence[Floats]
    noisy_frames: int = 130_000
    """Augmentation adds at least this much noisy speech."""


def estimate(plan: Plan, corpus: TrainingSet, pooled: Model) -> Bank:
    """Grow the `pooled` model of one Gaussian a state, and let the compensations take part."""
    taught = corpus if plan.plain else with_filler_examples(corpus)
    heard = taught if plan.plain else augmentation.with_other_voices(taught)
    if any(example.member for example in corpus):
        models = members.train_members(baum_welch.converge(pooled, heard, 2).model, heard, plan.sizes)
    else:
        # A model that will be compensated should start as clean as the corpus allows.
        source = heard if plan.plain else flat_start.cleanest(heard)
        grown, models = baum_welch.converge(pooled, source, 2), []
        for size in plan.sizes or [_PLAIN_GAUSSIANS if plan.plain else _GAUSSIANS]:
            grown = baum_welch.grow(grown, source, size, transitions=not models)
            models.append(grown.model)
    bank = Bank(tuple(models), Settings(plan.compensation))
    copies = cache(lambda: augmentation.in_noise(taught, plan.noisy_frames, plan.noises).examples)
    bank = chain.train_through(bank, replace(heard, make_noisy_copies=copies), in_noise=not plan.plain)
    if plan.plain:
        return bank
    lexicon = _with_skips(bank.lexicon)
    return bank.with_models(replace(model, lexicon=lexicon) for model in bank.models)


def _with_skips(lexicon: Lexicon) -> Lexicon:
    stay, _, skip = lexicon.transitions.T
    skip = np.where(skip > 0, _SKIP, 0)
    return Lexicon(lexicon.words, lexicon.state_counts, np.stack([stay, 1 - stay - skip, skip], axis=1))


def with_filler_examples(corpus: TrainingSet) -> TrainingSet:
    """Add some examples again with no words known, to train a model of any speech."""
    spoken = flat_start.cleanest(
        corpus.where(lambda example: bool(example.words) and FILLER not in example.words)
    )
    share = spoken.thinned(min(_FILLER_FRAMES, max(3000, spoken.frames // 3)))
    return corpus.with_examples([*corpus, *(replace(example, words=(FILLER,)) for example in share)])
