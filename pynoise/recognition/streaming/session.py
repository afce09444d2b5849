"""One stream, fed by its caller."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pynoise.audio import Samples, StreamConverter
from pynoise.contracts.noise import Noise
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError
from pynoise.recognition.analysed import analyse
from pynoise.recognition.options import Options, Source, Surroundings
from pynoise.recognition.pipeline import Pipeline
from pynoise.recognition.search import Search
from pynoise.recognition.streaming.endpoints import Rule
from pynoise.recognition.streaming.first_pass import FirstPass, Heard
from pynoise.recognition.streaming.frames import Frames
from pynoise.results import Result, Word

# The pauses that a piece keeps around its speech.
_LEAD_SECONDS, _TRAIL_SECONDS = 0.5, 0.35
# A word that has only begun is not yet on the best path, so an idle search starts again this far back.
_IDLE_OVERLAP_SECONDS = 1.5
_AROUND_SECONDS, _EARLIER_SECONDS = 0.2, 1.5
_SURE = 0.9
_PARTIAL_SECONDS = 0.2
_RETRY_SECONDS = 0.06  # between two looks at the audio that the front end has not finished
_LEAST_NOISE_SECONDS = 0.4

BLOCK_SECONDS = 20
"""The most audio taken at once. It is long, as encoder and search push each other out of the cache."""


class Session:
    """A stream that takes chunks as they come. `Recognizer.session` makes it.

    Its results are the same however the audio is divided, and times count from its start. It serves one
    thread at a time, and any number of sessions can share a recogniser.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        search: Search,
        first_pass: FirstPass,
        frames: Frames,
        options: Options,
        source: Source,
        sample_rate: int,
        *,
        live: bool,
        partial: bool,
        origin: int = 0,
    ) -> None:
        """`origin` is the frame of the recording at which this session starts."""
        self._origin = origin
        self._pipeline, self._search, self._first_pass, self._frames = pipeline, search, first_pass, frames
        self._options, self._source = options, source
        self._converter: StreamConverter | None = StreamConverter(sample_rate, frames.analysis.sample_rate)
        self._tick = max(1, frames.count(_PARTIAL_SECONDS)) if partial else 0
        self._shown: tuple[Word, ...] = ()
        # The front end lags behind the audio. Live, most of a pause is enough to look at the rest early.
        complete = first_pass.rules.complete
        self._previews = live and 0 < frames.lag < complete.min_pause
        self._early = complete._replace(min_pause=complete.min_pause - frames.lag)
        self._restart(0)

    def feed(self, chunk: Samples) -> list[Result]:
        """Take an array, or bytes of 16-bit mono samples, of any length. Gives the results that are ready.

        Raises:
            AudioError: if the chunk is not audio, or the session has finished.
        """
        samples, results = self._open().feed(chunk), list[Result]()
        size = BLOCK_SECONDS * self._frames.analysis.sample_rate
        for start in range(0, len(samples), size):
            self._frames.feed(samples[start : start + size], last=False)
            results += self._advance()
        return results

    def finish(self) -> list[Result]:
        """End the stream. Gives the results that were still waiting for a pause."""
        self._frames.feed(self._open().finish(), last=True)
        self._converter, self._previews = None, False
        results = list(self._advance())
        steps = self._decoder.final_steps or self._decoder.steps
        return [*results, *self._conclude(self._first_pass.heard(steps, self._start), self._now)]

    @property
    def restart(self) -> int | None:
        """The frame at which the search last began anew; None while audio before the session matters."""
        is_settled = self._origin == 0 or self._start >= self._frames.history
        return self._origin + self._start if is_settled else None

    @property
    def _now(self) -> int:
        return self._start + self._decoder.frames

    def _open(self) -> StreamConverter:
        if self._converter is None:
            raise AudioError("the session has finished; start another with `Recognizer.session`")
        return self._converter

    def _restart(self, frame: int) -> None:
        self._start, self._decoder = frame, self._first_pass.decoder()
        self._rules = self._first_pass.rules.from_frame(self._origin + frame)
        self._early = self._early._replace(min_length=0)
        self._frames.forget(frame)

    def _advance(self) -> Iterator[Result]:
        """Search the frames that have come, stopping at each endpoint and for each partial result."""
        scores = self._frames.scores
        while self._now < scores.end:
            stop = self._now - self._now % self._tick + self._tick if self._tick else scores.end
            rules = [*self._rules, *([self._early] if self._previews else [])]
            holding = self._decoder.advance(scores[self._now : stop], rules)
            if holding is not None and (rules[holding] is not self._early or self._pause_goes_on()):
                yield from self._end_utterance(rules[holding])
            elif self._tick and self._now == stop:
                yield from self._partial()

    def _pause_goes_on(self) -> bool:
        """Whether the audio that the front end is still working on completes the pause."""
        scores = self._frames.preview(self._now)
        rule = self._early._replace(min_pause=self._early.min_pause + len(scores))
        self._early = self._early._replace(
            min_length=self._decoder.frames + self._frames.count(_RETRY_SECONDS)
        )
        return self._decoder.copy().advance(scores, [rule]) is not None

    def _end_utterance(self, rule: Rule) -> Iterator[Result]:
        rules, decoder, cut = self._rules, self._decoder, self._now
        steps = (self._first_pass.spots and decoder.final_steps) or decoder.steps
        heard = self._first_pass.heard(steps, self._start)
        if rule is rules.too_long and len(heard) > 1:
            heard, cut = _before_widest_gap(heard)
        yield from self._conclude(heard, cut)
        if not heard:
            cut -= self._frames.count(_IDLE_OVERLAP_SECONDS)
        elif self._first_pass.spots:  # the next sentence may have begun in what seemed to be other speech
            cut = max(heard[-1].end, cut - self._frames.count(_IDLE_OVERLAP_SECONDS))
        self._restart(max(cut, self._start + 1))

    def _conclude(self, heard: Sequence[Heard], end: int) -> Iterator[Result]:
        """The final results for the speech `heard` before the frame `end`."""
        results = []
        if self._first_pass.spots:
            firsts = [place for place, item in enumerate(heard) if item.opens]
            found = (self._spotted(heard[first:after]) for first, after in pairwise([*firsts, len(heard)]))
            results = [result for result in found if result.words]
        elif heard:
            first, last = heard[0].start, heard[-1].end
            start = max(self._start, first - self._frames.count(_LEAD_SECONDS))
            end = min(end, last + self._frames.count(_TRAIL_SECONDS))
            result = self._decode(start, end, [(start, first), (last, end)], self._talk_before(start))
            results = [] if result.status == "no-speech" else [result]
        yield from results or self._show(())
        self._shown = ()

    def _spotted(self, words: Sequence[Heard]) -> Result:
        """A doubtful sentence may have taken its first or last word from the talk beyond a gap."""

        def decode(part: Sequence[Heard]) -> Result:
            start, end = part[0].start, part[-1].end
            return self._decode(start, end, [], self._speech_around(start, end))

        whole = decode(words)
        if len(words) < 2 or whole.in_vocabulary >= _SURE:
            return whole
        gaps = words[1].start - words[0].end, words[-1].start - words[-2].end
        parts = zip((words[1:], words[:-1]), gaps, strict=True)
        shorter = (decode(part) for part, gap in parts if gap >= self._frames.count(_AROUND_SECONDS))
        return next((result for result in shorter if result.in_vocabulary >= _SURE), whole)

    def _speech_around(self, start: int, end: int) -> Surroundings:
        reach, scores = self._frames.count(_AROUND_SECONDS), self._frames.scores
        before, after = (
            float((~self._first_pass.is_silence[side.argmax(axis=1)]).sum() / reach)
            for side in (scores[start - reach : start], scores[end : min(end + reach, self._now)])
        )
        return Surroundings(before, after)

    def _talk_before(self, start: int) -> Surroundings:
        scores = self._frames.scores[start - self._frames.count(_EARLIER_SECONDS) : start]
        return Surroundings(earlier_talk=int(self._first_pass.is_filler[scores.argmax(axis=1)].sum()))

    def _decode(
        self, start: int, end: int, pauses: Sequence[tuple[int, int]], surroundings: Surroundings
    ) -> Result:
        frames = self._frames
        # The last frame's window reaches past its step.
        tail = round(2 * frames.analysis.lead_seconds * frames.analysis.sample_rate)
        samples = frames.samples[start * frames.step : end * frames.step + (0 if frames.features else tail)]
        features = frames.features[start:end] if frames.features else None
        result = self._pipeline.recognize(
            analyse(samples, frames.models, self._source, features),
            self._search,
            self._options._replace(surroundings=surroundings),
            scores=frames.scores[start:end] if frames.features and self._first_pass.keeps_scores else None,
            noise=self._noise_in(pauses) if self._pipeline.compensates else None,
        )
        return result.shifted((self._origin + start) * frames.analysis.frame_seconds)

    def _noise_in(self, pauses: Sequence[tuple[int, int]]) -> Noise | None:
        """The noise around an utterance, if enough of it was heard."""
        frames, analysis = self._frames, self._frames.analysis
        margin = frames.count(0.05)
        parts: list[Floats] = [
            frames.samples[(a + margin) * frames.step : (b - margin) * frames.step] for a, b in pauses
        ]
        samples, _ = analysis.clean(np.concatenate([np.empty(0, np.float32), *parts]))
        if len(samples) < _LEAST_NOISE_SECONDS * analysis.sample_rate:
            return None
        return replace(Noise.from_recording(samples, analysis), source="tracked")

    def _partial(self) -> Iterator[Result]:
        """The first pass's words so far, unless it has also heard other speech."""
        heard = self._first_pass.heard(self._decoder.steps, self._start)
        if self._first_pass.spots or any(
            item.word is None and item.end - item.start > self._tick for item in heard
        ):
            return self._show(())
        lead, step = self._frames.analysis.lead_seconds, self._frames.analysis.frame_seconds
        whole = (item for item in heard if item.end < self._now)
        return self._show(
            tuple(Word(word, lead + a * step, lead + b * step) for word, a, b, _ in whole if word)
        )

    def _show(self, words: tuple[Word, ...]) -> Iterator[Result]:
        """A partial result, if its text differs from the last. An empty one withdraws that."""
        if [word.text for word in words] != [word.text for word in self._shown]:
            self._shown, step = words, self._frames.analysis.frame_seconds
            stretch = {"start": self._start * step, "duration": self._decoder.frames * step}
            yield Result(words, final=False, status="recognized" if words else "no-speech", **stretch)  # type: ignore[arg-type]


def _before_widest_gap(heard: Sequence[Heard]) -> tuple[list[Heard], int]:
    """The speech before the widest gap in its later half, and the frame in the middle of that gap."""
    count = max(range((len(heard) + 1) // 2, len(heard)), key=lambda n: heard[n].start - heard[n - 1].end)
    return list(heard[:count]), (heard[count - 1].end + heard[count].start) // 2
