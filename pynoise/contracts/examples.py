"""Training data, as a plugin's `fit` is handed it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from pynoise import core
from pynoise.audio import resample
from pynoise.contracts.scene import Scene
from pynoise.contracts.store import Store, Stored
from pynoise.core.arrays import Floats, frozen
from pynoise.corpus import Utterance
from pynoise.errors import AudioError, CorpusError
from pynoise.files.text import split_words
from pynoise.grammar.network import Arc, Network
from pynoise.model import FILLER, SILENCE, Analysis, Condition, Lexicon, Model
from pynoise.parallel.jobs import Progress, map_on_threads, no_progress

# The core cannot be interrupted, so each call gets less than a second's work.
_BATCH_FRAMES = 50_000

Outcome = TypeVar("Outcome")


@dataclass(frozen=True, eq=False)
class Example:
    """One utterance as training hears it. In a large corpus its arrays are read from disk at each access."""

    utterance: Utterance
    words: tuple[str, ...]
    _samples: Floats | Stored
    _features: Floats | Stored
    speech_level: float
    """In dB of full scale, as is `noise_level`."""
    noise_level: float
    member: str = ""
    """The name of the bank's member that it trains."""
    clean: "Example | None" = None
    """For a noisy copy, the same speech before the noise was added, frame for frame."""

    @classmethod
    def analyse(
        cls, utterance: Utterance, samples: Floats, analysis: Analysis, member: str = ""
    ) -> "Example":
        """The example of `utterance`, whose `samples` are at the rate of `analysis`."""
        words = tuple(word for word in split_words(utterance.text or "") if word != SILENCE)
        samples, _ = analysis.clean(samples)
        return cls(utterance, words, samples, analysis.extract(samples), *analysis.levels(samples), member)

    def with_samples(self, samples: Floats, analysis: Analysis) -> "Example":
        """The same words in other `samples`, of any length."""
        return replace(Example.analyse(self.utterance, samples, analysis, self.member), words=self.words)

    def with_noise(self, noise: Floats, analysis: Analysis) -> "Example":
        """A copy with `noise`, of the same length, added to the samples. Its `clean` is this example."""
        samples = frozen(self.samples + noise)
        heard = (samples, analysis.extract(samples), *analysis.levels(samples))
        return Example(self.utterance, self.words, *heard, self.member, self)

    def scene(self, models: Iterable[Model]) -> Scene:
        """The scene in which a recogniser with these `models` would meet it."""
        return Scene(self.samples, self.features, tuple(models), speaker=self.utterance.speaker)

    def with_scene(self, scene: Scene) -> "Example":
        """The same example with the samples and features of `scene`. The levels stay the recording's."""
        return replace(self, _samples=scene.samples, _features=scene.features)

    @property
    def samples(self) -> Floats:
        """Mono audio at the model's rate, without its digital silence and DC offset."""
        return self._samples.read() if isinstance(self._samples, Stored) else self._samples

    @property
    def features(self) -> Floats:
        """(frames, dimension)"""
        return self._features.read() if isinstance(self._features, Stored) else self._features

    @property
    def frames(self) -> int:
        """The number of rows of `features`."""
        return self._features.shape[0]

    @property
    def snr(self) -> float:
        """The speech's level less the noise's, in dB."""
        return self.speech_level - self.noise_level


def _stored(example: Example, store: Store) -> Example:
    samples, features = store.put(example._samples), store.put(example._features)
    clean = example.clean and _stored(example.clean, store)
    return replace(example, _samples=samples, _features=features, clean=clean)


def transcript_network(words: Sequence[str]) -> Network:
    """The words with optional silence around each. A filler may stand for several words."""
    arcs = [
        *Network.sequence(words).arcs,
        *(Arc(n, n, FILLER) for n, word in enumerate(words, 1) if word == FILLER),
    ]
    return Network(arcs, [0], [len(words)]).with_pauses(SILENCE)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Examples with one analysis. It iterates over them, and cannot change.

    A corpus may be larger than memory, so take its arrays by `batches`, or from a `thinned` part.
    """

    examples: tuple[Example, ...]
    analysis: Analysis
    jobs: int = 1
    progress: Progress = no_progress
    make_noisy_copies: Callable[[], Iterable[Example]] | None = None
    """Set by `train`, for `noisy_copies`."""

    @classmethod
    def load(
        cls,
        utterances: Sequence[Utterance],
        analysis: Analysis,
        jobs: int = 1,
        progress: Progress = no_progress,
        member_of: Callable[[Utterance], str] = lambda utterance: "",
    ) -> "TrainingSet":
        """Read and analyse `utterances`. Raises `CorpusError`, naming every one that cannot be read."""
        store = Store()

        def read(utterance: Utterance) -> Example | AudioError:
            try:
                samples, rate = utterance.read()
            except AudioError as error:
                return error
            samples = resample(samples, rate, analysis.sample_rate)
            return _stored(Example.analyse(utterance, samples, analysis, member_of(utterance)), store)

        empty = cls((), analysis, jobs, progress)
        outcomes = empty.map("reading", read, utterances)
        if broken := [str(outcome) for outcome in outcomes if isinstance(outcome, AudioError)]:
            raise CorpusError("\n".join(broken))
        return empty.with_examples(outcome for outcome in outcomes if isinstance(outcome, Example))

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    @property
    def frames(self) -> int:
        """The number of frames in all the examples."""
        return sum(example.frames for example in self)

    @property
    def words(self) -> set[str]:
        """Every word of the transcripts."""
        return {word for example in self for word in example.words}

    @property
    def speech_level(self) -> float | None:
        """The median level of the examples with words, in dB of full scale."""
        levels = [example.speech_level for example in self if example.words]
        return float(np.median(levels)) if levels else None

    def with_examples(self, examples: Iterable[Example]) -> "TrainingSet":
        """A set of other `examples`, with the same analysis, threads and progress."""
        return replace(self, examples=tuple(examples))

    def where(self, keep: Callable[[Example], bool]) -> "TrainingSet":
        """The examples for which `keep` is true."""
        return self.with_examples(filter(keep, self))

    def of(self, condition: Condition) -> "TrainingSet":
        """The examples of one member of the bank."""
        return self.where(lambda example: example.member == condition.name)

    def noisy_copies(self) -> "TrainingSet":
        """Copies of these utterances in added noise, each with its frame-aligned twin as `Example.clean`.

        Both have passed through the earlier steps of the chain. Under `plain` they exist for `fit` alone.

        Raises:
            CorpusError: if the set does not come from `train`, which makes the noise.
        """
        if self.make_noisy_copies is None:
            raise CorpusError("only a training set that `pynoise.train` hands to `fit` has noisy copies")
        own = {(example.utterance.id, example.words) for example in self}
        return self.with_examples(e for e in self.make_noisy_copies() if (e.utterance.id, e.words) in own)

    def thinned(self, most_frames: int) -> "TrainingSet":
        """An evenly spread part of about `most_frames` frames."""
        share = most_frames / max(1, self.frames)
        # Multiples of the golden ratio fall in step with no pattern in the corpus's order.
        return self.with_examples(example for n, example in enumerate(self) if n * 0.6180339887 % 1 < share)

    def split(self, fold: int, folds: int) -> tuple["TrainingSet", "TrainingSet"]:
        """The examples to train on, and one fold of other speakers or, failing that, of other takes."""
        speakers = sorted({example.utterance.speaker or "" for example in self})
        if len(speakers) >= 2 * folds:
            places = {speaker: place for place, speaker in enumerate(speakers)}
            numbers = [places[example.utterance.speaker or ""] for example in self]
        else:
            # Neighbours in a folder tend to share a speaker, so each transcript's takes are cut into runs.
            takes, seen, numbers = Counter(example.words for example in self), Counter[tuple[str, ...]](), []
            shifts = {words: shift for shift, words in enumerate(takes)}
            for example in self:
                numbers.append(shifts[example.words] + seen[example.words] * folds // takes[example.words])
                seen[example.words] += 1
        held_out = {example for example, number in zip(self, numbers, strict=True) if number % folds == fold}
        return self.where(lambda example: example not in held_out), self.where(held_out.__contains__)

    def graphs(self, lexicon: Lexicon) -> list[core.Graph]:
        """The paths that each example's transcript allows."""
        graphs = {words: lexicon.compile(transcript_network(words)) for words in {e.words for e in self}}
        return [graphs[example.words] for example in self]

    def batches(self) -> Iterator[slice]:
        """Runs of examples that the core gets through quickly enough for Ctrl-C, in little memory."""
        start = frames = 0
        for end, example in enumerate(self, 1):
            frames += example.frames
            if frames >= _BATCH_FRAMES or end == len(self):
                yield slice(start, end)
                start, frames = end, 0

    def derive(self, stage: str, make: Callable[..., Example], items: Sequence[object]) -> "TrainingSet":
        """A set of the examples that `make` gives for each item. If they are many, they wait on disk."""
        store = Store()
        return self.with_examples(self.map(stage, lambda item: _stored(make(item), store), items))

    def map(self, stage: str, work: Callable[..., Outcome], items: Sequence[object]) -> list[Outcome]:
        """`work` for each item, on this set's threads and with its progress."""
        results = []
        for result in map_on_threads(work, items, self.jobs):
            results.append(result)
            self.progress(stage, len(results) / len(items))
        return results
