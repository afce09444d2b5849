"""The Gaussians of recorded words. All share the base's variance, so only means are learned.

Each state has one Gaussian for quiet and one for heavy noise, in which the encoder's features are vaguer.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from pynoise import core
from pynoise.core.arrays import Doubles, Floats, Indices
from pynoise.model import Model

QUIET, NOISY = LEVELS = range(2)

_TRANSITIONS = (0.5, 0.495, 0.005)  # the chances to stay, step and skip
_HANDICAPS = (3.0, 0.8)
"""For each level, the log weight that a learned Gaussian lacks.

A mean of a few clear takes fits any speech better than a phone's does, as the phones were trained to differ.
The handicap puts both on one scale against the filler, which the base's rule of belief assumes. In heavy
noise a larger one would lose words to silence.
"""
_OTHER_LEVEL_SHARE = 0.2  # with which a frame also counts there
_PRIOR_FRAMES = 1.0
"""In MAP adaptation, the frames that an old mean is worth."""
_SLIVER = 1e-6  # of a frame, which keeps a state that every take skipped as it was


@dataclass
class Sums:
    """For each level and state, the number of its frames and the sum of their features."""

    frames: Doubles
    """(levels, states)"""
    features: Doubles
    """(levels, states, dimension)"""

    @classmethod
    def of(cls, model: Model) -> "Sums":
        """Zeros for each state of `model`."""
        shape = (len(LEVELS), model.lexicon.state_count)
        return cls(np.zeros(shape), np.zeros((*shape, model.analysis.dimension)))

    def add(self, features: Floats, states: Indices, level: int = QUIET, weight: float = 1.0) -> None:
        """Count each row of `features` for its state, as `weight` frames."""
        seen, places = np.unique(states, return_inverse=True)
        belongs = (places == np.arange(len(seen))[:, None]).astype(np.float32)
        self.frames[level, seen] += weight * belongs.sum(axis=1)
        self.features[level, seen] += weight * (belongs @ features)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.frames + other.frames, self.features + other.features)


def with_words(model: Model, state_counts: Mapping[str, int]) -> Model:
    """`model` with further whole words, whose means are still zero."""
    lexicon, count = model.lexicon, sum(state_counts.values())
    first = lexicon.phone_states.start
    wider = lexicon.replace(
        words=[*lexicon.words, *state_counts],
        state_counts=[*lexicon.state_counts, *state_counts.values()],
        transitions=np.insert(lexicon.transitions, [first] * count, _TRANSITIONS, axis=0),
    )
    owners = model.states
    places = np.full(count * len(LEVELS), np.searchsorted(owners, first))
    mixtures = core.Mixtures(
        np.insert(model.means, places, 0, axis=0),
        np.insert(model.variances, places, model.variances[0], axis=0),
        np.insert(model.weights, places, np.tile(np.exp(np.negative(_HANDICAPS)), count)),
        np.insert(owners + count * (owners >= first), places, first + np.arange(count).repeat(len(LEVELS))),
    )
    return replace(model, lexicon=wider, mixtures=mixtures)


def with_means(model: Model, sums: Sums, new: Collection[str], known: Collection[str] = ()) -> Model:
    """The `new` words get the means of their frames, and the `known` ones move towards them.

    That is MAP adaptation (Gauvain and Lee, 1994): mean = (τ · old mean + Σ frames) / (τ + number of frames).
    """
    means, owners = model.means.copy(), model.states
    levels = np.arange(len(owners)) - np.searchsorted(owners, owners)
    # A phone's state has one Gaussian, for every level.
    is_phone = owners >= model.lexicon.phone_states.start
    shares = np.where((levels == np.array(LEVELS)[:, None]) | is_phone, 1, _OTHER_LEVEL_SHARE)
    for words, prior in ((new, _SLIVER), (known, _PRIOR_FRAMES)):
        own = np.flatnonzero(np.isin(owners, _states_of(model, words)))
        frames = (shares[:, own] * sums.frames[:, owners[own]]).sum(axis=0)
        total = (shares[:, own, None] * sums.features[:, owners[own]]).sum(axis=0)
        means[own] = (prior * means[own] + total) / (prior + frames[:, None])
    # The file keeps means of half precision in half the room.
    return model.with_gaussians(means.astype(np.float16), model.variances)


def _states_of(model: Model, words: Iterable[str]) -> list[int]:
    """The states of every way to say `words`."""
    return [state for word in words for chain in model.lexicon.chains(word) for state in chain]
