"""Training through the chain of compensations, so that Gaussians learn the features that they will meet."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from pynoise import core
from pynoise.contracts import Trainable
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.contracts.scene import Scene
from pynoise.errors import PluginError
from pynoise.model import Bank, Model
from pynoise.plugin_system import registry
from pynoise.training import augmentation, baum_welch
from pynoise.training.recipe import Recipe
from pynoise.training.trials import Trial

# What a step changes is seen on this many examples, so one that leaves features alone costs no pass.
_PROBES = 12
_STEPS = 5
_MOMENT_FRAMES = 20_000


def train_through(bank: Bank, corpus: TrainingSet, recipe: Recipe) -> Bank:
    """Fit each of the bank's compensations in turn, and re-estimate the Gaussians on what it hands on.

    If the recipe trains in noise, the corpus's noisy copies join it. Baum-Welch takes them in at the end,
    unless a step's `fit` has estimated the Gaussians from them in its own way.
    """
    if recipe.in_noise:
        corpus = corpus.with_examples([*corpus, *corpus.noisy_copies()])
    needs_noise = recipe.in_noise
    for spec in bank.settings.compensation:
        old = [model.mixtures for model in bank.models]
        bank = _fit(spec, bank, corpus) if recipe.fit else bank
        needs_noise &= all(model.mixtures in old for model in bank.models)
        trial = Trial.of(bank, corpus)
        compensate = trial.compensator(trial.search(0.0), [spec])
        probes = corpus.examples[:: max(1, len(corpus) // _PROBES)]
        if any(not np.array_equal(compensate(probe).features, probe.features) for probe in probes):
            before, corpus = corpus, _treated(corpus, compensate)
            bank = bank.with_models(_carried_over(model, before, corpus) for model in bank.models)
            # A later step may add noise to the Gaussians, so they model clean speech until the end.
            recorded = corpus.where(lambda example: example.clean is None)
            bank = _reestimated(bank, augmentation.cleanest(recorded) if recipe.in_noise else recorded)
            needs_noise = recipe.in_noise
    return _reestimated(bank, corpus) if needs_noise else bank


def _fit(spec: str, bank: Bank, corpus: TrainingSet) -> Bank:
    name, step = registry.resolve("compensation", spec)
    if not isinstance(step, Trainable):
        return bank
    fitted = registry.call(name, step.fit, bank, corpus)
    if not isinstance(fitted, Bank):
        raise PluginError(f"the compensation {name} must return a Bank from fit")
    return fitted


def _treated(corpus: TrainingSet, compensate: Callable[[Example], Scene]) -> TrainingSet:
    """The corpus and its noisy copies as the next step sees them."""

    def treat(example: Example) -> Example:
        return replace(example.with_scene(compensate(example)), clean=example.clean and treat(example.clean))

    treated = corpus.derive("compensating", treat, corpus.examples)

    @cache
    def copies() -> Sequence[Example]:
        among = [example for example in treated if example.clean]
        return among or corpus.derive("compensating", treat, corpus.noisy_copies().examples).examples

    return replace(treated, make_noisy_copies=copies)


def _carried_over(model: Model, before: TrainingSet, after: TrainingSet) -> Model:
    """`model` shifted and scaled as the features were, so that it can align the new ones."""
    (old_mean, old_variance), (mean, variance) = (
        core.quiet_moments(
            np.concatenate([example.features for example in corpus.thinned(_MOMENT_FRAMES)]),
            corpus.analysis.loudness,
            1.0,
        )
        for corpus in (before, after)
    )
    scale = (variance + 1e-6) / (old_variance + 1e-6)
    return model.with_gaussians(mean + (model.means - old_mean) * np.sqrt(scale), model.variances * scale)


def _reestimated(bank: Bank, corpus: TrainingSet) -> Bank:
    return bank.with_models(
        baum_welch.converge(model, corpus.of(model.condition), _STEPS, transitions=False).model
        for model in bank.models
    )
