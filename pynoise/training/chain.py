"""Training through the chain of compensations, so that Gaussians learn the features that they will meet."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from pynoise import core, defaults
from pynoise.contracts import Trainable
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.contracts.scene import Scene
from pynoise.errors import PluginError
from pynoise.grammar.network import Network
from pynoise.model import FILLER, Bank, Model
from pynoise.plugin_system import registry
from pynoise.recognition.pipeline import Pipeline
from pynoise.recognition.search import Search
from pynoise.training import baum_welch, flat_start

# What a step changes is seen on this many examples, so one that leaves features alone costs no pass.
_PROBES = 12
_STEPS = 5


def train_through(bank: Bank, corpus: TrainingSet, *, in_noise: bool) -> Bank:
    """Fit each of the bank's compensations in turn, and re-estimate the Gaussians on what it hands on.

    If `in_noise`, the corpus's noisy copies join it. They reach the Gaussians at the end, unless a step
    takes the Gaussians in hand: one that adds the noise to them needs a model of clean speech.
    """
    if in_noise:
        corpus = corpus.with_examples([*corpus, *corpus.noisy_copies()])
    owned = False
    for spec in bank.settings.compensation:
        fitted = _fit(spec, bank, corpus)
        step = _Step(spec, fitted, corpus)
        probes = corpus.examples[:: max(1, len(corpus) // _PROBES)]
        scenes = [step.scene(example) for example in probes]
        owned |= _has_other_gaussians(fitted.models, bank)
        owned |= any(_scores_in_its_own_way(scene, fitted) for scene in scenes)
        bank = fitted
        if any(not np.array_equal(s.features, e.features) for s, e in zip(scenes, probes, strict=True)):
            before, corpus = corpus, step.apply(corpus)
            bank = bank.with_models(_carried_over(model, before, corpus) for model in bank.models)
            recorded = corpus.where(lambda example: example.clean is None)
            bank = _reestimated(bank, flat_start.cleanest(recorded) if in_noise else recorded)
    return _reestimated(bank, corpus) if in_noise and not owned else bank


def _fit(spec: str, bank: Bank, corpus: TrainingSet) -> Bank:
    name, step = registry.resolve("compensation", spec)
    if not isinstance(step, Trainable):
        return bank
    fitted = registry.call(name, step.fit, bank, corpus)
    if not isinstance(fitted, Bank):
        raise PluginError(f"the compensation {name} must return a Bank from fit")
    return fitted


class _Step:
    """One fitted compensation, run on examples as a recogniser runs it."""

    def __init__(self, spec: str, bank: Bank, corpus: TrainingSet) -> None:
        search = Search(bank, Network.loop(sorted(corpus.words - {FILLER})), defaults.TOPOLOGY)
        self._pipeline = Pipeline(bank, [spec], search)
        self._models = bank.models

    def scene(self, example: Example) -> Scene:
        scene = Scene(example.samples, example.features, self._models, speaker=example.utterance.speaker)
        return self._pipeline.compensate(scene)

    def apply(self, corpus: TrainingSet) -> TrainingSet:
        """The corpus as the next step sees it. Levels stay those of the recordings."""

        def treat(example: Example) -> Example:
            scene, clean = self.scene(example), example.clean and treat(example.clean)
            return replace(example, samples=scene.samples, features=scene.features, clean=clean)

        @cache
        def copies() -> list[Example]:
            noisy = corpus.noisy_copies().examples
            return [treated.get(example) or treat(example) for example in noisy]

        treated = dict(zip(corpus, corpus.map("compensating", treat, corpus.examples), strict=True))
        return replace(corpus, examples=tuple(treated.values()), make_noisy_copies=copies)


def _has_other_gaussians(models: Iterable[Model], bank: Bank) -> bool:
    return any(all(model.mixtures is not own.mixtures for own in bank.models) for model in models)


def _scores_in_its_own_way(scene: Scene, bank: Bank) -> bool:
    return scene.scores is not None or _has_other_gaussians(scene.models, bank)


def _carried_over(model: Model, before: TrainingSet, after: TrainingSet) -> Model:
    """`model` shifted and scaled as the features were, so that it can align the new ones."""
    (old_mean, old_variance), (mean, variance) = (
        core.quiet_moments(
            np.concatenate([example.features for example in corpus.thinned(20_000)]),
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
