"""Teaches the rule of belief, from decodes in which it is known which words were said."""

from collections.abc import Iterator

import numpy as np
import soxr
from numpy.random import Generator
from places import Places
from speech import RATE
from talk import DIGITS, Talk

from pynoise import Bank, Floats, Scene
from pynoise.confidence import Belief, features
from pynoise.confidence.fitting import fit_classifier
from pynoise.training.examiner import Examiner, Outcome

# Chosen on the dev sets; `Belief` says what they mean.
_ODDS, _SPOTTING_ODDS, _FILLER_COST, _SPOTTING_BONUS = 8.0, 0.3, 10.0, 1.0
_UTTERANCES = 5000
_ALL_DIGITS = sorted(DIGITS)
# The later features make up for a cepstral model's weak filler.
_FEATURES = features.NAMES.index("rival_fit")


def calibrate(bank: Bank, talk: Talk, places: Places, utterances: int = _UTTERANCES) -> Belief:
    places.renew(np.random.default_rng(2))
    trials = _Trials(bank, talk, places)
    outcomes = [
        outcome for number in range(utterances) for outcome in trials.run(np.random.default_rng([3, number]))
    ]
    rows = np.concatenate([outcome.rows[:, :_FEATURES] for outcome in outcomes])
    said = np.concatenate([outcome.said for outcome in outcomes])
    word = fit_classifier(rows, said, np.ones(len(rows)))
    return Belief(word, _ODDS, _SPOTTING_ODDS, _FILLER_COST, _SPOTTING_BONUS)


class _Trials:
    def __init__(self, bank: Bank, talk: Talk, places: Places) -> None:
        self._bank, self._talk, self._places = bank, talk, places
        self._examiner = Examiner(bank, _ALL_DIGITS, _FILLER_COST)
        spoken = [word for recording in talk.speech.recordings for word in recording.words]
        self._words = [word for word in spoken if len(word) > 2 and bank.lexicon.knows(word)]

    def run(self, rng: Generator) -> Iterator[Outcome]:
        """Several decodes of one utterance."""
        is_digits = rng.random() < 0.35
        samples, said = self._talk.phrase(rng, digits=is_digits)
        if not all(map(self._bank.lexicon.knows, said)):
            return
        if rng.random() < 0.08:
            samples, said = np.zeros_like(samples), []
        scene = self._scene(samples, rng)
        pool = _ALL_DIGITS if is_digits else self._words
        yield from self._examiner.outcomes(scene, said, pool, rng, spot=not is_digits)

    def _scene(self, samples: Floats, rng: Generator) -> Scene:
        samples = self._places.distort(samples, rng, gentle=rng.random() < 0.4)
        if rng.random() < 0.4:
            samples = soxr.resample(soxr.resample(samples, RATE, 8000), 8000, RATE)
        return Scene(samples, self._bank.analysis.extract(samples), self._bank.models)
