"""Speech to try a model on, to choose what Baum-Welch cannot."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pynoise import defaults
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.contracts.scene import Scene
from pynoise.core.arrays import Floats
from pynoise.grammar.network import Network
from pynoise.model import FILLER, Analysis, Bank
from pynoise.recognition.pipeline import Pipeline
from pynoise.recognition.search import Search
from pynoise.training import augmentation
from pynoise.training.noises import NoiseMaker
from pynoise.training.recipe import Budget, Recipe

# From about the heaviest noise in which anything can be recognised, to none that matters.
_SNRS = (-1, 0, 1, 2, 4, 6, 9, 12, 16, 22, 30, 40, 60, 60)
_FOLDS = 2
_MOST_FOLD_FRAMES = 100_000
_STRAY_SHARE = 0.2
# A rule that has met only lone words takes every second word for an extra one.
_PHRASE_SHARE = 0.4
_MOST_WORDS_JOINED = 4
_PAUSE_SECONDS = (0.0, 0.1, 0.25, 0.5, 1.0)


class Trial(NamedTuple):
    """A bank, the words that it listens for, and speech to decode with it."""

    bank: Bank
    vocabulary: Sequence[str]
    corpus: TrainingSet

    @classmethod
    def of(cls, bank: Bank, corpus: TrainingSet) -> "Trial":
        """`bank` on the `corpus` that trained it."""
        return cls(bank, sorted(corpus.words - {FILLER}), corpus)

    def search(self, word_penalty: float, *, may_be_empty: bool = True) -> Search:
        """A search for any string of the words. None at all costs as much as one."""
        grammar = Network.loop(self.vocabulary, -word_penalty if may_be_empty else None)
        return Search(self.bank.with_settings(word_penalty=word_penalty), grammar, defaults.TOPOLOGY)

    def compensator(self, search: Search, chain: Sequence[str]) -> Callable[[Example], Scene]:
        """A function that runs the compensations `chain` on an example, as a recogniser would."""
        pipeline = Pipeline(self.bank, chain)
        return lambda example: pipeline.compensate(example.scene(self.bank.models), search)

    def affordable_frames(self, budget: Budget, recipe: Recipe) -> int:
        """How much speech to decode: `budget`, unless the vocabulary makes that too much work."""
        states = sum(len(chain) for word in self.vocabulary for chain in self.bank.lexicon.chains(word))
        return max(1, min(budget.frames(self.corpus.frames), recipe.search_work // states))

    def in_noise(
        self, frames: int, recipe: Recipe, noises: Sequence[Floats], seed: int, *, varied: bool = False
    ) -> "Trial":
        """About `frames` of the speech at other speeds, in noise from none to heavy.

        If `varied`, some lone words are joined into phrases, and some examples get a stray sound.
        """
        lone, analysis = self.corpus.where(_is_lone_word).examples, self.corpus.analysis

        def alter(example: Example, maker: NoiseMaker, rng: np.random.Generator) -> Example:
            if varied and _is_lone_word(example) and rng.random() < _PHRASE_SHARE:
                example = _in_phrase(example, lone, analysis, maker, rng)
            if varied and rng.random() < _STRAY_SHARE:
                example = example.with_samples(_with_stray(example, maker, rng), analysis)
            return example

        source = self.corpus.thinned(frames)
        return self._replace(
            corpus=augmentation.in_noise(
                source, frames, noises, _SNRS, recipe.copy_speeds, seed=seed, alter=alter
            )
        )


def held_out(
    corpus: TrainingSet, recipe: Recipe, estimate: Callable[[Recipe, TrainingSet], Bank]
) -> Iterator[Trial]:
    """Models are too sure of the speech that trained them, so each half is tried on a model of the other."""
    lighter = replace(recipe, speeds=(1.0,), noisy_copies=replace(recipe.noisy_copies, times=1))
    for fold in range(_FOLDS):
        kept, unseen = corpus.split(fold, _FOLDS)
        kept = kept.thinned(_MOST_FOLD_FRAMES)
        unlearned = unseen.words - kept.words - {FILLER}
        unseen = unseen.with_examples(example for example in unseen if unlearned.isdisjoint(example.words))
        if unseen.words - {FILLER} and {e.member for e in kept} == {e.member for e in corpus}:
            yield Trial.of(estimate(lighter, kept), kept)._replace(corpus=unseen)


def with_changes_of_noise(corpus: TrainingSet, noises: Sequence[Floats], seed: int) -> TrainingSet:
    """Each example with a stretch of another, mostly louder noise before or after it."""
    maker = NoiseMaker.of(corpus, noises)

    def copy(number: int) -> Example:
        rng, example = np.random.default_rng([seed, number, 2]), corpus.examples[number]
        length = int(rng.uniform(0.1, 0.8) * corpus.analysis.sample_rate)
        draw = maker.background if rng.random() < 0.5 else maker.distraction
        level = min(
            max(example.noise_level, example.speech_level - 25) + rng.normal(3, 5), example.speech_level
        )
        return example.with_samples(_beside(example.samples, draw(length, level, rng), rng), corpus.analysis)

    return corpus.derive("changing the noise", copy, range(len(corpus)))


def _is_lone_word(example: Example) -> bool:
    return len(example.words) == 1 and FILLER not in example.words


def _in_phrase(
    first: Example, others: Sequence[Example], analysis: Analysis, maker: NoiseMaker, rng: np.random.Generator
) -> Example:
    """Up to a few lone words at one level, between pauses."""
    rate = analysis.sample_rate
    parts = [first, *(others[n] for n in rng.integers(len(others), size=rng.integers(_MOST_WORDS_JOINED)))]
    quiet = min(first.noise_level, first.speech_level - 30) - rng.uniform(0, 20)

    def pause() -> Floats:
        length = int(rng.choice(_PAUSE_SECONDS) * rate)
        return maker.background(length, quiet, rng) if length else np.zeros(0, np.float32)

    pieces = [pause()]
    for part in parts:
        pieces += [part.samples * np.float32(10 ** ((first.speech_level - part.speech_level) / 20)), pause()]
    return replace(first, words=tuple(part.words[0] for part in parts)).with_samples(
        np.concatenate(pieces), analysis
    )


def _with_stray(example: Example, maker: NoiseMaker, rng: np.random.Generator) -> Floats:
    stray = maker.stray(example.speech_level - rng.uniform(0, 20), rng)
    stray += maker.background(len(stray), min(example.noise_level, example.speech_level - 25), rng)
    return _beside(example.samples, stray, rng)


def _beside(samples: Floats, sound: Floats, rng: np.random.Generator) -> Floats:
    return np.concatenate([sound, samples] if rng.random() < 0.5 else [samples, sound])
