"""Live and long audio: cut at pauses, and each piece decoded the ordinary way.

Energy cannot find a pause in heavy noise, so the recogniser itself watches for one.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pynoise.audio import Samples, StreamConverter
from pynoise.contracts.noise import Noise
from pynoise.core.arrays import Floats
from pynoise.model import Condition
from pynoise.recognition.pipeline import Pipeline, Wishes
from pynoise.results import Result, Word

BLOCK_SECONDS = 0.05
PAUSE_SECONDS = 0.55
"""This long without a word ends an utterance."""
LONGEST_PIECE_SECONDS = 15.0

_LEAD_SECONDS = 0.5
_TRAIL_SECONDS = 0.35
# A word that has only begun is not yet recognised, so some of a seemingly idle buffer is kept.
_IDLE_SECONDS = 1.5
_LEAST_NOISE_SECONDS = 0.4
# A word holds an utterance open if its confidence is at least this share of `reject`.
_CREDIBLE = 0.8

# Noise gets many chances to pass for a partial result, so those are allowed only this share of the doubt.
_PARTIAL_DOUBT = 0.05


def even_blocks(chunks: Iterable[Samples], rate: int, model_rate: int, seconds: float) -> Iterator[Floats]:
    """Mono blocks at the model's rate that are the same however the input was divided."""
    converter, size = StreamConverter(rate, model_rate), round(seconds * model_rate)
    waiting = np.empty(0, np.float32)
    for chunk in chunks:
        waiting = np.concatenate([waiting, converter.feed(chunk)])
        while len(waiting) >= size:
            yield waiting[:size]
            waiting = waiting[size:]
    yield np.concatenate([waiting, converter.finish()])


class Cutter:
    """One stream's state. `watcher` is `pipeline` with a grammar that allows any words."""

    def __init__(
        self,
        pipeline: Pipeline,
        watcher: Pipeline,
        wishes: Wishes,
        condition: Condition | None,
        look_every: float,
        speaker: str | None = None,
    ) -> None:
        self._pipeline, self._watcher, self._wishes, self._condition = pipeline, watcher, wishes, condition
        self._look_every, self._speaker = look_every, speaker
        judge = pipeline.bank.settings.judge
        self._reject = wishes.reject if judge and judge.rejects else 0.0
        self._analysis = pipeline.bank.analysis
        self._rate = self._analysis.sample_rate
        self._buffer = np.empty(0, np.float32)
        self._offset = 0

    def results(self, blocks: Iterable[Floats], partial: bool) -> Iterator[Result]:
        """A final result for each piece that has words, and partial results whenever they change."""
        due, shown = self._look_every, ""
        for block in blocks:
            self._buffer = np.concatenate([self._buffer, block])
            while self._seconds >= due:
                heard = self._watch()
                if count := self._complete(heard.words):
                    result, due = self._cut(heard.words, count), 0.0
                    if result.words or shown:  # a rejected utterance withdraws its partial result
                        yield replace(result, final=bool(result.words))
                    shown = ""
                    continue
                if partial and (result := self._provisional(heard)).text != shown:
                    yield result
                    shown = result.text
                due = self._seconds + self._look_every
                if not heard.words:
                    due -= self._discard(self._seconds - _IDLE_SECONDS)
                elif self._look_every < PAUSE_SECONDS:
                    due = min(due, heard.words[-1].end + PAUSE_SECONDS)
        while words := self._watch().words:
            if (result := self._cut(words, self._complete(words) or len(words))).words:
                yield result

    @property
    def _seconds(self) -> float:
        return len(self._buffer) / self._rate

    def _watch(self) -> Result:
        # A change of noise is heard as a run of doubtful words, which must not hold the utterance open.
        heard = self._watcher.recognize(self._buffer, Wishes(), self._condition, speaker=self._speaker)
        least = _CREDIBLE * self._reject
        return replace(heard, words=tuple(word for word in heard.words if _confidence(word) >= least))

    def _provisional(self, heard: Result) -> Result:
        sure = not self._reject or 1 - _belief(heard) <= _PARTIAL_DOUBT * (1 - self._reject)
        return replace(heard if sure else Result(), final=False).shifted(self._offset / self._rate)

    def _complete(self, words: Sequence[Word]) -> int | None:
        """How many of the words make a whole utterance, if any do."""
        if not words:
            return None
        gaps = [after.start - word.end for word, after in pairwise(words)] + [self._seconds - words[-1].end]
        for count, gap in enumerate(gaps, 1):
            if gap >= PAUSE_SECONDS - 1e-6:
                return count
        if self._seconds < LONGEST_PIECE_SECONDS:
            return None
        # Unbroken speech is cut at its widest gap, but not at the last word, which may be unfinished.
        return 1 + max(range((len(words) - 1) // 2, max(1, len(words) - 1)), key=gaps.__getitem__)

    def _cut(self, heard: Sequence[Word], count: int) -> Result:
        """Decode the piece that holds the first `count` words, and drop it from the buffer."""
        words, later = heard[:count], heard[count:]
        end = min(
            words[-1].end + _TRAIL_SECONDS, (words[-1].end + later[0].start) / 2 if later else self._seconds
        )
        start = max(0.0, words[0].start - _LEAD_SECONDS)
        noise = self._noise_in([(start, words[0].start - 0.05), (words[-1].end + 0.05, end)])
        wishes = self._wishes._replace(confidence=self._wishes.confidence or self._reject > 0)
        result = self._pipeline.recognize(
            self._span(start, end), wishes, self._condition, noise, speaker=self._speaker
        )
        if _belief(result) ** 2 < self._reject:
            result = Result()
        result = result.shifted((self._offset + round(start * self._rate)) / self._rate)
        self._discard(end)
        return result

    def _noise_in(self, pauses: Iterable[tuple[float, float]]) -> Noise | None:
        """The noise between this utterance and its neighbours, if enough of it was heard."""
        samples, _ = self._analysis.clean(np.concatenate([self._span(start, end) for start, end in pauses]))
        if len(samples) < _LEAST_NOISE_SECONDS * self._rate:
            return None
        return replace(Noise.from_recording(samples, self._analysis), source="tracked")

    def _span(self, start: float, end: float) -> Floats:
        return self._buffer[round(start * self._rate) : max(0, round(end * self._rate))]

    def _discard(self, seconds: float) -> float:
        count = max(0, round(seconds * self._rate))
        self._buffer, self._offset = self._buffer[count:], self._offset + count
        return count / self._rate


def _confidence(word: Word) -> float:
    return 1.0 if word.confidence is None else word.confidence


def _belief(result: Result) -> float:
    """A piece may be just the most speech-like part of much noise, so it must also hold a likely word."""
    return result.in_vocabulary * max(map(_confidence, result.words), default=0.0)
