"""A first model from transcripts alone: each word's frames are shared evenly among its states."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pynoise import core
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.core.arrays import Doubles
from pynoise.model import SILENCE, Lexicon, Model

SILENCE_STATES = 3

_STAY = 0.6
# Skips are all but shut in training, so that every state learns its own sound.
_SKIP = 1e-12
_VARIANCE_FLOOR = 0.1  # of the variance of all frames
# A frame is loud if it is this far above the noise, and within this range below the speech's level.
_ABOVE_NOISE_DB = 6
_BELOW_SPEECH_DB = (3, 20)
_EDGE_FRAMES = 2
_FEWEST_FRAMES_PER_WORD = 3


class Segment(NamedTuple):
    """A word or a pause, and its frames in an example."""

    word: str
    start: int
    end: int


def first_transitions(state_counts: Sequence[int]) -> Doubles:
    """The chances to stay, step and skip, (states, 3), for chains of these lengths."""
    transitions = np.tile([_STAY, 1 - _STAY - _SKIP, _SKIP], (sum(state_counts), 1))
    transitions[np.cumsum(state_counts) - 1] = [_STAY, 1 - _STAY, 0]
    return transitions


def even_segments(example: Example, length: Callable[[str], int] = lambda word: 1) -> list[Segment]:
    """Quiet edges are silence, and the words share what lies between them in proportion to `length`."""
    start, end = _loud_span(example) if example.words else (0, 0)
    ends = np.cumsum([0, *map(length, example.words)])
    edges = np.linspace(start, end, ends[-1] + 1)[ends].round().astype(int).tolist()
    spans = pairwise([0, *edges, example.frames])
    words = (SILENCE, *example.words, SILENCE)
    return [Segment(word, *span) for word, span in zip(words, spans, strict=True)]


def first_model(lexicon: Lexicon, corpus: TrainingSet, segments: Sequence[Sequence[Segment]]) -> Model:
    """One Gaussian a state, all with the pooled variance. `segments` tile each example of `corpus`."""
    count, dimension = lexicon.state_count, corpus.analysis.dimension
    # The residuals about a mean of zero are plain sums.
    origin = core.Mixtures(
        np.zeros((count, dimension)), np.ones((count, dimension)), np.ones(count), range(count)
    )
    frames, sums, squares = np.zeros((count, 1)), np.zeros((count, dimension)), np.zeros(dimension)
    chain_of = cache(lambda word: np.array(lexicon.chains(word)[0]))
    for batch in corpus.batches():
        states = [
            chain_of(word)[np.arange(end - start) * len(chain_of(word)) // max(1, end - start)]
            for example in segments[batch]
            for word, start, end in example
        ]
        features = np.concatenate([example.features for example in corpus.examples[batch]])
        seen = core.statistics(origin, features, np.concatenate(states))
        frames += seen.occupancy[:, None]
        sums += seen.residuals
        squares += seen.squared_residuals.sum(axis=0)
    mean = sums.sum(axis=0) / frames.sum()
    means = np.where(frames > 0, sums / np.maximum(frames, 1), mean)
    within = (squares - (means * sums).sum(axis=0)) / frames.sum()
    variance = np.maximum(within, _VARIANCE_FLOOR * (np.abs(squares / frames.sum() - mean**2) + 1e-6))
    model = Model(corpus.analysis, lexicon, origin, corpus.speech_level or 0.0)
    return model.with_gaussians(means, np.tile(variance, (count, 1)))


def _loud_span(example: Example) -> tuple[int, int]:
    """The frames from the first to the last that rise clear of the noise."""
    frames, samples = example.frames, example.samples
    size = len(samples) // frames
    power = np.square(samples[: frames * size]).reshape(frames, size).mean(axis=1)
    highest, lowest = (example.speech_level - decibels for decibels in _BELOW_SPEECH_DB)
    threshold = min(max(example.noise_level + _ABOVE_NOISE_DB, lowest), highest)
    loud = np.flatnonzero(power > 10 ** (threshold / 10))
    if len(loud) < _FEWEST_FRAMES_PER_WORD * len(example.words):
        return 0, frames
    return max(0, int(loud[0]) - _EDGE_FRAMES), min(frames, int(loud[-1]) + 1 + _EDGE_FRAMES)
