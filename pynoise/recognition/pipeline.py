"""The way of one utterance: front end, compensations, search."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pynoise.confidence.judge import Judge
from pynoise.contracts import Compensation, Preparable
from pynoise.contracts.noise import Noise
from pynoise.contracts.scene import Scene
from pynoise.core.arrays import Floats
from pynoise.errors import PluginError
from pynoise.model import Bank, Condition
from pynoise.plugin_system import registry
from pynoise.recognition.search import NO_PATH, Evidence, Search
from pynoise.results import Result, Word
from pynoise.results.result import Status

# A word's edge this close to a cut is taken to lie on its own side of the cut.
_EDGE_SECONDS = 0.06
# That nothing fits into less sound than this needs no explaining.
_TRIVIAL_SECONDS = 0.5
_LARGEST_FEATURE = 1e9  # the core's limit


class Wishes(NamedTuple):
    reject: float = 0.0
    """An utterance less likely than this to be in the vocabulary gives no words."""
    drop: bool = False
    """Whether single words may be left out too, which could break a grammar."""
    confidence: bool = True
    nbest: int = 1
    warn: bool = False
    """Whether to log it when no sentence fits."""


class Pipeline:
    def __init__(
        self,
        bank: Bank,
        compensations: Iterable[Compensation | Preparable | str],
        search: Search,
        noise: Noise | None = None,
    ) -> None:
        self.bank = bank
        self.search = search
        self._noise = noise
        self._choices = list(compensations)
        self._steps: list[tuple[str, Compensation]] = []
        for name, step in (registry.resolve("compensation", choice) for choice in self._choices):
            if isinstance(step, Preparable):
                step = registry.call(name, step.prepare, bank.models, noise)
                if not hasattr(step, "compensate"):
                    raise PluginError(f"the compensation {name} must return a compensation from prepare")
            self._steps.append((name, step))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # What a plugin prepared need not be picklable, so it is prepared again.
        return Pipeline, (self.bank, self._choices, self.search, self._noise)

    def with_search(self, search: Search) -> "Pipeline":
        """The same prepared compensations under another grammar."""
        other = object.__new__(Pipeline)
        vars(other).update(vars(self), search=search)
        return other

    def recognize(
        self,
        samples: Floats,
        wishes: Wishes,
        condition: Condition | None = None,
        noise: Noise | None = None,
        *,
        name: str = "the audio",
        speaker: str | None = None,
    ) -> Result:
        """Decode mono samples at the model's rate as one utterance. The caller's noise overrides `noise`."""
        analysis, judge = self.bank.analysis, self.bank.settings.judge
        duration = len(samples) / analysis.sample_rate
        samples, cuts = analysis.clean(samples)
        features = analysis.extract(samples)
        if not len(features):
            return Result(duration=duration, in_vocabulary=0.0)
        scene = Scene(samples, features, self.bank.models, self._noise or noise, condition, speaker)
        scene = self.compensate(scene)
        measure = judge is not None and (wishes.confidence or (wishes.reject > 0 and judge.rejects))
        result, evidence = self.search.conclude(scene, measure=measure, nbest=wishes.nbest)
        if result is NO_PATH and wishes.warn and len(samples) > _TRIVIAL_SECONDS * analysis.sample_rate:
            logging.getLogger("pynoise").warning(
                "%s: no sentence that is allowed fits into its %.1f s of sound; check the grammar or --words",
                name,
                len(samples) / analysis.sample_rate,
            )
        heard = bool(result.words)
        if judge and evidence:
            result = _judged(result, evidence, judge, wishes)
        gaps = [(place / analysis.sample_rate, length / analysis.sample_rate) for place, length in cuts]
        words = tuple(_restore_times(word, gaps) for word in result.words) if gaps else result.words
        status: Status = "recognized" if words else "rejected" if heard else "no-speech"
        return replace(result, words=words, duration=duration, status=status)

    def compensate(self, scene: Scene) -> Scene:
        for name, step in self._steps:
            features = scene.features
            scene = registry.call(name, step.compensate, scene, self.search.decode)
            if not isinstance(scene, Scene):
                raise PluginError(f"the compensation {name} must return a Scene, not {type(scene).__name__}")
            if scene.features is not features and not _can_replace(scene.features, features):
                raise PluginError(
                    f"the compensation {name} must return features that are finite, "
                    f"within ±{_LARGEST_FEATURE:g} and of the shape {features.shape}"
                )
            if scene.frame_step != 1:  # a rough scene serves only its own plugin's passes
                scene = replace(scene, frame_step=1)
        return scene


def _can_replace(new: object, old: Floats) -> bool:
    is_alike = isinstance(new, np.ndarray) and new.shape == old.shape and new.dtype.kind in "iuf"
    return is_alike and bool(np.abs(np.asarray(new)).max() <= _LARGEST_FEATURE)


def _judged(result: Result, evidence: Evidence, judge: Judge, wishes: Wishes) -> Result:
    in_vocabulary = judge.in_vocabulary(evidence.utterance, len(result.words))
    if in_vocabulary < wishes.reject:
        return Result(score=result.score, in_vocabulary=in_vocabulary)
    confidences, worth = judge.words(evidence.words)
    words = tuple(
        Word(word.text, word.start, word.end, confidence, word.condition)
        for word, confidence, keep in zip(result.words, confidences, worth, strict=True)
        if keep >= wishes.reject or not wishes.drop
    )
    return Result(words, result.score, 0.0, result.tags, result.alternatives, in_vocabulary)


def _restore_times(word: Word, gaps: Sequence[tuple[float, float]]) -> Word:
    """Put back the digital silence that was cut out before the word's start and end."""
    edge = min(_EDGE_SECONDS, (word.end - word.start) / 3)
    before = [(place, length) for place, length in gaps if place <= word.start + edge]
    start = max([word.start, *(place for place, _ in before)]) + sum(length for _, length in before)
    end = min([word.end, *(place for place, _ in gaps if place >= word.end - edge)])
    return word._replace(
        start=start, end=end + sum(length for place, length in gaps if place < word.end - edge)
    )
