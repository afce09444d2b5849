"""More talkers and more places, made from the recordings at hand. Seeded, so training is repeatable."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pynoise.audio import resample
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.core.arrays import Floats
from pynoise.model import FILLER
from pynoise.training.noises import NoiseMaker
from pynoise.training.recipe import Budget, Recipe

# A take is clean at this SNR, or within the slack of its speaker's best take of the same words.
_CLEAN_SNR_DB = 25
_SNR_SLACK_DB = 8

Alteration = Callable[[Example, NoiseMaker, np.random.Generator], Example]
"""Changes an example before it gets its speed and noise."""


def cleanest(corpus: TrainingSet) -> TrainingSet:
    """Leave out noisy takes where the speaker has far cleaner ones. In noise, silence eats words' edges."""
    best: dict[object, float] = {}
    for example in corpus:
        key = (example.utterance.speaker, example.words)
        best[key] = max(example.snr, best.get(key, -np.inf))
    return corpus.where(
        lambda e: e.snr >= min(_CLEAN_SNR_DB, best[e.utterance.speaker, e.words] - _SNR_SLACK_DB)
    )


def transcribed(corpus: TrainingSet) -> TrainingSet:
    """The examples that have words, none of them the filler."""
    return corpus.where(lambda example: bool(example.words) and FILLER not in example.words)


def with_filler_examples(corpus: TrainingSet, budget: Budget | None) -> TrainingSet:
    """Add some examples again with no words known, to train a model of any speech."""
    if budget is None:
        return corpus
    spoken = cleanest(transcribed(corpus))
    share = spoken.thinned(budget.frames(spoken.frames))
    return corpus.with_examples([*corpus, *(replace(example, words=(FILLER,)) for example in share)])


def at_speeds(corpus: TrainingSet, speeds: Sequence[float]) -> TrainingSet:
    """Every example at each of `speeds`."""

    def played(number: int) -> Example:
        example, speed = corpus.examples[number // len(speeds)], speeds[number % len(speeds)]
        return example if speed == 1 else _at_speed(example, speed, corpus)

    copies = corpus.derive("changing the speed", played, range(len(corpus) * len(speeds)))
    return copies.where(lambda example: example.frames > 0)


def noisy_copies(corpus: TrainingSet, recipe: Recipe, recordings: Sequence[Floats]) -> TrainingSet:
    """The copies in noise that `recipe` asks for, to train Gaussians and compensations."""
    frames = recipe.noisy_copies.frames(corpus.frames)
    return in_noise(corpus, frames, recordings, recipe.snrs, recipe.copy_speeds)


def in_noise(
    corpus: TrainingSet,
    frames: int,
    recordings: Sequence[Floats],
    snrs: Sequence[float],
    speeds: tuple[float, float],
    *,
    seed: int = 0,
    alter: Alteration = lambda example, maker, rng: example,
) -> TrainingSet:
    """As many whole copies of `corpus` as come nearest to `frames`, and at least one.

    Each example gets a speed in the range `speeds`, one of `snrs`, and noise that is synthetic or cut from
    `recordings`.
    """
    copies, maker = max(1, round(frames / max(1, corpus.frames))), NoiseMaker.of(corpus, recordings)

    def copy(number: int) -> Example:
        rng = np.random.default_rng([seed, number])
        example = alter(corpus.examples[number % len(corpus)], maker, rng)
        clean = _at_speed(example, round(rng.uniform(*speeds), 2), corpus)
        if not clean.frames:
            return clean
        level = example.speech_level - snrs[int(rng.integers(len(snrs)))]
        return clean.with_noise(maker.background(len(clean.samples), level, rng), corpus.analysis)

    noisy = corpus.derive("adding noise", copy, range(copies * len(corpus)))
    return noisy.where(lambda example: example.frames > 0)


def _at_speed(example: Example, speed: float, corpus: TrainingSet) -> Example:
    rate = corpus.analysis.sample_rate
    return example.with_samples(resample(example.samples, round(rate * speed), rate), corpus.analysis)
