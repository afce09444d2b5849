"""The forward-backward algorithm, for an HMM whose states are the arcs of a graph."""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.floating]
Nodes = NDArray[np.uint32]
_STRIDE = 41  # neighbours share a node, and a sum into one place waits for the sum before


class Hmm(NamedTuple):
    """Each array has an entry for each state."""

    sources: Nodes
    targets: Nodes
    enter: Reals
    """The chance to enter it from its source node."""
    stay: Reals
    leak: Reals
    """The chance to begin in it, and to jump to it from anywhere."""


@numba.njit(fastmath=True, nogil=True)
def occupancies(hmm: Hmm, likelihoods: Reals) -> tuple[Reals, float]:
    """Each state's posterior at each frame, and the log likelihood of all paths. Any state may end them."""
    sources, targets, enter, stay, leak = hmm
    states, leave, total = range(len(stay)), np.ones_like(stay) - stay, 0.0
    nodes, flow = np.empty(max(sources.max(), targets.max()) + 1, stay.dtype), np.empty_like(stay)
    posteriors, before, beta = np.empty_like(likelihoods), np.zeros_like(stay), np.ones_like(stay)
    for frame in range(len(likelihoods)):
        alpha, heard = posteriors[frame], likelihoods[frame]
        _pass_on(before, leave, targets, nodes, sources, flow)
        for s in states:
            alpha[s] = heard[s] * (flow[s] * enter[s] + before[s] * stay[s] + leak[s])
        total += np.log(_normalise(alpha))
        before = alpha
    for frame in range(len(likelihoods) - 1, -1, -1):
        gamma, heard, leaked = posteriors[frame], likelihoods[frame], stay.dtype.type(0)
        for s in states:
            gamma[s] *= beta[s]
            beta[s] *= heard[s]
            leaked += beta[s] * leak[s]
        _pass_on(beta, enter, sources, nodes, targets, flow)
        for s in states:
            beta[s] = flow[s] * leave[s] + beta[s] * stay[s] + leaked
        _normalise(gamma)
        _normalise(beta)
    return posteriors, total


@numba.njit(fastmath=True)
def _pass_on(values: Reals, shares: Reals, into: Nodes, nodes: Reals, out_of: Nodes, flow: Reals) -> None:
    """Each state adds a share of its value into one node, and its `flow` is the sum in another."""
    nodes[:] = 0
    for first in range(_STRIDE):
        for s in range(np.uint64(first), np.uint64(len(values)), np.uint64(_STRIDE)):
            nodes[into[s]] += values[s] * shares[s]
    for s in range(len(values)):
        flow[s] = nodes[out_of[s]]


@numba.njit(fastmath=True)
def _normalise(values: Reals) -> float:
    total = values.dtype.type(0)
    for s in range(len(values)):
        total += values[s]
    factor = values.dtype.type(1 / total)
    for s in range(len(values)):
        values[s] *= factor
    return float(total)
