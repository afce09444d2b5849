"""Words as a user would record them, and a model of them. They fit their frames otherwise than phones do."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import soundfile
from numpy.random import Generator
from places import Places
from speech import RATE
from talk import Span, Talk

import pynoise
from pynoise import Bank, Floats, Utterance

_TAKES = 3
_LEAST_FRAMES = 26  # commands are said more slowly than most words of a book
_WORD_COUNTS = (4, 30)
_STRANGERS_SHARE = 0.4
_BACKWARDS_SHARE = 0.3  # which stands in for another language


class Words:
    """The takes of each word, by each talker and by all."""

    def __init__(self, talk: Talk) -> None:
        by_talker: dict[str, dict[str, list[Span]]] = {}
        by_anyone: dict[str, list[Span]] = {}
        for span in talk.words():
            if span.end - span.start >= _LEAST_FRAMES:
                talker = talk.speech.recordings[span.recording].speaker
                for takes in (by_talker.setdefault(talker, {}), by_anyone):
                    takes.setdefault(span.word, []).append(span)
        self._anyone = _enough(by_anyone, 4 * _TAKES)
        talkers = (_enough(takes, _TAKES + 1) for talker, takes in sorted(by_talker.items()) if talker)
        self._talkers = [words for words in talkers if len(words) > 2 * _WORD_COUNTS[0]]

    def draw(self, rng: Generator) -> tuple[list[list[Span]], int]:
        """The takes of some words in any order, and how many of each to learn from."""
        is_strangers = rng.random() < _STRANGERS_SHARE
        words = self._anyone if is_strangers else self._talkers[rng.integers(len(self._talkers))]
        chosen = (words[n] for n in rng.permutation(len(words))[: 3 * rng.integers(*_WORD_COUNTS) // 2])
        takes = [[spans[n] for n in rng.permutation(len(spans))] for spans in chosen]
        return takes, _TAKES * int(rng.choice([1, 3]) if is_strangers else 1)


class User:
    """Has recorded two thirds of some words, and trained `bank` on them."""

    def __init__(self, base: Bank, words: Words, talk: Talk, places: Places, rng: Generator) -> None:
        takes, count = words.draw(rng)
        self._talk, self._direction = talk, -1 if rng.random() < _BACKWARDS_SHARE else 1
        taught, others = takes[: 2 * len(takes) // 3], takes[2 * len(takes) // 3 :]
        # The names are in no dictionary, so every word is new.
        self._unheard = {f"word{number}": spans[count:] for number, spans in enumerate(taught)}
        self._others = [span for spans in others for span in spans]
        self.spellings = {spans[0].word for spans in taught}
        with tempfile.TemporaryDirectory() as folder:

            def save(name: str, span: Span) -> Utterance:
                path = str(Path(folder, f"{span.recording}-{span.start}.wav"))
                samples = places.distort(self._say([span], rng), rng, gentle=True)
                soundfile.write(path, samples / 30, RATE, "FLOAT")
                return Utterance(path, path, name)

            corpus = [
                save(name, s)
                for name, spans in zip(self._unheard, taught, strict=True)
                for s in spans[:count]
            ]
            bank = pynoise.train(corpus, base=base, jobs=1)
        lexicon = bank.lexicon.replace(vocabulary=[*self._unheard])
        self.bank = bank.with_models(replace(model, lexicon=lexicon) for model in bank.models)

    def command(self, rng: Generator) -> tuple[Floats, list[str]]:
        """One or a few of the words, in takes that the model has not heard."""
        names = [str(name) for name in rng.choice([*self._unheard], rng.choice([1, 2, 5], p=[0.6, 0.2, 0.2]))]
        spans = [self._unheard[name][rng.integers(len(self._unheard[name]))] for name in names]
        return self._say(spans, rng), names

    def other_word(self, rng: Generator) -> Floats:
        return self._say([self._others[rng.integers(len(self._others))]], rng)

    def _say(self, spans: Sequence[Span], rng: Generator) -> Floats:
        way = self._direction
        return self._talk.spoken(spans[::way], rng)[0][::way].copy()


def _enough(takes: dict[str, list[Span]], least: int) -> list[list[Span]]:
    return [spans for _, spans in sorted(takes.items()) if len(spans) >= least]
