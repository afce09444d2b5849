"""Histogram equalisation, SPLICE and uncertainty decoding."""

import numpy as np
import pytest
import scipy.stats

import pynoise
from pynoise import PluginError, core, testing
from pynoise.experiments import Method, evaluate, mix
from pynoise.plugins.compensation.heq import Heq
from pynoise.plugins.compensation.mixture import fit_mixture
from pynoise.plugins.compensation.splice import Splice
from pynoise.plugins.compensation.uncertainty import Uncertainty


def fitted(plugin):
    return plugin.fit(testing.synthetic_bank(), testing.synthetic_corpus()).models[:1]


@pytest.fixture(scope="module")
def stereo():
    return fitted(Uncertainty(regions=16))


def test_a_mixture_finds_planted_clusters():
    rng, centres = np.random.default_rng(0), np.array([[-8.0, -6], [0, 1], [9, 5]])
    frames = np.concatenate([rng.normal(c, 1, (n, 2)) for c, n in zip(centres, (200, 300, 500), strict=True)])
    mixture = fit_mixture(frames.astype(np.float32), 6)
    nearest = np.linalg.norm(mixture.means[:, None] - centres, axis=2).argmin(axis=1)
    np.testing.assert_allclose(np.bincount(nearest, mixture.weights), [0.2, 0.3, 0.5], atol=0.02)
    assert mixture.variances.max() < 2


def test_equalised_features_are_normal_scores_whatever_the_rising_distortion():
    scene = testing.synthetic_scene(models=fitted(Heq()))
    equalised = Heq().compensate(scene, None).features
    bent = scene.with_features(3 * scene.features.astype(float) ** 3, None)
    np.testing.assert_array_equal(Heq().compensate(bent, None).features, equalised)
    training = np.concatenate([example.features for example in testing.synthetic_corpus()])
    scores = scipy.stats.norm.ppf((scipy.stats.rankdata(scene.features, axis=0) - 0.5) / len(equalised))
    np.testing.assert_allclose((equalised - training.mean(0)) / training.std(0), scores, atol=0.05)


def test_equalising_to_the_training_speech_gives_its_quartiles():
    scene = testing.synthetic_scene(0, models=fitted(Heq("training")))
    training = np.concatenate([example.features for example in testing.synthetic_corpus()])
    equalised = Heq().compensate(scene, None).features
    for share in (0.25, 0.5, 0.75):
        np.testing.assert_allclose((training < np.quantile(equalised, share, 0)).mean(0), share, atol=0.02)


def test_splice_brings_noisy_features_nearer_to_clean_ones_than_normalising_does():
    def distance(plugin):
        models = fitted(plugin)
        noisy, clean = (
            plugin.compensate(testing.synthetic_scene(snr, models=models), None) for snr in (5, None)
        )
        return np.mean((noisy.features - clean.features) ** 2 / clean.features.var(axis=0))

    assert distance(Splice(16, 40)) < 0.9 * distance(Splice(1))


def test_uncertainty_only_widens_splice(stereo):
    scene = testing.synthetic_scene(5, models=stereo)
    enhanced = Splice().compensate(scene, None).features
    sure, unsure = (Uncertainty(scale=scale).compensate(scene, None) for scale in (0, 1))
    np.testing.assert_array_equal(unsure.features, enhanced)
    np.testing.assert_allclose(sure.scores, core.score([stereo[0].mixtures], enhanced), rtol=1e-4, atol=1e-2)
    assert np.all(np.ptp(unsure.scores, axis=1) < np.ptp(sure.scores, axis=1))


@pytest.mark.parametrize("name", ["heq", "splice", "uncertainty"])
def test_an_untrained_model_is_refused(name):
    scene = testing.synthetic_scene()
    with pytest.raises(PluginError, match=f"trained with --compensation {name}"):
        pynoise.Recognizer(testing.synthetic_bank(), compensation=name).recognize(scene.samples, 8000)


@pytest.mark.slow
def test_each_avoids_errors_on_real_speech_in_noise(shared, tmp_path):
    an4, noise = shared / "data" / "an4", shared / "data" / "noise" / "test" / "machine.flac"
    noisy = mix(an4 / "digits-dev.tsv", noise, [5], tmp_path, sample_rate=8000, jobs=1)
    options = {"plain": True, "gaussians": 2, "sample_rate": 8000, "jobs": 1}
    methods = [
        Method(spec, model=pynoise.train(an4 / "digits-train.tsv", compensation=spec, **options))
        for spec in ("none", "heq", "splice", "uncertainty")
    ]
    evaluation = evaluate(noisy, methods, jobs=1)
    for method in methods[1:]:
        name = method.label
        assert evaluation.compare(lambda condition: condition.snr == 5)[name].improvement > 20
        assert evaluation.errors(name, lambda condition: condition.snr is None).wer < 8
