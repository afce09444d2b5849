"""Viterbi training: the states of the new words, and each frame's state."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pynoise import core
from pynoise.contracts.examples import TrainingSet, transcript_network
from pynoise.core.arrays import Indices
from pynoise.model import SILENCE, Model
from pynoise.training.on_base.means import Sums, with_means, with_words
from pynoise.training.on_base.takes import Take

_SECONDS_A_STATE = 0.032
_BRISK_PERCENTILE = 25  # of a word's lengths, which sets its number of states
_STATE_RANGE = (3, 64)
_ROUNDS = 3  # before the words' lengths are known, and again after
_MARGIN_FRAMES = 1  # by which a word may reach past the speech
_BEAM = 1000


class Alignment(NamedTuple):
    """Where a take's words lie."""

    spans: list[tuple[int, int]]
    """Each word's first frame, and the frame after its last."""
    states: Indices
    """Each frame's state."""


def align(
    base: Model, new: Sequence[str], takes: Sequence[Take], corpus: TrainingSet
) -> tuple[Model, list[Alignment | None]]:
    """`base` with states for the `new` words, and each take's alignment, or None if its words do not fit.

    `corpus` lends its threads and progress.
    """
    shares = [np.array_split(take.speech, len(take.words)) for take in takes]
    for _ in range(2):
        model = with_words(base, _state_counts(new, takes, shares, base.analysis.frame_seconds))
        found: list[Alignment | None] = [
            _even(take, share, model) for take, share in zip(takes, shares, strict=True)
        ]
        graph_of = cache(lambda words, lexicon=model.lexicon: lexicon.compile(transcript_network(words)))
        for _ in range(_ROUNDS):
            sums = Sums.of(model)
            for take, alignment in zip(takes, found, strict=True):
                if alignment:
                    sums.add(take.padded.features, alignment.states)
            model = with_means(model, sums, new)
            found = corpus.map("aligning", lambda t, m=model, g=graph_of: _best(t, m, g(t.words)), takes)
        shares = [
            [np.arange(*span) for span in alignment.spans] if alignment else share
            for alignment, share in zip(found, shares, strict=True)
        ]
    return model, found


def _state_counts(
    new: Sequence[str], takes: Sequence[Take], shares: Sequence[Sequence[Indices]], frame_seconds: float
) -> Mapping[str, int]:
    lengths: dict[str, list[int]] = {}
    for take, share in zip(takes, shares, strict=True):
        for word, frames in zip(take.words, share, strict=True):
            lengths.setdefault(word, []).append(len(frames))
    brisk = {word: np.percentile(lengths[word], _BRISK_PERCENTILE) * frame_seconds for word in new}
    return {word: int(np.clip(round(brisk[word] / _SECONDS_A_STATE), *_STATE_RANGE)) for word in new}


def _even(take: Take, share: Sequence[Indices], model: Model) -> Alignment:
    """Each word's states share its frames evenly."""
    states = np.full(take.padded.frames, model.lexicon.states_of(SILENCE).start)
    for word, frames in zip(take.words, share, strict=True):
        chain = np.array(model.lexicon.chains(word)[0])
        states[frames] = chain[np.arange(len(frames)) * len(chain) // len(frames)]
    return Alignment([(frames[0], frames[-1] + 1) for frames in share], states)


def _best(take: Take, model: Model, graph: core.Graph) -> Alignment | None:
    """Only the speech is searched, or the words would learn the room in which they were recorded."""
    first, last = max(0, take.speech[0] - _MARGIN_FRAMES), take.speech[-1] + 1 + _MARGIN_FRAMES
    scores = core.score([model.mixtures.select(graph.states)], take.padded.features[first:last])
    graph = graph.over(graph.states)
    if (path := graph.viterbi(scores, beam=_BEAM) or graph.viterbi(scores)) is None:
        return None
    states = np.full(take.padded.frames, model.lexicon.states_of(SILENCE).start)
    states[first:last] = path.states
    # The network's first arcs are the transcript's words, in order.
    spans = [(first + start, first + end) for arc, start, end in path.steps if arc < len(take.words)]
    return Alignment(spans, states)
