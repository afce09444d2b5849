"""A first model from transcripts alone: each word's frames are shared evenly among its states."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pynoise import core
from pynoise.contracts.examples import Example, TrainingSet, transcript_network
from pynoise.core.arrays import Floats
from pynoise.model import FILLER, SILENCE, Lexicon, Model
from pynoise.parallel.jobs import map_on_threads
from pynoise.training import baum_welch

SILENCE_STATES = 3
_SECONDS_PER_STATE = 0.021
_STATE_RANGE = (4, 24)
# Skips are all but shut in training, so that every state learns its own sound.
_SKIP = 1e-12
_STEPS = 4
_CLEAN_SNR = 25
_SNR_SLACK = 8


class Segment(NamedTuple):
    word: str
    features: Floats


def find_words(corpus: TrainingSet, states: int | None) -> Model:
    """One Gaussian a state. A first rough model finds where the words are, and so how long."""
    corpus = cleanest(corpus)
    segments = even_segments(corpus)
    counts = state_counts(segments, corpus.analysis.frame_seconds, states)
    rough = baum_welch.converge(first_model(segments, counts, corpus), corpus, _STEPS).model
    corpus.progress("finding the words", 0.5)
    segments = aligned_segments(rough, corpus)
    counts |= state_counts(segments, corpus.analysis.frame_seconds, states)
    return baum_welch.converge(first_model(segments, counts, corpus), corpus, _STEPS - 1).model


def cleanest(corpus: TrainingSet) -> TrainingSet:
    """Leave out noisy takes where the speaker has far cleaner ones. In noise, silence eats words' edges."""
    best: dict[object, float] = {}
    for example in corpus:
        key = (example.utterance.speaker, example.words)
        best[key] = max(example.snr, best.get(key, -np.inf))
    return corpus.where(lambda e: e.snr >= min(_CLEAN_SNR, best[e.utterance.speaker, e.words] - _SNR_SLACK))


def even_segments(corpus: TrainingSet) -> list[Segment]:
    """Quiet edges are silence, and the words share what lies between them."""
    segments = []
    for example in corpus:
        start, end = _loud_span(example) if example.words else (0, 0)
        edges = np.linspace(start, end, len(example.words) + 1).round().astype(int)
        spans = pairwise([0, *edges, len(example.features)])
        words = (SILENCE, *example.words, SILENCE)
        segments += [Segment(word, example.features[a:b]) for word, (a, b) in zip(words, spans, strict=True)]
    return segments


def aligned_segments(model: Model, corpus: TrainingSet) -> list[Segment]:
    """The words and pauses where `model` finds them."""

    def align(pair: tuple[Example, core.Graph]) -> list[Segment]:
        example, graph = pair
        scores = core.score([model.mixtures], example.features)
        path = graph.viterbi(scores, beam=1000) or graph.viterbi(scores)
        arcs = transcript_network(example.words).arcs
        return [
            Segment(arcs[arc].word or SILENCE, example.features[start:end])
            for arc, start, end in (path.steps if path else [])
        ]

    pairs = zip(corpus, corpus.graphs(model.lexicon), strict=True)
    return [segment for segments in map_on_threads(align, pairs, corpus.jobs) for segment in segments]


def state_counts(segments: Sequence[Segment], frame_seconds: float, states: int | None) -> dict[str, int]:
    """`states` for every word, or else a number that suits each word's usual length."""
    lengths: dict[str, list[int]] = {}
    for word, features in segments:
        lengths.setdefault(word, []).append(len(features))
    seconds_per_state = max(_SECONDS_PER_STATE, 2 * frame_seconds)
    fewest, most = _STATE_RANGE
    counts = {SILENCE: SILENCE_STATES}
    for word in sorted(lengths.keys() - {SILENCE}):
        suitable = round(np.median(lengths[word]) * frame_seconds / seconds_per_state)
        counts[word] = 1 if word == FILLER else states or min(max(fewest, suitable), most)
    return counts


def first_model(segments: Sequence[Segment], counts: Mapping[str, int], corpus: TrainingSet) -> Model:
    """One Gaussian a state, all with the pooled variance."""
    transitions = np.tile([0.6, 0.4 - _SKIP, _SKIP], (sum(counts.values()), 1))
    transitions[np.cumsum(list(counts.values())) - 1] = [0.6, 0.4, 0]
    lexicon = Lexicon(list(counts), list(counts.values()), transitions)
    features = np.concatenate([segment.features for segment in segments])
    states = np.concatenate(
        [
            lexicon.states_of(word).start + np.arange(len(frames)) * counts[word] // max(1, len(frames))
            for word, frames in segments
        ]
    )
    count = lexicon.state_count
    mean, variance = core.quiet_moments(features, corpus.analysis.loudness, 1.0)
    flat = core.Mixtures(
        np.tile(mean, (count, 1)), np.tile(variance + 1e-6, (count, 1)), np.ones(count), range(count)
    )
    seen = core.statistics(flat, features, states)
    shifts = seen.residuals / np.maximum(seen.occupancy, 1)[:, None]
    within = (seen.squared_residuals - shifts * seen.residuals).sum(axis=0) / len(features)
    variances = np.maximum(within, 0.1 * flat.variances)
    return Model(corpus.analysis, lexicon, flat, corpus.speech_level or 0.0).with_gaussians(
        flat.means + shifts, variances
    )


def _loud_span(example: Example) -> tuple[int, int]:
    """The frames from the first to the last that rise clear of the noise."""
    frames = len(example.features)
    size = len(example.samples) // frames
    power = np.square(example.samples[: frames * size]).reshape(frames, size).mean(axis=1)
    threshold = min(max(example.noise_level + 6, example.speech_level - 20), example.speech_level - 3)
    loud = np.flatnonzero(power > 10 ** (threshold / 10))
    if len(loud) < 3 * len(example.words):
        return 0, frames
    return max(0, int(loud[0]) - 2), min(frames, int(loud[-1]) + 3)
