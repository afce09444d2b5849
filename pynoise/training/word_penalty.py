"""The cost of a word, chosen by decoding transcribed speech."""

from collections.abc import Callable, Sequence

import numpy as np

from pynoise.contracts.examples import Example, TrainingSet
from pynoise.core.arrays import Floats
from pynoise.model import Bank
from pynoise.training.augmentation import transcribed
from pynoise.training.recipe import Recipe
from pynoise.training.trials import Trial

_CANDIDATES = (0, 4, 8, 12, 16, 22, 30, 40, 55, 75, 100, 140, 200)
# For connected words, a penalty's prior falls by a factor of e over this much.
_CONNECTED_SCALE = 7


def choose_word_penalty(bank: Bank, corpus: TrainingSet, recipe: Recipe, noises: Sequence[Floats]) -> float:
    """The mean of the candidates, each weighted by how few errors it makes on `corpus`.

    Many penalties tie. Isolated words take the middle of those. Connected words lean low, because
    noise shrinks the evidence for each word and a high penalty then deletes it.
    """
    trial = Trial.of(bank, corpus)
    trial = trial._replace(corpus=transcribed(corpus) or corpus)
    frames = trial.affordable_frames(recipe.penalty_speech, recipe)
    speech = trial.in_noise(frames, recipe, noises, 1).corpus if recipe.in_noise else trial.corpus
    prior = np.gradient(_CANDIDATES)
    if any(len(example.words) > 1 for example in trial.corpus):
        prior *= np.exp(-np.array(_CANDIDATES) / _CONNECTED_SCALE)
    errors = _errors(trial._replace(corpus=speech.thinned(frames)), np.average(_CANDIDATES, weights=prior))
    weights = prior * np.exp((min(errors) - np.array(errors)) / (1 + np.sqrt(min(errors)) / 2))
    return round(float(np.average(_CANDIDATES, weights=weights)), 1)


def _errors(trial: Trial, start: float) -> list[int]:
    """The word errors under each candidate. Each example is compensated once, under the penalty `start`."""
    from pynoise.corpus.scoring import align_words

    compensate = trial.compensator(trial.search(start), trial.bank.settings.compensation)
    searches = [trial.search(penalty) for penalty in _CANDIDATES]

    def count(example: Example) -> list[int]:
        scene = compensate(example)
        texts = _by_bisection(lambda number: searches[number].decode(scene).text, len(searches))
        return [sum(a != b for a, b in align_words(example.words, text.split())) for text in texts]

    counts = trial.corpus.map("choosing the word penalty", count, trial.corpus.examples)
    return [sum(row[number] for row in counts) for number in range(len(searches))]


def _by_bisection(decode: Callable[[int], str], count: int) -> list[str]:
    """`decode` of each number below `count`, in few calls.

    A path's score is linear in the penalty, so words that are best at two penalties are best between them.
    """

    def span(low: int, first: str, high: int, last: str) -> list[str]:
        if first == last or high - low == 1:
            return [first] * (high - low)
        between = decode(middle := (low + high) // 2)
        return span(low, first, middle, between) + span(middle, between, high, last)

    last = decode(count - 1)
    return [*span(0, decode(0), count - 1, last), last]
