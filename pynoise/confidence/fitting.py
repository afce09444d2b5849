"""Fits the small network of the rule of belief."""

import numpy as np
from numpy.typing import NDArray

from pynoise.confidence.classifier import Classifier
from pynoise.confidence.features import GENERAL
from pynoise.core.arrays import Doubles, Floats

_HIDDEN = 12
_PRIOR_PRECISION = 8.0
_STEPS = 300
_LEARNING_RATE = 0.02


class Standardisation:
    """`inputs` has each feature with zero mean and about unit spread, and then a column of ones."""

    def __init__(self, rows: Floats) -> None:
        self._centre, self._spread = rows.mean(axis=0), rows.std(axis=0) + np.float32(0.05)
        self._varies = np.ptp(rows, axis=0) > 0
        self.inputs = np.column_stack([(rows - self._centre) / self._spread, np.ones(len(rows), np.float32)])

    def folded_into(self, hidden: Floats) -> Floats:
        """A layer on `inputs`, as one on the features. Nothing was learned about one that never varied."""
        weights = hidden[:-1] * self._varies[:, None] / self._spread[:, None]
        return np.vstack([weights, hidden[-1] - self._centre @ weights])


def fit_classifier(rows: Floats, labels: NDArray[np.bool_], weights: Doubles) -> Classifier:
    """Weighted cross-entropy under a Gaussian prior on the weights, by Adam from a seeded start."""
    scale = Standardisation(rows[:, :GENERAL])
    inputs = scale.inputs
    # Soft targets keep the odds finite when every label agrees.
    targets = ((labels * len(rows) + 1) / (len(rows) + 2)).astype(np.float32)
    shares, decay = (weights / weights.sum()).astype(np.float32), _PRIOR_PRECISION / weights.sum()
    rng = np.random.default_rng(0)
    hidden = 0.1 * rng.standard_normal((inputs.shape[1], _HIDDEN), np.float32)
    output = 0.1 * rng.standard_normal(_HIDDEN + 1, np.float32)
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in (hidden, output)]
    for step in range(1, _STEPS + 1):
        active = np.tanh(inputs @ hidden)
        errors = shares * (0.5 + 0.5 * np.tanh((active @ output[:-1] + output[-1]) / 2) - targets)
        slopes = (
            inputs.T @ (np.outer(errors, output[:-1]) * (1 - active**2)) + decay * hidden,
            np.append((errors[:, None] * active).sum(axis=0) + decay / 4 * output[:-1], errors.sum()),
        )
        for layer, slope, (mean, square) in zip((hidden, output), slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            rate = _LEARNING_RATE * min(1, 3 * (1 - step / _STEPS))
            layer -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return Classifier(scale.folded_into(hidden), output)
