import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spectra import CEPSTRA, environment, gaussians, noisy_draws

import pynoise
from pynoise import core
from pynoise.plugins.compensation.pmc import Pmc

seeds = st.integers(0, 2**32 - 1)


def longhand(mean, variance, noise_mean, noise_variance):
    """The paper's equations 3 and 4: to linear moments, add, and back."""
    forward = CEPSTRA.forward.astype(float)
    inverse = np.linalg.pinv(forward)
    power, covariance = 0, 0
    for mu, v in ((mean, variance), (noise_mean, noise_variance)):
        spread = inverse * v @ inverse.T
        linear = np.exp(inverse @ mu + spread.diagonal() / 2)
        power, covariance = power + linear, covariance + np.outer(linear, linear) * np.expm1(spread)
    spread = np.log1p(covariance / np.outer(power, power))
    return forward @ (np.log(power) - spread.diagonal() / 2), (forward @ spread @ forward.T).diagonal()


@given(seeds)
def test_it_equals_the_papers_equations(seed):
    model, noise = gaussians(seed, orders=1), environment(seed, orders=1)
    combined = core.pmc(model, CEPSTRA, noise, jobs=2)
    for g in (0, 19):
        mean, variance = longhand(
            model.means[g] + noise.channel, model.variances[g], noise.noise_mean, noise.noise_variance
        )
        np.testing.assert_allclose(combined.means[g], mean, atol=1e-3)
        np.testing.assert_allclose(combined.variances[g], variance, atol=1e-3)


@given(seeds)
def test_vanishing_noise_gives_the_speech_and_vanishing_speech_the_noise(seed):
    model, quiet, loud = (
        gaussians(seed),
        environment(seed, -200, channel=0),
        environment(seed, 200, channel=0),
    )
    combined = core.pmc(model, CEPSTRA, quiet)
    np.testing.assert_allclose(
        [combined.means, combined.variances], [model.means, model.variances], atol=1e-3
    )
    combined = core.pmc(model, CEPSTRA, loud)
    np.testing.assert_allclose(combined.means[3], np.append(loud.noise_mean, np.zeros(16)), atol=1e-3)
    np.testing.assert_allclose(combined.variances[3], loud.noise_variance, atol=1e-3)


@given(seeds)
def test_the_lifter_makes_no_difference(seed):
    model, noise, lifter = gaussians(seed), environment(seed), np.linspace(1, 9, 8)
    scale = np.tile(lifter, 3)
    liftered = core.pmc(
        core.Mixtures(model.means * scale, model.variances * scale**2, model.weights, model.states),
        core.Cepstra(lifter[:, None] * CEPSTRA.forward),
        core.Environment(noise.noise_mean * lifter, noise.noise_variance * scale**2, noise.channel * lifter),
    )
    plain = core.pmc(model, CEPSTRA, noise)
    np.testing.assert_allclose(
        [liftered.means / scale, liftered.variances / scale**2], [plain.means, plain.variances], atol=1e-3
    )


def test_it_agrees_with_monte_carlo_at_small_variances():
    model, noise = gaussians(0, spread=0.01), environment(0, spread=0.01)
    combined, draws = core.pmc(model, CEPSTRA, noise), noisy_draws(model, 5, noise)
    np.testing.assert_allclose(combined.means[5], draws.mean(axis=0), atol=0.02)
    np.testing.assert_allclose(combined.variances[5, :8], draws.var(axis=0)[:8], rtol=0.05)


def test_quadrature_is_the_moment_matched_mixture_of_its_points():
    model, noise, levels = gaussians(0), environment(0), [(-10.0, 1.0), (0.0, 2.0), (15.0, 1.0)]
    points = [core.pmc(model, CEPSTRA, noise, levels=[level]) for level in levels]
    mean = np.average([point.means for point in points], 0, [1, 2, 1])
    variance = np.average([point.variances + (point.means - mean) ** 2 for point in points], 0, [1, 2, 1])
    merged = core.pmc(model, CEPSTRA, noise, levels=levels)
    np.testing.assert_allclose([merged.means, merged.variances], [mean, variance], atol=1e-3)


@pytest.fixture
def hiss(bank):
    samples = 0.01 * np.random.default_rng(0).standard_normal(40000).astype(np.float32)
    return pynoise.Noise.from_recording(samples, bank.analysis)


def silence_spread_db(model):
    """The standard deviation of a pause's level: (10 / ln 10) sd(c0) / √M."""
    return 10 / np.log(10) * np.sqrt(model.variances[0, 0] / 23)


def test_a_factor_of_one_is_plain_pmc(bank, hiss):
    plain, ones = (Pmc(6, 0, factors).combine(bank.models[0], hiss) for factors in ((), (1.0,) * 15))
    np.testing.assert_array_equal([plain.means, plain.variances], [ones.means, ones.variances])


def test_factors_scale_only_their_own_variances(bank, hiss):
    plain, wide = (Pmc(-60, 0, factors).combine(bank.models[0], hiss) for factors in ((), (4.0, 2.0)))
    np.testing.assert_allclose(wide.variances[0, :4] / plain.variances[0, :4], [4, 2, 1, 1], rtol=0.01)


def test_factors_replace_the_default_spread(bank, hiss):
    default, given, alone = (
        pmc.combine(bank.models[0], hiss) for pmc in (Pmc(-60), Pmc(-60, None, (36,)), Pmc(-60, 0, (36,)))
    )
    assert silence_spread_db(default) == pytest.approx(5, rel=0.02)
    assert silence_spread_db(given) == silence_spread_db(alone) < 4.5


def test_several_gaussians_follow_a_noise_of_two_levels(bank, hiss):
    model, loud = bank.models[0], pynoise.Noise.from_recording(10 * hiss.samples, bank.analysis)
    both = Pmc(gaussians=2).combine(model, pynoise.Noise.pooled([hiss, loud]))
    apart = [Pmc().combine(model, noise).mixtures for noise in (hiss, loud)]
    for part, expected in enumerate(apart):
        np.testing.assert_allclose(both.means[part::2, :15], expected.means[:, :15], atol=0.2)
        np.testing.assert_allclose(both.weights[part::2], expected.weights / 2)


@pytest.mark.parametrize("recorded", [True, False])
def test_several_gaussians_together_have_the_level_spread(bank, hiss, recorded):
    noise = hiss if recorded else pynoise.Noise(hiss.mean, hiss.variance, hiss.level)
    model = Pmc(-60, 8, gaussians=6).combine(bank.models[0], noise)
    means, variances = model.means[:6, 0], model.variances[:6, 0]
    assert 10 / np.log(10) * np.sqrt((means.var() + variances.mean()) / 23) == pytest.approx(8, rel=0.05)
    assert variances.mean() < means.var() / 5


@pytest.mark.parametrize("quadrature", [0, 9])
def test_the_level_spread_is_raised_and_never_lowered(bank, hiss, quadrature):
    own, lowered, raised = (Pmc(-60, sd, (), quadrature).combine(bank.models[0], hiss) for sd in (0, 0.1, 5))
    assert silence_spread_db(lowered) == pytest.approx(silence_spread_db(own))
    assert silence_spread_db(raised) == pytest.approx(5, rel=0.02)


@pytest.mark.parametrize("quadrature", [0, 9])
def test_everything_is_finite_at_a_40_db_spread(bank, hiss, quadrature):
    model = Pmc(6, 40, (), quadrature).combine(bank.models[0], hiss)
    assert np.isfinite(core.score([model.mixtures], bank.models[0].means)).all()


def test_a_fixed_snr_sets_the_noise_against_the_training_speech(bank, hiss):
    model = bank.models[0]
    gain = 10 ** ((model.speech_level - 3 + 40) / 20)
    at_3_db = pynoise.Noise.from_recording(hiss.samples * np.float32(gain), bank.analysis)
    np.testing.assert_allclose(
        Pmc(3, 0).combine(model, hiss).means, Pmc().combine(model, at_3_db).means, atol=0.05
    )


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("forward", lambda: core.Cepstra(np.ones((2, 3)))),
        ("noise_mean", lambda: core.pmc(gaussians(0), CEPSTRA, core.Environment(np.zeros(7), np.ones(24)))),
        (
            "noise_variance",
            lambda: core.pmc(gaussians(0), CEPSTRA, core.Environment(np.zeros(8), -np.ones(24))),
        ),
        ("levels", lambda: core.pmc(gaussians(0), CEPSTRA, environment(0), levels=[])),
    ],
)
def test_a_bad_argument_is_named(name, call):
    with pytest.raises(ValueError, match=name):
        call()
