"""Decodes in which it is known which words were said, each with its weight in the rule of belief.

The weights say how often users meet each case, and what a mistake there costs. They were chosen on dev sets.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import soxr
from listening import Listener
from numpy.random import Generator
from places import Places
from recorded import User, Words
from speech import FRAME, RATE
from talk import DIGITS, Talk

from pynoise import Bank, CorpusError, Floats, Scene
from pynoise.confidence.features import NAMES
from pynoise.parallel.forks import forked
from pynoise.parallel.jobs import T
from pynoise.training.examiner import Examiner, Outcome

FILLER_COST = 20.0
_TEACHING_BONUS = 1.25  # lower than the spotting bonus, to let more look-alikes through to learn from
_IDLE_WEIGHT = 8.0  # a microphone hears far more talk and noise than commands
_NOISY_DB = 14
_IN_NOISE = {"wrong grammar": 0.15, "foreign": 0.6}
MISHEARD_WEIGHT = 0.1
"""Of a wrong sentence where the grammar allowed the right one. Few of those can be told from right ones."""
_AMID_TALK_SHARE = 0.15  # of commands
_SENTENCES_OF_TALK = 3  # for each command
_USERS, _COMMANDS, _LONE_WORDS = 160, 50, 6
"""The last two are for each user. More lone words would teach the rule to reject strangers too."""
_ALL_DIGITS = sorted(DIGITS)
_SWALLOWED = ("a", "an", "the", "of", "me", "i", "to")


class Lesson(NamedTuple):
    outcome: Outcome
    weight: float


Lessons = Iterator[Lesson]


class Trials:
    def __init__(self, bank: Bank, talk: Talk, places: Places) -> None:
        self._bank, self._talk, self._places = bank, talk, places
        spoken = [word for each in talk.speech.recordings for word in each.words if bank.lexicon.knows(word)]
        self._words = [word for word in spoken if word not in bank.lexicon.weak_words]
        self._examiner = Examiner(bank, _ALL_DIGITS, FILLER_COST)
        self._listener = Listener(bank, spoken, FILLER_COST, _TEACHING_BONUS)
        places.renew(np.random.default_rng(2))

    def of_dictionary(self) -> list[Lesson]:
        counts = {
            self._utterance: 9000,
            self._passage: 800,
            self._noise: 6000,
            self._lone: 2000,
            self._murmur: 3000,
            self._wake: 3000,
            self._mention: 2000,
        }
        return [*chain(*(_run(trial, count, kind) for kind, (trial, count) in enumerate(counts.items())))]

    def of_recordings(self, base: Bank) -> list[Outcome]:
        """With models of recorded words that are trained on `base`."""
        words = Words(self._talk)

        def trial(rng: Generator) -> Iterator[Outcome]:
            with suppress(CorpusError):  # a word cut from its sentence may be too faint to train
                yield from self._user(User(base, words, self._talk, self._places, rng), rng)

        return _run(trial, _USERS, 8)

    def _utterance(self, rng: Generator) -> Lessons:
        is_digits = rng.random() < 0.45
        samples, said = self._talk.phrase(rng, digits=is_digits)
        if not all(map(self._bank.lexicon.knows, said)):
            return
        if rng.random() < 0.08:
            samples, said = np.zeros_like(samples), []
        elif not is_digits and len(said) > 3 and rng.random() < 0.5:
            # People swallow the weak words of a command, and it must count all the same.
            said.insert(int(rng.integers(len(said))), str(rng.choice(_SWALLOWED)))
        elif rng.random() < (0.4 if is_digits else 0.1):
            samples = self._overheard(samples, rng)
        samples = self._distorted(samples, rng)
        pool = _ALL_DIGITS if is_digits else self._words
        outcomes = self._examined(_scene(samples, self._bank), said, pool, rng)
        # Every digit of a code matters. One odd word of a command is more often a slip of the tongue.
        yield from _weighed(_amid_talk(outcomes, rng), wrong=1 if is_digits else 0.2)
        if said and not is_digits:
            yield from _weighed(self._listener.lookalikes(samples, said, rng))

    def _examined(self, scene: Scene, said: list[str], pool: list[str], rng: Generator) -> Iterator[Outcome]:
        yield from self._examiner.outcomes(scene, said, pool, rng, spot=False)
        if said:
            # Those put a true sentence among others, and a wrong one alone. The grammar's size must not tell.
            place, unsaid = rng.integers(len(said)), pool[rng.integers(len(pool))]
            wrong = [*said[:place], unsaid, *said[place + rng.integers(2) :]]
            others = [[pool[n] for n in row] for row in rng.integers(len(pool), size=(8, len(wrong)))]
            for sentences in ([said], [wrong, *others]):
                yield from self._examiner.under(scene, said, sentences)

    def _lone(self, rng: Generator) -> Lessons:
        """Most false alarms are one word, so true ones must be as common. Half are trimmed tight."""
        samples, said = self._talk.phrase(rng, digits=True, most=1)
        if rng.random() < 0.5:
            frames = samples.reshape(-1, FRAME)
            samples = frames[frames.any(axis=1)].ravel()
        scene = _scene(self._distorted(samples, rng), self._bank)
        outcomes = self._examiner.outcomes(scene, said, _ALL_DIGITS, rng, spot=False)
        return _weighed(_amid_talk(islice(outcomes, 1), rng))

    def _passage(self, rng: Generator) -> Lessons:
        samples, phrases = self._talk.passage(rng)
        samples, listener = self._distorted(samples, rng), self._listener
        yield from _weighed(listener.commands(samples, phrases, rng), foreign=_IDLE_WEIGHT)
        yield from _weighed(listener.numbers(samples, phrases), foreign=2)
        yield from _weighed(listener.wake_words(samples, phrases, rng), right=0.2, foreign=2)

    def _wake(self, rng: Generator) -> Lessons:
        samples, said = self._talk.phrase(rng, digits=False, most=2)
        while not self._listener.could_wake(*said):
            samples, said = self._talk.phrase(rng, digits=False, most=2)
        samples = self._places.distort(self._calling(samples, rng), rng)
        return _weighed(self._listener.spotted(samples, [said], said))

    def _mention(self, rng: Generator) -> Lessons:
        """Talk may hold a digit or three, as in "twenty-one". They are no command, however well they fit."""
        digits = [self._talk.phrase(rng, digits=True, most=1)[0] for _ in range(rng.integers(1, 4))]
        talk = [self._talk.phrase(rng, digits=False) for _ in range(2)]
        before, after = ([samples] if len(words) > len(digits) + 1 else [] for samples, words in talk)
        if before or after:
            samples = np.concatenate([*map(np.trim_zeros, [*before, *digits, *after])])
            samples = np.pad(samples, (RATE // 2, RATE // 2 + -len(samples) % FRAME))
            yield from _weighed(self._listener.vocabulary(self._distorted(samples, rng)), foreign=2)

    def _noise(self, rng: Generator) -> Lessons:
        return _weighed(self._listener.vocabulary(self._no_speech(rng)), foreign=_IDLE_WEIGHT)

    def _murmur(self, rng: Generator) -> Lessons:
        """A few talkers at once, as in a café. A grammar finds a sentence in that."""
        voices = [self._talk.draw(3 * RATE // FRAME, rng)[0] for _ in range(rng.integers(3, 9))]
        samples = self._distorted(np.sum(voices, axis=0) / np.float32(len(voices) ** 0.5), rng)
        return _weighed(self._listener.lookalikes(samples, [""] * int(rng.integers(1, 16)), rng), foreign=20)

    def _user(self, user: User, rng: Generator) -> Iterator[Outcome]:
        """A model of recorded words hears them, other words of the same talkers, noise and other talk."""
        bank, names = user.bank, user.bank.vocabulary
        examiner = Examiner(bank, names, FILLER_COST)
        listener = Listener(bank, names, FILLER_COST, _TEACHING_BONUS)
        for _ in range(_COMMANDS):
            samples, said = user.command(rng)
            samples = self._distorted(self._overheard(samples, rng) if rng.random() < 0.15 else samples, rng)
            yield from examiner.outcomes(_scene(samples, bank), said, names, rng, spot=False)
            yield from listener.vocabulary(self._no_speech(rng))
            talk = np.concatenate([self._talk.sentence(rng)[0] for _ in range(_SENTENCES_OF_TALK)])
            yield from listener.vocabulary(self._distorted(talk, rng))
        for _ in range(_LONE_WORDS):
            yield from listener.vocabulary(self._distorted(user.other_word(rng), rng))
            samples, said = self._talk.phrase(rng, digits=False)
            if user.spellings.isdisjoint(said):
                yield from listener.vocabulary(self._distorted(samples, rng))
        for _ in range(_COMMANDS // 2):
            samples, said = user.command(rng)
            yield from listener.spotted(self._distorted(self._calling(samples, rng), rng), [said], said)
            talk = self._distorted(self._talk.sentence(rng)[0], rng)
            yield from listener.spotted(talk, [[name] for name in names], ())

    def _calling(self, samples: Floats, rng: Generator) -> Floats:
        """A wake phrase mostly comes after a pause, and at times a request follows it."""
        if rng.random() < 0.3:
            request = self._talk.phrase(rng, digits=False)[0]
            samples = np.concatenate([np.trim_zeros(samples, "b"), np.trim_zeros(request, "f")])
        return np.pad(samples, (RATE // 2, -len(samples) % FRAME))

    def _no_speech(self, rng: Generator) -> Floats:
        return self._places.distort(np.zeros(3 * RATE, np.float32), rng)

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


def is_noisy(outcome: Outcome) -> bool:
    """Whether an unsaid word looks much like a spoken one there, and so gets the benefit of the doubt."""
    return bool(outcome.rows[0, NAMES.index("snr")] < np.arcsinh(_NOISY_DB / 5))


def _run(trial: Callable[[Generator], Iterator[T]], count: int, seed: int) -> list[T]:
    """On all cores. Each trial has its own seed."""

    def outcomes(number: int) -> list[T]:
        return [*trial(np.random.default_rng([seed, number]))]

    with forked(outcomes, os.cpu_count() or 1) as (task, executor):
        return [*chain.from_iterable(executor.map(task, range(count), chunksize=count // 100 + 1))]


def _scene(samples: Floats, bank: Bank) -> Scene:
    return Scene(samples, bank.analysis.extract(samples), bank.models)


def _amid_talk(outcomes: Iterable[Outcome], rng: Generator) -> Iterator[Outcome]:
    """Some as if they had come soon after other talk, in a stream."""
    for outcome in outcomes:
        if rng.random() < _AMID_TALK_SHARE:
            talk = outcome.rows[:, NAMES.index("talk_before")]
            talk[:] = np.maximum(talk, np.arcsinh(rng.uniform(0, 4)))
        yield outcome


def _weighed(outcomes: Iterable[Outcome], right: float = 2, wrong: float = 1, foreign: float = 1) -> Lessons:
    """The weights are for a true sentence, one that a wrong grammar forced, and one from other sounds."""
    for outcome in outcomes:
        if outcome.said.all():
            weight = right if outcome.case == "fair" else 0
        else:
            weight = {"fair": MISHEARD_WEIGHT, "wrong grammar": wrong, "foreign": foreign}[outcome.case]
            if is_noisy(outcome):
                weight *= _IN_NOISE.get(outcome.case, 1)
        yield Lesson(outcome, weight)
