"""Teaches the rule of belief, from decodes in which it is known which words were said."""

from collections.abc import Iterator, Sequence

import numpy as np
import soxr
from listening import Listener
from numpy.random import Generator
from places import Places
from speech import RATE
from talk import DIGITS, Talk

from pynoise import Bank, Floats, Scene
from pynoise.confidence import Belief, features
from pynoise.confidence.fitting import fit_classifier
from pynoise.training.examiner import Examiner, Outcome

# Chosen on the dev sets; `Belief` says what they mean.
_ODDS, _SPOTTING_ODDS, _FILLER_COST, _SPOTTING_BONUS = 2.0, 16.0, 20.0, 1.5
_MISHEARD_WEIGHT = 0.1
"""Of a wrong word in a sentence that the grammar allows. Rejecting it would lose the right ones too."""
_WRONG_GRAMMAR_WEIGHT = 2.0
_NOISY_WEIGHT, _NOISY_DB = 0.3, 14
"""Below that SNR an unsaid word looks much like a spoken one, so it gets the benefit of the doubt."""
_UNUSED = ("snr", "slow_snr", "log_frames_per_state")
"""Books are read faster than commands are spoken, and talk in noise is no more welcome than in quiet."""
_UTTERANCES, _PASSAGES = 5000, 350
_ALL_DIGITS = sorted(DIGITS)
_SWALLOWED = ("a", "an", "the", "of", "me", "i", "to")


def calibrate(bank: Bank, talk: Talk, places: Places) -> Belief:
    return fit([*Trials(bank, talk, places).outcomes(_UTTERANCES, _PASSAGES)])


def fit(outcomes: Sequence[Outcome]) -> Belief:
    rows = np.concatenate([outcome.rows for outcome in outcomes])
    said = np.concatenate([outcome.said for outcome in outcomes])
    case = np.concatenate([[outcome.case] * len(outcome.said) for outcome in outcomes])
    is_noisy = rows[:, features.NAMES.index("snr")] < features.of_decibels(_NOISY_DB)
    unsaid = np.where(case == "wrong grammar", _WRONG_GRAMMAR_WEIGHT, 1) * np.where(
        is_noisy, _NOISY_WEIGHT, 1
    )
    rows[:, np.isin(features.NAMES, _UNUSED)] = 0
    word = fit_classifier(rows, said, np.select([said, case == "fair"], [1, _MISHEARD_WEIGHT], unsaid))
    return Belief(word, _ODDS, _SPOTTING_ODDS, _FILLER_COST, _SPOTTING_BONUS)


class Trials:
    def __init__(self, bank: Bank, talk: Talk, places: Places) -> None:
        self._bank, self._talk, self._places = bank, talk, places
        spoken = [word for each in talk.speech.recordings for word in each.words if bank.lexicon.knows(word)]
        self._words = [word for word in spoken if len(word) > 2]
        self._examiner = Examiner(bank, _ALL_DIGITS, _FILLER_COST)
        self._listener = Listener(bank, spoken, _FILLER_COST, _SPOTTING_BONUS)

    def outcomes(self, utterances: int, passages: int) -> Iterator[Outcome]:
        self._places.renew(np.random.default_rng(2))
        for number in range(utterances):
            yield from self._utterance(np.random.default_rng([3, number]))
        for number in range(passages):
            rng = np.random.default_rng([4, number])
            samples, phrases = self._talk.passage(rng)
            yield from self._listener.outcomes(self._distorted(samples, rng), phrases, rng)

    def _utterance(self, rng: Generator) -> Iterator[Outcome]:
        is_digits = rng.random() < 0.35
        samples, said = self._talk.phrase(rng, digits=is_digits)
        if not all(map(self._bank.lexicon.knows, said)):
            return
        if rng.random() < 0.08:
            samples, said = np.zeros_like(samples), []
        elif not is_digits and len(said) > 3 and rng.random() < 0.5:
            # People swallow the short words of a command, and it must count all the same.
            said.insert(int(rng.integers(len(said))), str(rng.choice(_SWALLOWED)))
        samples = self._distorted(samples, rng)
        scene = Scene(samples, self._bank.analysis.extract(samples), self._bank.models)
        yield from self._examiner.outcomes(
            scene, said, _ALL_DIGITS if is_digits else self._words, rng, spot=False
        )
        if said and not is_digits:
            yield from self._listener.lookalikes(samples, said, rng)

    def _distorted(self, samples: Floats, rng: Generator) -> Floats:
        samples = self._places.distort(samples, rng, gentle=rng.random() < 0.4)
        return (
            soxr.resample(soxr.resample(samples, RATE, 8000), 8000, RATE) if rng.random() < 0.4 else samples
        )
