"""Clean training examples: stretches of speech, lone words and strings of digits, with their labels."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from alignment import PAUSE, UNKNOWN, Alignment
from numpy.random import Generator
from numpy.typing import NDArray
from speech import FRAME, Speech

from pynoise import Floats

Labels = NDArray[np.int8]
"""A row for each frame: its half of a phone; the phone beside that half; the phone on the other side; and
whether the first of those lies in another word. IGNORED where there is none, or it is not known."""
IGNORED = -100
CLASSES = (2 * PAUSE + 1, PAUSE + 1, PAUSE + 1, 2)
_PAUSE_LABEL = (2 * PAUSE, IGNORED, IGNORED, IGNORED)

# The small corpora of commands and digits count for far more than their length.
_SHARES = {
    "librispeech": 0.46,
    "common-voice": 0.23,
    "speechocean": 0.07,
    "speech-commands": 0.08,
    "lone-digits": 0.03,
    "an4": 0.115,
    "fsdd": 0.015,
}
DIGITS = frozenset("oh zero one two three four five six seven eight nine".split())  # noqa: SIM905
_RARE_COUNT = 100  # a pair of phones with fewer examples is not stressed further, or they are learned by rote
_TRAILING_SHARE = 0.25  # of the stretches, which grow faint as a spoken command does
_FIRST_SAMPLE = 120  # of a frame's own share of its window


class Span(NamedTuple):
    recording: int
    start: int
    end: int
    word: str = ""


def labels_of(rows: Alignment) -> Labels:
    phones, starts, ends, words = rows.T
    own = np.repeat(np.arange(len(rows)), np.maximum(ends - starts, 0))
    half = 2 * (np.arange(len(own)) - starts[own]) + 1 > (ends - starts)[own]
    near, far = (own + side + 1 for side in (2 * half - 1, 1 - 2 * half))
    phones, words = np.pad(phones, 1, constant_values=PAUSE), np.pad(words, 1, constant_values=-1)
    phone = phones[own + 1]
    labels = np.stack([2 * phone + half, phones[near], phones[far], words[near] != words[own + 1]], axis=1)
    labels[labels == UNKNOWN] = IGNORED
    labels[phone == UNKNOWN] = IGNORED
    labels[phone == PAUSE] = _PAUSE_LABEL
    return np.asarray(labels, np.int8)


class Talk:
    def __init__(self, speech: Speech, alignments: Sequence[Alignment]) -> None:
        self.speech = speech
        self._labels = [labels_of(rows) for rows in alignments]
        self._words = [_word_spans(n, rows, speech.recordings[n].words) for n, rows in enumerate(alignments)]
        sources = np.array([recording.source for recording in speech.recordings])
        weights = np.array([float(len(labels)) for labels in self._labels])
        for source, share in _SHARES.items():
            weights[sources == source] *= share / weights[sources == source].sum()
        self._cumulative = np.cumsum(weights) / weights.sum()
        digits: dict[str, list[Span]] = {}
        for span in self.words():
            if span.word in DIGITS and span.end - span.start >= 18:
                digits.setdefault(span.word, []).append(span)
        self._digit_strings = [
            number
            for number, recording in enumerate(speech.recordings)
            if self._words[number] and len(recording.words) > 1 and DIGITS.issuperset(recording.words)
        ]
        self._sentences = np.flatnonzero(np.isin(sources, ("librispeech", "common-voice")))
        self._digits = [digits[word] for word in sorted(digits)]
        self._book_words = [span for number in self._sentences for span in self._words[number]]
        self._rarities = np.cumsum(_rarities([alignments[n] for n in self._sentences.tolist()]))

    def words(self) -> Iterator[Span]:
        return chain.from_iterable(self._words)

    def draw(self, frames: int, rng: Generator) -> tuple[Floats, Labels]:
        """`frames` frames of talk, which may begin at once or after a long pause."""
        kinds: dict[Callable[[Generator], Span], float] = {
            self._stretch: 0.62,
            self._phrase: 0.09,
            self._rare_word: 0.19,
            self._digit: 0.10,
        }
        draw_span = list(kinds)[rng.choice(len(kinds), p=list(kinds.values()))]
        is_lone = draw_span in (self._rare_word, self._digit)
        usual_pause = rng.choice([3, 15, 40] if is_lone else [10, 40, 80])
        samples, labels = self.silence(frames)
        now = int(rng.choice([0, 40, 0.8 * frames], p=[0.3, 0.55, 0.15]) * rng.random())
        while now < frames:
            number, start, end, _ = draw_span(rng)
            piece = self.speech.samples(
                number, *(_FIRST_SAMPLE + FRAME * t for t in (start, min(end, start + frames - now)))
            )
            count = len(piece) // FRAME
            place = samples[now * FRAME :][: count * FRAME]
            np.multiply(piece[: len(place)], np.float32(10 ** rng.normal(0, 0.12)), out=place)
            if not is_lone and rng.random() < _TRAILING_SHARE:
                place *= np.geomspace(1.3, 10 ** -rng.uniform(0.1, 0.6), len(place), dtype=np.float32)
            _fade(place)
            labels[now : now + count] = self._labels[number][start : start + count]
            now += max(1, count) + int(rng.exponential(usual_pause))
        return samples, labels

    def phrase(self, rng: Generator, *, digits: bool, most: int = 10) -> tuple[Floats, list[str]]:
        """Some digits, or at `most` so many other words, between pauses; and what they are."""
        if digits and (most == 1 or rng.random() < 0.5):
            spans = [self._digit(rng) for _ in range(rng.integers(1, min(most + 1, 8)))]
        elif digits:
            words = self._words[self._digit_strings[rng.integers(len(self._digit_strings))]]
            spans = [words[0]._replace(end=words[-1].end)]
        else:
            words = self._words[self._recording(rng)]
            first = int(rng.integers(len(words))) if len(words) > most else 0
            spans = [
                words[first]._replace(end=words[min(first + int(rng.integers(most)), len(words) - 1)].end)
            ]
        return self.spoken(spans, rng)

    def spoken(self, spans: Sequence[Span], rng: Generator) -> tuple[Floats, list[str]]:
        """These stretches between pauses, and their words."""
        pieces, said = [np.zeros(FRAME * rng.integers(50), np.float32)], []
        for number, start, end, _ in spans:
            piece = self.speech.samples(number, *(_FIRST_SAMPLE + FRAME * t for t in (start, end)))
            _fade(piece)
            pieces += [piece, np.zeros(FRAME * rng.integers(20), np.float32)]
            said += [span.word for span in self._words[number] if start <= span.start < end]
        samples = np.concatenate(pieces)
        return np.pad(samples, (0, FRAME * int(rng.integers(10, 50)) - len(samples) % FRAME)), said

    def sentence(self, rng: Generator) -> tuple[Floats, list[str]]:
        """A whole recording of talk, and its words."""
        number = rng.choice(self._sentences)
        whole = self.speech.samples(number)
        return np.pad(whole, (0, -len(whole) % FRAME)), self.speech.recordings[number].words

    def passage(self, rng: Generator) -> tuple[Floats, list[list[str]]]:
        """Three recordings of talk, with digits and short phrases among them; and the words of each."""
        pieces = [self.phrase(rng, digits=True), *(self.phrase(rng, digits=False, most=2) for _ in range(4))]
        pieces += [self.sentence(rng) for _ in range(3)]
        samples, words = zip(*(pieces[number] for number in rng.permutation(len(pieces))), strict=True)
        return np.concatenate(samples), list(words)

    @staticmethod
    def silence(frames: int) -> tuple[Floats, Labels]:
        return np.zeros(frames * FRAME, np.float32), np.tile(np.array(_PAUSE_LABEL, np.int8), (frames, 1))

    def _recording(self, rng: Generator) -> int:
        return int(np.searchsorted(self._cumulative, rng.random()))

    def _stretch(self, rng: Generator) -> Span:
        """A short recording whole, or a long one from some word on."""
        number = self._recording(rng)
        words, length = self._words[number], len(self._labels[number])
        first = int(rng.integers(-2, len(words))) if length > 400 else 0
        return Span(
            number,
            words[first].start if first > 0 else max(0, words[0].start - int(rng.integers(60))),
            length,
        )

    def _phrase(self, rng: Generator) -> Span:
        """A few words cut from their sentence, so that the encoder cannot lean on the language of books."""
        words = self._words[self._recording(rng)]
        first = int(rng.integers(len(words)))
        last = min(first + int(rng.integers(3)), len(words) - 1)
        return words[first]._replace(end=words[last].end)

    def _rare_word(self, rng: Generator) -> Span:
        """A word with uncommon sounds, such as "oy", and at times the next. A grammar may need any."""
        place = int(np.searchsorted(self._rarities, rng.random() * self._rarities[-1]))
        word, *following = self._book_words[place : place + int(rng.integers(1, 3))]
        return word._replace(end=max(s.end for s in (word, *following) if s.recording == word.recording))

    def _digit(self, rng: Generator) -> Span:
        takes = self._digits[rng.integers(len(self._digits))]
        return takes[int(rng.integers(len(takes)))]


def _word_spans(number: int, rows: Alignment, words: Sequence[str]) -> list[Span]:
    spans: dict[int, Span] = {}
    for _, start, end, word in rows.tolist():
        if word >= 0:
            spans[word] = spans.get(word, Span(number, start, end, words[word]))._replace(end=end)
    return list(spans.values())


def _rarities(alignments: Sequence[Alignment]) -> NDArray[np.float64]:
    """For each word in turn, the sum over its phones of 1 / the count of that phone after the one before."""
    rows = np.concatenate(alignments)
    recordings = np.repeat(np.arange(len(alignments)), [len(each) for each in alignments])
    phones, words = rows[:, 0].clip(0), rows[:, 3]
    pairs = phones * (PAUSE + 1) + np.roll(phones, 1)
    rarities = (rows[:, 0] != UNKNOWN) / (np.bincount(pairs)[pairs] + _RARE_COUNT)
    _, owners = np.unique((recordings * (words.max() + 1) + words)[words >= 0], return_inverse=True)
    return np.asarray(np.bincount(owners, rarities[words >= 0]), np.float64)


def _fade(samples: Floats) -> None:
    """Soften the clicks at a cut."""
    ramp = np.linspace(0, 1, min(48, len(samples)), dtype=np.float32)
    samples[: len(ramp)] *= ramp
    samples[len(samples) - len(ramp) :] *= ramp[::-1]
