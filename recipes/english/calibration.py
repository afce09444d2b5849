"""Teaches the rule of belief, from decodes in which it is known which words were said."""

from collections.abc import Iterator, Sequence

import numpy as np
import soxr
from numpy.random import Generator
from places import Places
from speech import RATE
from talk import DIGITS, Talk

from pynoise import Bank, Floats, Network, Scene, defaults
from pynoise.confidence import Belief
from pynoise.confidence.fitting import fit_classifier
from pynoise.corpus.scoring import align_words
from pynoise.recognition.options import Options, Task
from pynoise.recognition.search import Search, is_word
from pynoise.recognition.verdict import sentences_of, word_features

# Chosen on the dev sets; `Belief` says what they mean.
_ODDS, _SPOTTING_ODDS, _FILLER_COST, _SPOTTING_BONUS = 8.0, 0.3, 10.0, 1.0
_UTTERANCES = 5000
_ALL_DIGITS = sorted(DIGITS)


def calibrate(bank: Bank, talk: Talk, places: Places, utterances: int = _UTTERANCES) -> Belief:
    places.renew(np.random.default_rng(2))
    trials = _Trials(bank, talk, places)
    outcomes = [
        outcome for number in range(utterances) for outcome in trials.run(np.random.default_rng([3, number]))
    ]
    rows, said = (np.concatenate(column) for column in zip(*outcomes, strict=True))
    word = fit_classifier(rows, said, np.ones(len(rows)))
    return Belief(word, _ODDS, _SPOTTING_ODDS, _FILLER_COST, _SPOTTING_BONUS)


class _Trials:
    def __init__(self, bank: Bank, talk: Talk, places: Places) -> None:
        # Any judge makes a search score the states that confidence needs.
        rule = Belief(
            fit_classifier(np.eye(2, dtype=np.float32), np.eye(2, dtype=bool)[0], np.ones(2)), 1, 1, 0, 0
        )
        self._bank, self._talk, self._places = bank.with_settings(judge=rule), talk, places
        self._digit_loop = self._search(Network.loop(_ALL_DIGITS, -bank.settings.word_penalty))
        spoken = [word for recording in talk.speech.recordings for word in recording.words]
        self._words = [word for word in spoken if len(word) > 2 and bank.lexicon.knows(word)]

    def run(self, rng: Generator) -> Iterator[tuple[Floats, np.ndarray]]:
        """Several decodes of one utterance. Each gives its words' features, and whether they were said."""
        is_digits = rng.random() < 0.35
        samples, said = self._talk.phrase(rng, digits=is_digits)
        if not all(map(self._bank.lexicon.knows, said)):
            return
        if rng.random() < 0.08:
            samples, said = np.zeros_like(samples), []
        scene = self._scene(samples, rng)
        pool = _ALL_DIGITS if is_digits else self._words
        all_said = DIGITS.issuperset(said)

        def some(count: int) -> list[str]:
            return [pool[n] for n in rng.integers(len(pool), size=count)]

        def under(
            sentences: Sequence[Sequence[str]], task: Task, truth: Sequence[str]
        ) -> Iterator[tuple[Floats, np.ndarray]]:
            return self._decode(self._search(Network.phrases(map(" ".join, sentences))), scene, task, truth)

        yield from self._decode(self._digit_loop, scene, "words", said if all_said else [])
        others = [some(int(rng.integers(1, 5))) for _ in range(rng.integers(1, 25))]
        if not said:
            yield from under(others, "sentence", [])
            return
        yield from under([said, *others], "sentence", said)
        place = int(rng.integers(len(said)))
        wrong = [*said[:place], *some(1), *said[place + 1 :]] if rng.random() < 0.75 else [*said, *some(2)]
        yield from under([wrong], "sentence", said)
        if not is_digits:
            yield from under(others, "spotted" if rng.random() < 0.6 else "sentence", said)
            yield from under([said[place : place + int(rng.integers(1, 4))]], "spotted", said)

    def _scene(self, samples: Floats, rng: Generator) -> Scene:
        samples = self._places.distort(samples, rng, gentle=rng.random() < 0.4)
        if rng.random() < 0.4:
            samples = soxr.resample(soxr.resample(samples, RATE, 8000), 8000, RATE)
        return Scene(samples, self._bank.analysis.extract(samples), self._bank.models)

    def _search(self, grammar: Network) -> Search:
        return Search(self._bank, grammar, defaults.TOPOLOGY, _FILLER_COST)

    def _decode(
        self, search: Search, scene: Scene, task: Task, said: Sequence[str]
    ) -> Iterator[tuple[Floats, np.ndarray]]:
        found = search.best(scene)
        if found is None or not (spans := [(start, end) for arc, start, end in found.steps if is_word(arc)]):
            return
        options, heard = Options(task), [word.text for word in found.words()]
        rows = word_features(
            found,
            found.path if task == "words" else search.free_path(found),
            sentences_of(found, spans, options),
            options,
        )
        pairs = align_words(
            *([str(self._bank.lexicon.chains(word)[0]) for word in words] for words in (said, heard))
        )
        yield rows, np.array([truth == word for truth, word in pairs if word is not None])
