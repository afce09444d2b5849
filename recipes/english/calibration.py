"""Teaches the rule of belief, from decodes in which it is known which words were said."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import soxr
from listening import Listener
from numpy.random import Generator
from places import Places
from recorded import User, Words
from speech import FRAME, RATE
from talk import DIGITS, Talk

from pynoise import Bank, CorpusError, Floats, Scene
from pynoise.confidence import Belief, features
from pynoise.confidence.classifier import Classifier
from pynoise.confidence.fitting import fit_classifier
from pynoise.training.examiner import Examiner, Outcome, fit_strays

# Chosen on the dev sets; `Belief` says what they mean.
_ODDS, _SPOTTING_ODDS, _FILLER_COST, _SPOTTING_BONUS = 3.5, 100.0, 20.0, 1.5
_TEACHING_BONUS = 1.25  # a lower bonus lets more look-alikes through to learn from
_MISHEARD_WEIGHT = 0.1
"""Of a wrong word in a sentence that the grammar allows. Rejecting it would lose the right ones too."""
_NOISY_WEIGHT, _NOISY_DB = 0.05, 14
"""Below that SNR an unsaid word looks much like a spoken one, so it gets the benefit of the doubt."""
_MURMUR_WEIGHT = 2.0
"""A word that a grammar finds in a crowd gets no such benefit."""
_UNUSED = ("snr", "slow_snr", "level")
"""Talk in noise is no more welcome than in quiet, and a grammar's short words are often faint."""
_UTTERANCES, _PASSAGES, _NOISES, _LONE_DIGITS, _MURMURS = 4500, 400, 3000, 1000, 1500
_USERS, _COMMANDS, _LONE_WORDS = 80, 50, 6
"""The last two are for each user. More lone words would teach the rule to reject strangers too."""
_IDLE_WEIGHT = 3  # a microphone hears far more talk and noise than commands
_ALL_DIGITS = sorted(DIGITS)
_SWALLOWED = ("a", "an", "the", "of", "me", "i", "to")


def calibrate(bank: Bank, talk: Talk, places: Places) -> Belief:
    trials = Trials(bank, talk, places)
    spoken, murmurs = [*trials.outcomes()], [*trials.murmurs()]
    numbers = _ODDS, _SPOTTING_ODDS, _FILLER_COST, _SPOTTING_BONUS
    rule = Belief(fit_words(spoken, murmurs), *numbers, fit_strays([*spoken, *murmurs]))
    recorded = [*trials.users(bank.with_settings(judge=rule))]
    return replace(rule, recorded=fit_words(recorded))


def fit_words(spoken: Sequence[Outcome], murmurs: Sequence[Outcome] = ()) -> Classifier:
    outcomes = [*spoken, *murmurs]
    rows = np.concatenate([outcome.rows for outcome in outcomes])
    said = np.concatenate([outcome.said for outcome in outcomes])
    case = np.concatenate([[outcome.case] * len(outcome.said) for outcome in outcomes])
    is_noisy = rows[:, features.NAMES.index("snr")] < np.arcsinh(_NOISY_DB / 5)
    shares = np.select([said, case == "fair", is_noisy], [1, _MISHEARD_WEIGHT, _NOISY_WEIGHT], 1)
    rows[:, np.isin(features.NAMES, _UNUSED)] = 0
    weights = shares * np.concatenate([outcome.weights for outcome in outcomes])
    weights[sum(len(outcome.said) for outcome in spoken) :] = _MURMUR_WEIGHT
    return fit_classifier(rows, said, weights)


class Trials:
    def __init__(self, bank: Bank, talk: Talk, places: Places) -> None:
        self._bank, self._talk, self._places = bank, talk, places
        spoken = [word for each in talk.speech.recordings for word in each.words if bank.lexicon.knows(word)]
        self._words = [word for word in spoken if len(word) > 2]
        self._examiner = Examiner(bank, _ALL_DIGITS, _FILLER_COST)
        self._listener = Listener(bank, spoken, _FILLER_COST, _TEACHING_BONUS)

    def outcomes(self) -> Iterator[Outcome]:
        self._places.renew(np.random.default_rng(2))
        kinds = (
            (self._utterance, _UTTERANCES, 1),
            (self._passage, _PASSAGES, _IDLE_WEIGHT),
            (self._noise, _NOISES, _IDLE_WEIGHT),
            (self._lone, _LONE_DIGITS, 1),
        )
        for kind, (trial, count, false_alarm_weight) in enumerate(kinds, 3):
            for number in range(count):
                for outcome in trial(np.random.default_rng([kind, number])):
                    yield from [outcome] * (false_alarm_weight if outcome.case == "foreign" else 1)

    def murmurs(self) -> Iterator[Outcome]:
        for number in range(_MURMURS):
            yield from self._murmur(np.random.default_rng([7, number]))

    def users(self, base: Bank) -> Iterator[Outcome]:
        words = Words(self._talk)
        for number in range(_USERS):
            rng = np.random.default_rng([8, number])
            with suppress(CorpusError):  # a word cut from its sentence may be too faint to train
                yield from self._user(User(base, words, self._talk, self._places, rng), rng)

    def _user(self, user: User, rng: Generator) -> Iterator[Outcome]:
        """A model of recorded words hears them, other words of the same talkers, noise and other talk."""
        bank, names = user.bank, user.bank.vocabulary
        examiner = Examiner(bank, names, _FILLER_COST)
        listener = Listener(bank, names, _FILLER_COST, _TEACHING_BONUS)
        for _ in range(_COMMANDS):
            samples, said = user.command(rng)
            samples = self._distorted(self._overheard(samples, rng) if rng.random() < 0.15 else samples, rng)
            scene = Scene(samples, bank.analysis.extract(samples), bank.models)
            yield from examiner.outcomes(scene, said, names, rng, spot=False)
            yield from listener.vocabulary(self._places.distort(np.zeros(3 * RATE, np.float32), rng))
            yield from _IDLE_WEIGHT * [
                *listener.vocabulary(self._distorted(self._talk.sentence(rng)[0], rng))
            ]
        for _ in range(_LONE_WORDS):
            yield from listener.vocabulary(self._distorted(user.other_word(rng), rng))
            samples, said = self._talk.phrase(rng, digits=False)
            if user.spellings.isdisjoint(said):
                yield from listener.vocabulary(self._distorted(samples, rng))

    def _passage(self, rng: Generator) -> Iterator[Outcome]:
        samples, phrases = self._talk.passage(rng)
        return self._listener.outcomes(self._distorted(samples, rng), phrases, rng)

    def _noise(self, rng: Generator) -> Iterator[Outcome]:
        return self._listener.vocabulary(self._places.distort(np.zeros(3 * RATE, np.float32), rng))

    def _murmur(self, rng: Generator) -> Iterator[Outcome]:
        """A few talkers at once, as in a café. A grammar finds a sentence in that."""
        voices = [self._talk.draw(3 * RATE // FRAME, rng)[0] for _ in range(rng.integers(3, 9))]
        samples = self._distorted(np.sum(voices, axis=0) / np.float32(len(voices) ** 0.5), rng)
        return self._listener.lookalikes(samples, [""] * int(rng.integers(1, 16)), rng)

    def _lone(self, rng: Generator) -> Iterator[Outcome]:
        """Most false alarms are one word, so true ones must be as common. Half are trimmed tight."""
        samples, said = self._talk.phrase(rng, digits=True, most=1)
        if rng.random() < 0.5:
            frames = samples.reshape(-1, FRAME)
            samples = frames[frames.any(axis=1)].ravel()
        samples = self._distorted(samples, rng)
        scene = Scene(samples, self._bank.analysis.extract(samples), self._bank.models)
        return islice(self._examiner.outcomes(scene, said, _ALL_DIGITS, rng, spot=False), 1)

    def _utterance(self, rng: Generator) -> Iterator[Outcome]:
        is_digits = rng.random() < 0.45
        samples, said = self._talk.phrase(rng, digits=is_digits)
        if not all(map(self._bank.lexicon.knows, said)):
            return
        if rng.random() < 0.08:
            samples, said = np.zeros_like(samples), []
        elif not is_digits and len(said) > 3 and rng.random() < 0.5:
            # People swallow the short words of a command, and it must count all the same.
            said.insert(int(rng.integers(len(said))), str(rng.choice(_SWALLOWED)))
        elif rng.random() < (0.4 if is_digits else 0.1):
            samples = self._overheard(samples, rng)
        samples = self._distorted(samples, rng)
        scene = Scene(samples, self._bank.analysis.extract(samples), self._bank.models)
        yield from self._examiner.outcomes(
            scene, said, _ALL_DIGITS if is_digits else self._words, rng, spot=False
        )
        if said and not is_digits:
            yield from self._listener.lookalikes(samples, said, rng)

    def _overheard(self, samples: Floats, rng: Generator) -> Floats:
        """With fainter talk, which also fills the pauses before and after."""
        samples = np.pad(samples, FRAME * rng.exponential(70, 2).astype(int))
        talk = self._talk.draw(len(samples) // FRAME, rng)[0]
        return samples + talk * np.float32(10 ** (-rng.uniform(7, 18) / 20))

    def _distorted(self, samples: Floats, rng: Generator) -> Floats:
        samples = self._places.distort(samples, rng, gentle=rng.random() < 0.4)
        return (
            soxr.resample(soxr.resample(samples, RATE, 8000), 8000, RATE) if rng.random() < 0.4 else samples
        )
