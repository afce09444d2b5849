"""A stream's scores for the first pass. They are the same however its samples are divided."""

import numpy as np

from pynoise.contracts.scene import Scene
from pynoise.core.arrays import Floats, frozen
from pynoise.model import Model
from pynoise.model.front_end import FeatureStream
from pynoise.recognition.options import Source
from pynoise.recognition.pipeline import Pipeline
from pynoise.recognition.search import Search
from pynoise.recognition.streaming.first_pass import FirstPass
from pynoise.recognition.streaming.tape import Tape

_PREVIEW_CONTEXT_SECONDS = 1.2
_CONTEXT_SECONDS = 1.5
_MARGIN_SECONDS = 0.07  # for a frame's window and deltas
_LIVE_BLOCK_SECONDS, _FILE_BLOCK_SECONDS = 0.1, 1.0
_REFRESH_SECONDS = 0.5
_RULED_OUT = -1e3


class Frames:
    """Keeps a stream's samples and scores."""

    features: Tape | None = None
    """Kept if the final pass can use them too."""
    lag = 0
    """How many frames `preview` gives."""
    history: int
    """How many frames of the past can change a frame's scores, or its final pass."""

    def __init__(self, models: tuple[Model, ...], first_pass: FirstPass) -> None:
        self.models, self.analysis, self._first_pass = models, models[0].analysis, first_pass
        self.step = self.analysis.frame_samples
        self.samples, self.scores = Tape(), Tape()
        self.history = self.count(2 * _CONTEXT_SECONDS + _FILE_BLOCK_SECONDS)

    def feed(self, samples: Floats, *, last: bool) -> None:
        raise NotImplementedError

    def preview(self, frame: int) -> Floats:
        """Provisional scores for the `lag` frames from `frame` on, which still wait for later audio."""
        start = max(0, frame - self.count(_PREVIEW_CONTEXT_SECONDS))
        features = self.analysis.extract(self.samples[start * self.step : (frame + self.lag) * self.step])
        return self._score(self.models, features[frame - start :])

    def forget(self, frame: int) -> None:
        """Nothing before `frame` will be searched or decoded again."""
        self.samples.forget((frame - self.count(_CONTEXT_SECONDS)) * self.step)
        self.scores.forget(frame - self.count(_CONTEXT_SECONDS))
        if self.features:
            self.features.forget(frame)

    def count(self, seconds: float) -> int:
        return round(seconds / self.analysis.frame_seconds)

    def _score(self, models: tuple[Model, ...], features: Floats) -> Floats:
        scores = self._first_pass.scorer.score_frames([model.mixtures for model in models], features)
        return self._first_pass.merged(scores)


class StreamedFrames(Frames):
    """For a front end that works on a stream: each frame is computed once."""

    def __init__(self, models: tuple[Model, ...], first_pass: FirstPass, stream: FeatureStream) -> None:
        super().__init__(models, first_pass)
        self._stream, self._features = stream, Tape()
        self.features, self.lag = self._features, self.analysis.lag
        self.history = self.count(stream.history_seconds + _CONTEXT_SECONDS)

    def feed(self, samples: Floats, *, last: bool) -> None:
        self.samples.append(samples)
        for features in (self._stream.feed(samples), *([self._stream.finish()] if last else [])):
            if len(features):
                self._features.append(features)
                self.scores.append(self._score(self.models, features))


class BlockFrames(Frames):
    """For any other front end: fixed blocks, each with a margin.

    Compensations see the last seconds, now and then, and their models serve until the next time. One that
    changes the features must see every block.
    """

    def __init__(
        self, pipeline: Pipeline, search: Search, first_pass: FirstPass, source: Source, live: bool
    ) -> None:
        super().__init__(pipeline.bank.models, first_pass)
        self._pipeline, self._search, self._source = pipeline, search, source
        self._block = max(1, self.count(_LIVE_BLOCK_SECONDS if live else _FILE_BLOCK_SECONDS))
        self._compensated: tuple[Model, ...] | None = None
        self._refresh_at = 0

    def feed(self, samples: Floats, *, last: bool) -> None:
        self.samples.append(samples)
        margin = self.count(_MARGIN_SECONDS)
        while last or (self.scores.end + self._block + margin) * self.step <= self.samples.end:
            first = self.scores.end
            is_stale = self._compensated is None or first >= self._refresh_at
            # Features with no map to the spectrum may be normalised over what they are given.
            needs_context = (is_stale and self._pipeline.compensates) or self.analysis.cepstra is None
            start = max(0, first - (self.count(_CONTEXT_SECONDS) if needs_context else margin))
            window = self.samples[start * self.step : (first + self._block + margin) * self.step]
            if not len(
                scores := self._score_window(
                    window, slice(first - start, first - start + self._block), is_stale
                )
            ):
                return
            self.scores.append(scores)

    def _score_window(self, window: Floats, wanted: slice, is_stale: bool) -> Floats:
        sound, cuts = self.analysis.clean(window)
        samples = frozen(window - window.mean(), copy=False) if cuts else sound
        features = self.analysis.extract(samples)
        if not len(features[wanted]):
            return features[wanted]
        if is_stale and self._pipeline.compensates:
            self._refresh(sound, self.analysis.extract(sound) if cuts else features)
        if self._pipeline.compensates and self._compensated is None:
            scores = self._first_pass.merged(
                self._first_pass.scorer.score(self._compensate(samples, features))
            )[wanted]
        else:
            scores = self._score(self._compensated or self.models, features[wanted])
        # Digital silence is a pause, whatever the models make of it and of its edges.
        removed, edge = 0, self.count(_MARGIN_SECONDS) // 2
        for place, length in cuts:
            start, end = (place + removed) // self.step - edge, (place + removed + length) // self.step
            flat = slice(max(0, start - wanted.start), max(0, end - wanted.start))
            scores[flat], removed = np.where(self._first_pass.is_silence, 0, _RULED_OUT), removed + length
        return scores

    def _refresh(self, samples: Floats, features: Floats) -> None:
        if len(features) and (self._compensated is not None or self._refresh_at == 0):
            scene = self._compensate(samples, features)
            self._compensated = scene.models if scene.features is features and scene.scores is None else None
            self._refresh_at = self.scores.end + self.count(_REFRESH_SECONDS)

    def _compensate(self, samples: Floats, features: Floats) -> Scene:
        known = self._pipeline.noise, self._source.condition, self._source.speaker
        return self._pipeline.compensate(Scene(samples, features, self.models, *known), self._search)
