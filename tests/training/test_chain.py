"""Training through the chain: what each step is handed, and what the Gaussians learn."""

from dataclasses import replace

import numpy as np
import pytest
from synthetic import RATE

import pynoise
from pynoise import Budget, Recipe
from pynoise.training import from_scratch

PLAIN = Recipe.plain()
IN_NOISE = replace(PLAIN, in_noise=True, noisy_copies=Budget(1, most=10_000))


class Spy:
    """Keeps the corpus that `fit` was handed, and changes nothing."""

    def fit(self, bank, corpus):
        self.corpus, self.copies = corpus, corpus.noisy_copies()
        return bank

    def compensate(self, scene, decode):
        return scene


class Affine:
    def __init__(self):
        self.speakers = set()

    def compensate(self, scene, decode):
        self.speakers.add(scene.speaker)
        return scene.with_features(3 * scene.features + 100, None)


@pytest.fixture(scope="module")
def train(corpus):
    """Gives the Gaussians that a recipe and a chain of instances train."""
    data = pynoise.TrainingSet.load(pynoise.read_corpus(corpus)[:15], pynoise.Analysis("mfcc", RATE))
    start, data = from_scratch.first_word_models(data, 5, PLAIN)
    return lambda recipe, *chain: from_scratch.estimate(
        from_scratch.Plan([1], chain, []), start, recipe, data
    ).models[0]


def test_noisy_copies_have_clean_twins_and_plain_gaussians_never_see_them(train):
    model = train(PLAIN, spy := Spy())
    assert np.array_equal(model.means, train(PLAIN).means)
    assert not any(example.clean for example in spy.corpus)
    assert len(spy.copies) == 3 * len(spy.corpus)
    for copy in spy.copies:
        assert np.array_equal(copy.clean.features, spy.corpus.analysis.extract(copy.clean.samples))
        assert copy.features.shape == copy.clean.features.shape
        added = 10 * np.log10(np.mean(np.square(copy.samples - copy.clean.samples)))
        assert min(PLAIN.snrs) - 1 < copy.clean.speech_level - added < max(PLAIN.snrs) + 1


def test_a_part_of_the_corpus_has_only_its_own_copies(train):
    train(PLAIN, spy := Spy())
    part = spy.corpus.where(lambda example: example.utterance.speaker == "s1")
    assert [copy.utterance for copy in part.noisy_copies()] == [example.utterance for example in part] * 3


def test_gaussians_follow_the_features_that_a_step_hands_on(train):
    raw, moved = train(PLAIN), train(PLAIN, step := Affine())
    deviations = np.abs(moved.means - (3 * raw.means + 100)) / np.sqrt(9 * raw.variances)
    assert np.median(deviations) < 0.05
    assert np.median(moved.variances / raw.variances) == pytest.approx(9, rel=0.1)
    assert step.speakers == {f"s{number}" for number in range(5)}


@pytest.mark.parametrize("recipe", [PLAIN, IN_NOISE], ids=["plain", "in noise"])
def test_a_later_step_is_fitted_on_what_the_earlier_one_made(train, recipe):
    train(recipe, before := Spy(), Affine(), after := Spy())
    pairs = [*zip(before.corpus, after.corpus, strict=True), *zip(before.copies, after.copies, strict=True)]
    pairs += [(old.clean, new.clean) for old, new in pairs if old.clean]
    for old, new in pairs:
        assert np.array_equal(new.features, 3 * old.features + 100)


def test_noise_reaches_the_gaussians_whether_or_not_a_step_has_fit(train):
    def silence_level(model):
        static = model.means[model.lexicon.states_of(pynoise.SILENCE), : len(model.analysis.loudness)]
        return (static @ model.analysis.loudness).mean()

    clean = train(PLAIN)
    for chain in ([], ["none"], [Spy()]):
        assert silence_level(train(IN_NOISE, *chain)) > silence_level(clean) + 1


def test_gaussians_that_fit_has_estimated_are_kept(train):
    class Shift(Spy):
        def fit(self, bank, corpus):
            return bank.with_models(m.with_gaussians(m.means + 1, m.variances) for m in bank.models)

    assert np.array_equal(train(IN_NOISE, Shift()).means, train(PLAIN).means + 1)


def test_a_recipe_can_leave_out_fit(train):
    train(replace(PLAIN, fit=False), spy := Spy())
    assert not vars(spy)
