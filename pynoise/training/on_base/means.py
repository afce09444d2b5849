"""A recorded word has one Gaussian a state. All share the base's variance, so only means are learned."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from pynoise import core
from pynoise.core.arrays import Doubles, Floats, Indices
from pynoise.model import FILLER, SILENCE, Model

_TRANSITIONS = (0.55, 0.42, 0.03)  # the chances to stay, step and skip
_PRIOR_FRAMES = 6.0
"""In MAP adaptation, the frames that a state's old mean is worth."""
_HANDICAP = 0.0


@dataclass
class Sums:
    """For each state, its number of frames, (states,), and the sum of their features, (states, dimension)."""

    frames: Doubles
    features: Doubles

    @classmethod
    def of(cls, model: Model) -> "Sums":
        """Zeros for each state of `model`."""
        count = model.lexicon.state_count
        return cls(np.zeros(count), np.zeros((count, model.analysis.dimension)))

    def add(self, features: Floats, states: Indices, weight: float = 1.0) -> None:
        """Count each row of `features` for its state, as `weight` frames."""
        seen, places = np.unique(states, return_inverse=True)
        belongs = (places == np.arange(len(seen))[:, None]).astype(np.float32)
        self.frames[seen] += weight * belongs.sum(axis=1)
        self.features[seen] += weight * (belongs @ features)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.frames + other.frames, self.features + other.features)


def states_of(model: Model, words: Iterable[str]) -> Indices:
    """Every state of every way to say `words`, rising."""
    states = {state for word in words for chain in model.lexicon.chains(word) for state in chain}
    return np.array(sorted(states), np.int64)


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
    places = [int(np.searchsorted(owners, first))] * count
    mixtures = core.Mixtures(
        np.insert(model.means, places, 0, axis=0),
        np.insert(model.variances, places, model.variances[0], axis=0),
        np.insert(model.weights, places, np.exp(-_HANDICAP)),
        np.insert(owners + count * (owners >= first), places, first + np.arange(count)),
    )
    return replace(model, lexicon=wider, mixtures=mixtures)


def with_means(model: Model, sums: Sums, new: Collection[str], known: Collection[str] = ()) -> Model:
    """The `new` words get the means of their frames, and the `known` ones move towards them.

    That is MAP adaptation: mean = (τ · old mean + Σ frames) / (τ + number of frames).
    """
    means = model.means.copy()
    # A sliver of a frame keeps a state that every take skipped as it was.
    for words, prior in ((new, 1e-6), (set(known) - {SILENCE, FILLER}, _PRIOR_FRAMES)):
        states = states_of(model, words)
        own = np.searchsorted(model.states, states)
        means[own] = (prior * means[own] + sums.features[states]) / (prior + sums.frames[states, None])
    # The file keeps means of half precision in half the room.
    return model.with_gaussians(means.astype(np.float16), model.variances)
