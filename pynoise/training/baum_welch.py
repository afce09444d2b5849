"""Maximum-likelihood re-estimation, and growth by splitting Gaussians."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pynoise import core
from pynoise.contracts.examples import TrainingSet
from pynoise.core.arrays import Doubles
from pynoise.model import FILLER, SILENCE, Lexicon, Model

SMOOTHING_FRAMES = 100.0
"""Each variance is estimated as if this many more frames had the pooled variance."""
FRAMES_PER_GAUSSIAN = 10
"""No state is split into Gaussians with fewer frames than this."""

_VARIANCE_FLOOR = 0.01  # of the pooled variance
_LARGEST_FILLER = 64
_STAY_RANGE = (0.05, 0.95)


class Estimate(NamedTuple):
    model: Model
    occupancy: Doubles
    """The frames that each Gaussian took."""
    log_likelihood: float
    """Of the model before this step."""


def reestimate(
    model: Model, corpus: TrainingSet, smoothing: float = SMOOTHING_FRAMES, *, transitions: bool = True
) -> Estimate:
    """One step of Baum-Welch."""
    occupancy = np.zeros(len(model.mixtures))
    residuals, squares = np.zeros((2, len(occupancy), model.mixtures.dimension))
    moves = np.zeros(model.lexicon.transitions.shape)
    log_likelihood = 0.0
    for batch in corpus.batches():
        part = corpus.with_examples(corpus.examples[batch])
        seen, batch_moves, log_likelihoods = core.baum_welch(
            model.mixtures, [e.features for e in part], part.graphs(model.lexicon), jobs=corpus.jobs
        )
        occupancy += seen.occupancy
        residuals += seen.residuals
        squares += seen.squared_residuals
        moves += batch_moves
        log_likelihood += log_likelihoods[np.isfinite(log_likelihoods)].sum()

    # A sliver of a frame at the old values keeps unseen Gaussians as they were.
    frames = occupancy[:, None] + 1e-3
    shifts = residuals / frames
    scatter = squares - shifts * residuals + 1e-3 * model.variances
    pooled = np.maximum(scatter.sum(axis=0) / frames.sum(), 1e-6)
    variances = np.maximum((scatter + smoothing * pooled) / (frames + smoothing), _VARIANCE_FLOOR * pooled)
    states = model.states
    weights = frames[:, 0] / np.bincount(states, frames[:, 0])[states]
    mixtures = core.Mixtures(model.means + shifts, variances, weights, states)
    lexicon = _with_moves(model.lexicon, moves) if transitions else model.lexicon
    return Estimate(replace(model, lexicon=lexicon, mixtures=mixtures), occupancy, log_likelihood)


def converge(model: Model, corpus: TrainingSet, steps: int, *, transitions: bool = True) -> Estimate:
    """So many `steps` of Baum-Welch. `transitions` says whether the chances of staying are learned too."""
    estimate = reestimate(model, corpus, transitions=transitions)
    for _ in range(steps - 1):
        estimate = reestimate(estimate.model, corpus, transitions=transitions)
    return estimate


def grow(estimate: Estimate, corpus: TrainingSet, gaussians: int, *, transitions: bool = True) -> Estimate:
    """Split and re-estimate until each state has `gaussians`, or as many as its frames can feed."""
    lexicon = estimate.model.lexicon
    sizes = np.bincount(estimate.model.states)
    if FILLER in lexicon.words:
        sizes[lexicon.states_of(FILLER)] = 0
    sizes[lexicon.states_of(SILENCE)] = 0
    size = first = int(sizes.max())
    while size < gaussians:
        size = min(2 * size, gaussians)
        steps = 4 if size == gaussians else 3
        estimate = converge(_split(estimate, size), corpus, steps, transitions=transitions)
        corpus.progress("growing mixtures", (size - first) / (gaussians - first))
    return estimate


def starved_words(model: Model, gaussians: int) -> list[str]:
    """The words that got clearly fewer Gaussians than were asked for."""
    sizes = np.bincount(model.states)
    return [
        word
        for word in model.lexicon.vocabulary
        if sizes.take(model.lexicon.chains(word)[0]).mean() < 0.75 * gaussians
    ]


def _split(estimate: Estimate, size: int) -> Model:
    """Split each state's heaviest Gaussians, into halves a fifth of a deviation to either side.

    The filler has one state, so each round multiplies its Gaussians by 4, not 2.
    """
    model, occupancy = estimate.model, estimate.occupancy
    states = model.states
    ways, limits = np.full(model.lexicon.state_count, 2), np.full(model.lexicon.state_count, size)
    if FILLER in model.lexicon.words:
        filler = model.lexicon.states_of(FILLER)
        ways[filler], limits[filler] = 4, min(size**2, _LARGEST_FILLER)
    rank = np.empty_like(states)
    rank[np.lexsort((-occupancy, states))] = np.arange(len(states)) - np.searchsorted(states, states)
    room = np.minimum(limits, np.bincount(states, occupancy) // FRAMES_PER_GAUSSIAN) - np.bincount(states)
    chosen = (rank < (room // (ways - 1))[states]) & (occupancy >= FRAMES_PER_GAUSSIAN)
    copies = np.where(chosen, ways[states], 1)
    parents = np.repeat(np.arange(len(states)), copies)
    same, alternating = np.ones(model.mixtures.dimension), (-1) ** np.arange(model.mixtures.dimension)
    directions = np.array([same, -same, alternating, -alternating])
    sides = directions[np.arange(len(parents)) - np.searchsorted(parents, parents)] * chosen[parents, None]
    variances = model.variances[parents]
    means = model.means[parents] + 0.2 * sides * np.sqrt(variances)
    return model.with_mixtures(
        core.Mixtures(means, variances, (model.weights / copies)[parents], states[parents])
    )


def _with_moves(lexicon: Lexicon, moves: Doubles) -> Lexicon:
    """Only the chance of staying is learned."""
    stay = np.clip((moves[:, 0] + 0.6) / (moves.sum(axis=1) + 1), *_STAY_RANGE)
    skip = lexicon.transitions[:, 2]
    return lexicon.replace(transitions=np.stack([stay, 1 - stay - skip, skip], axis=1))
