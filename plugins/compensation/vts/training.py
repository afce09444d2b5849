"""Noise-adaptive training: one clean model that, compensated, fits every utterance in its own noise.

Each pass aligns every utterance with the model compensated for it, and re-estimates its noise and channel.
With that utterance's Jacobian `G`, occupancy `γ`, residual sum `r` and `W = diag(1/v_y)`, each clean mean
then moves by

    Δμ_x = (Σ γ GᵀWG + prior)⁻¹ Σ GᵀW r

summed over the utterances, and each log variance by the like step.

Kalinli, Seltzer, Droppo and Acero, "Noise adaptive training for robust automatic speech recognition",
IEEE Transactions on Audio, Speech, and Language Processing 18(8), 2010.
"""

import numpy as np

from pynoise import SILENCE, Floats, Model, TrainingSet, core
from pynoise.plugins.compensation.vts.estimator import Estimator

_PASSES = 5
# Where noise masks a Gaussian its frames say nothing, and these priors hold it in place.
_MEAN_PRIOR_FRAMES = 3.0
_VARIANCE_PRIOR_FRAMES = 100.0
_QUIET_DB = -25


def train_adaptively(model: Model, corpus: TrainingSet, estimator: Estimator, quiet_weight: float) -> Model:
    if quiet_weight:
        model = _with_quiet_gaussian(model, estimator.cepstra, quiet_weight)
    graphs = corpus.graphs(model.lexicon)
    environments = [estimator.first_guess(example.scene([model])) for example in corpus]
    gains = np.array([environment.channel for environment in environments])
    for done in range(_PASSES):
        totals: list[Floats] = []
        for batch in corpus.batches():
            corpus.progress("adapting to noise", (done + batch.start / len(corpus)) / _PASSES)
            gradients, environments[batch] = core.adapt(
                estimator.vts,
                model.mixtures,
                [example.features for example in corpus.examples[batch]],
                graphs[batch],
                environments[batch],
                gains[batch],
                estimator.channel_precision,
                jobs=corpus.jobs,
            )
            totals = [a + b for a, b in zip(totals, gradients, strict=True)] if totals else list(gradients)
        if done:  # the first pass only estimates the environments
            model = _maximise(model, *totals)
    return model


def _with_quiet_gaussian(model: Model, cepstra: core.Cepstra, weight: float) -> Model:
    """Give each state of silence a far quieter Gaussian, which compensation turns into the noise alone.

    Otherwise a room quieter than the training speech's pauses is best matched by the faint end of a word.
    """
    silence = model.lexicon.states_of(SILENCE)
    own, weights = np.isin(model.states, silence), model.weights
    mean, variance = (np.average(table[own], 0, weights[own]) for table in (model.means, model.variances))
    mean[: cepstra.count] += cepstra.gain(_QUIET_DB)
    weights[own] *= 1 - weight
    places = np.searchsorted(model.states, silence)
    pairs = (
        (model.means, mean),
        (model.variances, variance),
        (weights, weight),
        (model.states, silence),
    )
    return model.with_mixtures(core.Mixtures(*(np.insert(old, places, new, axis=0) for old, new in pairs)))


def _maximise(
    model: Model,
    occupancy: Floats,
    mean_gradient: Floats,
    mean_curvature: Floats,
    gradient: Floats,
    curvature: Floats,
) -> Model:
    """A Newton step for the means, and a scoring step for the variances."""
    variances, states = model.variances, model.states
    blocks = (*mean_curvature.shape[:-1], 1)
    prior = (_MEAN_PRIOR_FRAMES / variances).reshape(blocks) * np.eye(blocks[-2])
    means = model.means + np.linalg.solve(mean_curvature + prior, mean_gradient.reshape(blocks)).reshape(
        variances.shape
    )
    # Without noise this is Baum-Welch's own smoothed variance: the curvature is then half the occupancy.
    pooled, weight = np.average(variances, axis=0, weights=occupancy + 1e-9), _VARIANCE_PRIOR_FRAMES / 2
    factors = (curvature + gradient + weight * pooled / variances) / (curvature + weight)
    weights = (occupancy + 1) / np.bincount(states, occupancy + 1)[states]
    return model.with_mixtures(
        core.Mixtures(means, variances * factors.clip(1 / np.e, np.e), weights, states)
    )
