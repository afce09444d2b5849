import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spectra import CEPSTRA, environment, gaussians, mismatch, noisy_draws

import pynoise
from pynoise import core

seeds = st.integers(0, 2**32 - 1)
phases = st.sampled_from([0.0, 1.0, 2.5])


@given(seeds, phases)
def test_it_equals_finite_differences_of_the_mismatch(seed, phase):
    model, noise = gaussians(seed), environment(seed)
    found = core.Vts(CEPSTRA, phase).compensate(model, noise, jobs=2)
    means, variances = model.means[17].reshape(3, 8).astype(float), model.variances[17].reshape(3, 8)
    x, n = means[0] + noise.channel, noise.noise_mean.astype(float)
    g = (mismatch(x + 1e-6 * np.eye(8), n, phase) - mismatch(x, n, phase)).T / 1e-6
    f = (mismatch(x, n + 1e-6 * np.eye(8), phase) - mismatch(x, n, phase)).T / 1e-6
    np.testing.assert_allclose(found.means[17], np.append(mismatch(x, n, phase), means[1:] @ g.T), atol=1e-3)
    expected = variances @ g.T**2 + noise.noise_variance.reshape(3, 8) @ f.T**2
    np.testing.assert_allclose(found.variances[17], expected.ravel(), atol=1e-3)


@given(seeds, phases)
def test_vanishing_noise_gives_the_speech_and_vanishing_speech_the_noise(seed, phase):
    model, vts, loud = gaussians(seed), core.Vts(CEPSTRA, phase), environment(seed, 200)
    found = vts.compensate(model, environment(seed, -200, channel=0))
    np.testing.assert_allclose([found.means, found.variances], [model.means, model.variances], atol=1e-3)
    found = vts.compensate(model, loud)
    np.testing.assert_allclose(found.means[3], np.append(loud.noise_mean, np.zeros(16)), atol=1e-3)
    np.testing.assert_allclose(found.variances[3], loud.noise_variance, atol=1e-3)


def test_it_agrees_with_monte_carlo_at_small_variances():
    model, noise = gaussians(0, spread=0.01), environment(0, spread=0.01)
    found, draws = core.Vts(CEPSTRA).compensate(model, noise), noisy_draws(model, 5, noise)
    np.testing.assert_allclose(found.means[5], draws.mean(axis=0), atol=0.02)
    np.testing.assert_allclose(found.variances[5], draws.var(axis=0), rtol=0.06)


def test_the_lifter_makes_no_difference(corpus):
    samples, rate = pynoise.read_audio(pynoise.read_corpus(corpus)[0].audio)
    noisy = samples + 0.03 * np.random.default_rng(0).standard_normal(len(samples))
    banks = (
        pynoise.train(corpus, plain=True, gaussians=1, front_end=spec) for spec in ("mfcc", "mfcc:lifter=22")
    )
    plain, liftered = (pynoise.Recognizer(bank, compensation="vts").recognize(noisy, rate) for bank in banks)
    assert [word[:3] for word in plain.words] == [word[:3] for word in liftered.words]
    # Liftering scales every density by the same Jacobian.
    per_frame = 3 * np.log(1 + 11 * np.sin(np.pi * np.arange(15) / 22)).sum()
    assert plain.score - liftered.score == pytest.approx(per_frame * ((len(noisy) - 200) // 80 + 1), rel=1e-3)


def heard(model, noise, frames):
    features = np.concatenate([noisy_draws(model, g, noise, frames) for g in range(len(model))])
    return features, np.repeat(np.arange(len(model)), frames)


def test_reestimation_recovers_a_planted_noise_and_channel():
    model, truth, vts = gaussians(0, spread=0.02, count=60), environment(0, spread=0.05), core.Vts(CEPSTRA)
    features, states = heard(model, truth, 100)
    guess, fits = core.Environment(truth.noise_mean + CEPSTRA.gain(-4), np.full(24, 0.3)), []
    for _ in range(12):
        noisy = vts.compensate(model, guess)
        fits.append(core.score([noisy], features)[np.arange(len(states)), states].sum(dtype=float))
        guess = vts.reestimate(
            model, core.statistics(noisy, features, states), guess, np.zeros(8), np.full(8, 1e-3)
        )
    assert np.all(np.diff(fits) > -0.5)
    np.testing.assert_allclose(
        [guess.noise_mean, guess.channel], [truth.noise_mean, truth.channel], atol=0.06
    )
    np.testing.assert_allclose(guess.noise_variance, truth.noise_variance, rtol=0.25)


def test_a_firm_prior_holds_the_channel():
    model, truth, vts = gaussians(0), environment(0), core.Vts(CEPSTRA)
    seen = core.statistics(vts.compensate(model, truth), *heard(model, truth, 20))
    found = vts.reestimate(model, seen, truth, np.zeros(8), np.full(8, 1e6), steps=3)
    np.testing.assert_allclose(found.channel, 0, atol=0.01)


def test_adaptive_training_steps_towards_the_clean_model():
    clean, vts = gaussians(0, spread=0.02, count=3), core.Vts(CEPSTRA)
    noises = [environment(seed, -5, spread=0.02) for seed in range(12)]
    features = [heard(clean, noise, 200)[0] for noise in noises]
    graph = core.Graph(core.WordHmms([3], [[0.99, 0.01, 0]] * 3), [(0, 1, 0, 0.0, 0)], {0: 0}, {1: 0})
    wrong = clean.means + np.random.default_rng(0).normal(0, 0.1, clean.means.shape)
    model = core.Mixtures(wrong, clean.variances, clean.weights, clean.states)
    channels = [noise.channel for noise in noises]
    (occupancy, slope, curvature, _, _), _ = core.adapt(
        vts, model, features, [graph] * 12, noises, channels, np.full(8, 1e6)
    )
    stepped = wrong + np.linalg.solve(curvature, slope.reshape(3, 3, 8, 1)).reshape(3, 24)
    np.testing.assert_allclose(occupancy, 2400, rtol=0.01)
    assert np.abs(stepped - clean.means).mean() < 0.35 * np.abs(wrong - clean.means).mean()


def test_a_front_end_with_no_map_is_refused_and_not_the_default(corpus):
    bank = pynoise.train(pynoise.read_corpus(corpus)[:10], gaussians=1, front_end="mfcc:cmn=true")
    assert bank.settings.compensation == ()
    with pytest.raises(pynoise.PluginError, match=r"vts needs.*cmn=true"):
        pynoise.Recognizer(bank, compensation="vts")
