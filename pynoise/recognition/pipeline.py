"""The way of one utterance after the front end: compensations, search, confidence."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from pynoise.contracts import Compensation, Preparable
from pynoise.contracts.noise import Noise
from pynoise.contracts.scene import Scene
from pynoise.core.arrays import Floats
from pynoise.errors import PluginError
from pynoise.model import Bank, Model
from pynoise.plugin_system import registry
from pynoise.recognition.analysed import Analysed
from pynoise.recognition.options import Options
from pynoise.recognition.search import Search
from pynoise.recognition.verdict import conclude
from pynoise.results import Rejection, Result, Word

# A word's edge this close to a cut is taken to lie on its own side of the cut.
_EDGE_SECONDS = 0.06
# Do not warn that no sentence fits into audio shorter than this.
_TRIVIAL_SECONDS = 0.5
_LARGEST_FEATURE = 1e9  # the core's limit

_Timed = TypeVar("_Timed", Word, Rejection)


class Pipeline:
    """A bank with its chain of compensations, prepared once. Each decode brings its search and options."""

    def __init__(
        self, bank: Bank, compensations: Iterable[Compensation | Preparable | str], noise: Noise | None = None
    ) -> None:
        self.bank, self.noise = bank, noise
        self._choices = list(compensations)
        self._steps: list[tuple[str, Compensation]] = []
        for name, step in (registry.resolve("compensation", choice) for choice in self._choices):
            if isinstance(step, Preparable):
                step = registry.call(name, step.prepare, bank.models, noise)
                if not hasattr(step, "compensate"):
                    raise PluginError(f"the compensation {name} must return a compensation from prepare")
            self._steps.append((name, step))
        self._warned: set[str] = set()
        self.compensates = bool(self._steps)
        self._models = {bank.sample_rate: bank.models}
        # Compensations were prepared for the bank's own rate.
        for rate in () if self.compensates else set(bank.analysis.sample_rates) - {bank.sample_rate}:
            analysis = bank.analysis.at_rate(rate)
            self._models[rate] = tuple(replace(model, analysis=analysis) for model in bank.models)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # What a plugin prepared need not be picklable, so it is prepared again.
        return Pipeline, (self.bank, self._choices, self.noise)

    def models_for(self, sample_rate: int) -> tuple[Model, ...]:
        """The models that hear audio of this rate: as it is if their front end can, or else at their own."""
        return self._models.get(sample_rate, self.bank.models)

    def recognize(
        self,
        analysed: Analysed,
        search: Search,
        options: Options,
        *,
        scores: Floats | None = None,
        noise: Noise | None = None,
    ) -> Result:
        """Decode one utterance. A stream passes the `scores` that it has, and the `noise` that it tracked."""
        samples, features, models, source, cuts, duration = analysed
        rate = models[0].analysis.sample_rate
        scene = Scene(samples, features, models, self.noise or noise, source.condition, source.speaker)
        result, scores = None, None if self.compensates else scores
        if len(features):
            for found in search.attempts(self.compensate(scene, search), options, scores):
                if not (result := conclude(search, found, options)).rejections:
                    break
        if result is None:
            if source.name and len(samples) > _TRIVIAL_SECONDS * rate:
                logging.getLogger("pynoise").warning(
                    "%s: no sentence that is allowed fits into its %.1f s of sound; "
                    "check the grammar or --words",
                    source.name,
                    len(samples) / rate,
                )
            return Result(duration=duration, in_vocabulary=0.0)
        if not cuts:
            return replace(result, duration=duration)
        gaps = [(place / rate, length / rate) for place, length in cuts]
        words = tuple(_restore_times(word, gaps) for word in result.words)
        rejections = tuple(_restore_times(rejection, gaps) for rejection in result.rejections)
        return replace(result, words=words, rejections=rejections, duration=duration)

    def compensate(self, scene: Scene, search: Search) -> Scene:
        """The scene after the whole chain."""
        for name, step in self._steps:
            features, scores = scene.features, scene.scores
            scene = registry.call(name, step.compensate, scene, search.decode)
            if not isinstance(scene, Scene):
                raise PluginError(f"the compensation {name} must return a Scene, not {type(scene).__name__}")
            if scene.features is not features and not _can_replace(scene.features, features):
                raise PluginError(
                    f"the compensation {name} must return features that are finite, "
                    f"within ±{_LARGEST_FEATURE:g} and of the shape {features.shape}"
                )
            if scores is not None and scene.scores is None and name not in self._warned:
                self._warned.add(name)
                logging.getLogger("pynoise").warning(
                    "%s drops the scores of the compensation before it; put that one last", name
                )
            if scene.frame_step != 1:  # a rough scene serves only its own plugin's passes
                scene = replace(scene, frame_step=1)
        return scene


def _can_replace(new: object, old: Floats) -> bool:
    is_alike = isinstance(new, np.ndarray) and new.shape == old.shape and new.dtype.kind in "iuf"
    return is_alike and bool(np.abs(np.asarray(new)).max() <= _LARGEST_FEATURE)


def _restore_times(item: _Timed, gaps: Sequence[tuple[float, float]]) -> _Timed:
    """Put back the digital silence that was cut out before the item's start and end."""
    edge: float = min(_EDGE_SECONDS, (item.end - item.start) / 3)
    before: list[tuple[float, float]] = [
        (place, length) for place, length in gaps if place <= item.start + edge
    ]
    start = max([item.start, *(place for place, _ in before)]) + sum(length for _, length in before)
    end = min([item.end, *(place for place, _ in gaps if place >= item.end - edge)])
    return item._replace(
        start=start, end=end + sum(length for place, length in gaps if place < item.end - edge)
    )
