"""Posteriors, uncertain scores, Jacobians and pickling, against longhand maths."""

import pickle

import numpy as np
import pytest
import scipy.special
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from spectra import CEPSTRA, environment, gaussians, mismatch

from pynoise import core

seeds = st.integers(0, 2**32 - 1)


def random_case(seed):
    """A model whose states straddle the packs of sixteen, and frames that leave a tile part empty."""
    rng = np.random.default_rng(seed)
    states = np.repeat(np.arange(4), rng.integers(1, 20, 4))
    shape = (len(states), rng.integers(1, 9))
    weights = rng.uniform(0.1, 1, len(states))
    model = core.Mixtures(rng.normal(size=shape), rng.uniform(0.3, 2, shape), weights, states)
    return model, rng.normal(size=(rng.integers(1, 40), shape[1])), rng


def log_densities(model, features, uncertainty=0):
    deviations = np.sqrt(model.variances + uncertainty)
    return scipy.stats.norm.logpdf(features[:, None], model.means, deviations).sum(2) + np.log(model.weights)


@given(seeds)
def test_posteriors_follow_bayes_rule(seed):
    model, features, rng = random_case(seed)
    densities, states = log_densities(model, features), rng.integers(0, 4, len(features))
    expected = scipy.special.softmax(densities, axis=1)
    np.testing.assert_allclose(core.gaussian_posteriors(model, features), expected, atol=1e-4)
    aligned = scipy.special.softmax(np.where(states[:, None] == model.states, densities, -np.inf), axis=1)
    np.testing.assert_allclose(core.gaussian_posteriors(model, features, states), aligned, atol=1e-4)


@given(seeds, st.sampled_from([0, 1, 1e8]))
def test_uncertainty_is_added_to_every_variance(seed, scale):
    model, features, rng = random_case(seed)
    uncertainty = scale * rng.uniform(0, 3, features.shape)
    densities = log_densities(model, features, uncertainty[:, None])
    expected = np.stack([scipy.special.logsumexp(densities[:, model.states == s], 1) for s in range(4)], 1)
    scores = core.score_uncertain([model, model], features, uncertainty)
    np.testing.assert_allclose(scores, np.tile(expected, 2), atol=1e-4, rtol=1e-5)


@given(seeds, st.sampled_from([0, 2.5]))
def test_jacobians_equal_finite_differences(seed, phase):
    model, noise, lifter = gaussians(seed), environment(seed), np.linspace(1, 3, 8)
    speech = (model.means[:, None, :8] + noise.channel).astype(float)
    moved, still = (mismatch(speech + step * np.eye(8), noise.noise_mean, phase) for step in (1e-5, 0))
    expected = (moved - still).transpose(0, 2, 1) / 1e-5
    # A lifter makes the matrices asymmetric, so that a transposition shows.
    scale = np.tile(lifter, 3)
    found = core.Vts(core.Cepstra(lifter[:, None] * CEPSTRA.forward), phase).jacobians(
        core.Mixtures(model.means * scale, model.variances, model.weights, model.states),
        core.Environment(noise.noise_mean * lifter, noise.noise_variance, noise.channel * lifter),
    )
    np.testing.assert_allclose(found, lifter[:, None] * expected / lifter, atol=1e-3)


def revived(value):
    return pickle.loads(pickle.dumps(value))


def test_the_objects_of_compensation_survive_pickling():
    vts, model, noise = core.Vts(CEPSTRA, 2.5), gaussians(0), environment(0)
    frames = np.random.default_rng(0).normal(size=(50, 24))
    seen = core.statistics(vts.compensate(model, noise), frames, np.arange(50) % 7)

    def outcome(vts, model, seen, noise):
        better = vts.reestimate(model, seen, noise, np.zeros(8), np.ones(8))
        return [*better.noise_mean, *better.noise_variance, *better.channel, *seen.squared_residuals[3]]

    assert outcome(*revived((vts, model, seen, noise))) == pytest.approx(outcome(vts, model, seen, noise))


@pytest.mark.parametrize("options", [{}, {"projection": CEPSTRA.forward, "hann": True, "delta_reach": 3}])
def test_a_filter_bank_survives_pickling(options):
    settings = {"window": 200, "step": 80, "preemphasis": 0.9, "low_hz": 60, "high_hz": 3800, "deltas": 1}
    bank = core.FilterBank(sample_rate=8000, bands=12, **settings, **options)
    samples = np.random.default_rng(0).normal(size=2000)
    np.testing.assert_array_equal(revived(bank).extract(samples), bank.extract(samples))


FRAMES = np.zeros((5, 24))


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("uncertainty", lambda model: core.score_uncertain([model], FRAMES, FRAMES[1:])),
        ("uncertainty", lambda model: core.score_uncertain([model], FRAMES, FRAMES - 1)),
        ("uncertainty", lambda model: core.score_uncertain([model], FRAMES, FRAMES + np.nan)),
        ("models", lambda model: core.score_uncertain([], FRAMES, FRAMES)),
        ("features", lambda model: core.gaussian_posteriors(model, FRAMES[:, 1:])),
        ("states", lambda model: core.gaussian_posteriors(model, FRAMES, [0])),
        ("states", lambda model: core.gaussian_posteriors(model, FRAMES, [20] * 5)),
        ("noise_variance", lambda model: core.Vts(CEPSTRA).jacobians(model, environment(0, orders=1))),
        ("occupancy", lambda model: core.Statistics(model, -model.weights, model.means, model.variances)),
        ("residuals", lambda model: core.Statistics(model, model.weights, FRAMES, model.variances)),
    ],
)
def test_a_bad_argument_is_named(name, call):
    with pytest.raises(ValueError, match=name):
        call(gaussians(0))
