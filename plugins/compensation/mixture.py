"""One mixture of Gaussians over frames, for the methods that cluster features."""

import numpy as np

from pynoise import Floats, core

_ITERATIONS = 4  # after each split
_SPLIT_DEVIATIONS = 0.2
_VARIANCE_FLOOR = 0.01  # as a share of the variance of all frames


def fit_mixture(frames: Floats, count: int) -> core.Mixtures:
    """`count` Gaussians in one state for `frames` (frames, dimension), grown by splitting and by EM."""
    floor = _VARIANCE_FLOOR * frames.var(axis=0) + 1e-6
    means, variances, weights = frames.mean(axis=0)[None], frames.var(axis=0)[None] + floor, np.ones(1)

    def mixture() -> core.Mixtures:
        return core.Mixtures(means, variances, weights / weights.sum(), np.zeros(len(means), int))

    while len(means) < count:
        heaviest = np.argsort(-weights, kind="stable")[: count - len(means)]
        shift = _SPLIT_DEVIATIONS * np.sqrt(variances[heaviest])
        means[heaviest] -= shift
        weights[heaviest] /= 2
        means = np.concatenate([means, means[heaviest] + 2 * shift])
        variances, weights = (np.concatenate([table, table[heaviest]]) for table in (variances, weights))
        for _ in range(_ITERATIONS):
            seen = core.statistics(mixture(), frames, np.zeros(len(frames), int))
            weights = seen.occupancy + 1e-3
            step = seen.residuals / weights[:, None]
            means = means + step
            variances = np.maximum(seen.squared_residuals / weights[:, None] - step**2, floor)
    return mixture()
