"""More talkers and more places, made from the recordings at hand. Seeded, so training is repeatable."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pynoise.audio import resample
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.core.arrays import Floats
from pynoise.model import FILLER
from pynoise.training.noises import NoiseMaker

# Played faster, a voice is also higher and comes from a shorter vocal tract.
_SPEEDS = (0.9, 1.0, 1.1)
_SPEED_RANGE = (0.88, 1.12)
# Light noise teaches little that clean speech does not.
_TRAINING_SNRS = tuple(range(-4, 13))
_MOST_COPIES = 30
_MOST_WORDS_JOINED = 4
_PAUSE_SECONDS = (0.0, 0.1, 0.25, 0.5, 1.0)


def with_other_voices(corpus: TrainingSet) -> TrainingSet:
    def at_speeds(example: Example) -> list[Example]:
        return [example.with_samples(_at_speed(example, speed, corpus), corpus.analysis) for speed in _SPEEDS]

    copies = corpus.map("changing the speed", at_speeds, corpus.examples)
    return corpus.with_examples(copy for group in copies for copy in group if len(copy.features))


def in_noise(
    corpus: TrainingSet,
    frames: int,
    recordings: Sequence[Floats],
    snrs: Sequence[float] = _TRAINING_SNRS,
    *,
    seed: int = 0,
    exactly: bool = False,
    stray_share: float = 0.0,
    phrase_share: float = 0.0,
) -> TrainingSet:
    """About `frames` frames of the corpus, at random speeds and in random noise.

    Unless `exactly`, every example is used. `stray_share` of them get a stray sound before or after,
    and `phrase_share` of the lone words get more words and pauses.
    """
    source = corpus.thinned(frames) if exactly else corpus
    copies = int(np.clip(round(frames / max(1, source.frames)), 1, _MOST_COPIES))
    maker, lone = NoiseMaker.of(corpus, recordings), corpus.where(_is_lone_word).examples

    def copy(number: int) -> Example:
        rng, example = np.random.default_rng([seed, number]), source.examples[number % len(source)]
        if phrase_share and _is_lone_word(example) and rng.random() < phrase_share:
            example = _in_phrase(example, lone, corpus.analysis.sample_rate, maker, rng)
        samples = _at_speed(example, round(rng.uniform(*_SPEED_RANGE), 2), corpus)
        if rng.random() < stray_share:
            samples = _with_stray(samples, example, maker, rng)
        clean = example.with_samples(samples, corpus.analysis)
        level = example.speech_level - snrs[int(rng.integers(len(snrs)))]
        return clean.with_noise(maker.background(len(clean.samples), level, rng), corpus.analysis)

    noisy = corpus.map("adding noise", copy, range(copies * len(source)))
    return corpus.with_examples(example for example in noisy if len(example.features))


def with_changes_of_noise(corpus: TrainingSet, recordings: Sequence[Floats], seed: int) -> list[Example]:
    """Each example with a stretch of another, mostly louder noise before or after it."""
    maker = NoiseMaker.of(corpus, recordings)

    def copy(number: int) -> Example:
        rng, example = np.random.default_rng([seed, number, 2]), corpus.examples[number]
        length = int(rng.uniform(0.1, 0.8) * corpus.analysis.sample_rate)
        draw = maker.background if rng.random() < 0.5 else maker.distraction
        level = min(
            max(example.noise_level, example.speech_level - 25) + rng.normal(3, 5), example.speech_level
        )
        return example.with_samples(_beside(example.samples, draw(length, level, rng), rng), corpus.analysis)

    return corpus.map("changing the noise", copy, range(len(corpus)))


def _at_speed(example: Example, speed: float, corpus: TrainingSet) -> Floats:
    rate = corpus.analysis.sample_rate
    return resample(example.samples, round(rate * speed), rate)


def _is_lone_word(example: Example) -> bool:
    return len(example.words) == 1 and FILLER not in example.words


def _in_phrase(
    first: Example, others: Sequence[Example], rate: int, maker: NoiseMaker, rng: np.random.Generator
) -> Example:
    """Up to a few lone words at one level, between pauses. Only its words and samples are new."""
    parts = [first, *(others[n] for n in rng.integers(len(others), size=rng.integers(_MOST_WORDS_JOINED)))]
    quiet = min(first.noise_level, first.speech_level - 30) - rng.uniform(0, 20)

    def pause() -> Floats:
        return maker.background(rate, quiet, rng)[: int(rng.choice(_PAUSE_SECONDS) * rate)]

    pieces = [pause()]
    for part in parts:
        pieces += [part.samples * np.float32(10 ** ((first.speech_level - part.speech_level) / 20)), pause()]
    return replace(first, words=tuple(part.words[0] for part in parts), samples=np.concatenate(pieces))


def _with_stray(samples: Floats, example: Example, maker: NoiseMaker, rng: np.random.Generator) -> Floats:
    stray = maker.stray(example.speech_level - rng.uniform(0, 20), rng)
    stray += maker.background(len(stray), min(example.noise_level, example.speech_level - 25), rng)
    return _beside(samples, stray, rng)


def _beside(samples: Floats, sound: Floats, rng: np.random.Generator) -> Floats:
    return np.concatenate([sound, samples] if rng.random() < 0.5 else [samples, sound])
