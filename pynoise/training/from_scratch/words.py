"""First models of whole words, each with as many states as its length calls for."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from pynoise import core
from pynoise.contracts.examples import Example, TrainingSet, transcript_network
from pynoise.model import FILLER, SILENCE, Lexicon, Model
from pynoise.parallel.jobs import map_on_threads
from pynoise.training import augmentation, baum_welch, checks
from pynoise.training.from_scratch import flat_start
from pynoise.training.from_scratch.flat_start import Segment
from pynoise.training.recipe import Recipe

_ROUGH_STEPS = 4
_STEPS = 3
_BEAM = 1000
_ASSUMED_STATES = 8  # until the words' lengths are known


def first_word_models(corpus: TrainingSet, states: int | None, recipe: Recipe) -> tuple[Model, TrainingSet]:
    """A model of one Gaussian a state, and the examples of `corpus` that are long enough for it.

    A rough model first finds where the words are, and so how long. `states` gives every word that many.
    """
    corpus = checks.long_enough(corpus, lambda word: states or _ASSUMED_STATES)
    taught = augmentation.cleanest(augmentation.with_filler_examples(corpus, recipe.filler))

    def start(segments: Sequence[Sequence[Segment]], counts: Mapping[str, int], steps: int) -> Model:
        sizes = list(counts.values())
        lexicon = Lexicon(list(counts), sizes, flat_start.first_transitions(sizes))
        return baum_welch.converge(flat_start.first_model(lexicon, taught, segments), taught, steps).model

    segments = [flat_start.even_segments(example) for example in taught]
    counts = _state_counts(segments, corpus.analysis.frame_seconds, states, recipe)
    rough = start(segments, counts, _ROUGH_STEPS)
    corpus.progress("finding the words", 0.5)
    segments = [found or even for found, even in zip(_aligned_segments(rough, taught), segments, strict=True)]
    counts = _state_counts(segments, corpus.analysis.frame_seconds, states, recipe)
    return start(segments, counts, _STEPS), checks.long_enough(corpus, counts.__getitem__)


def _aligned_segments(model: Model, corpus: TrainingSet) -> list[list[Segment]]:
    """Each example's words and pauses, where `model` finds them; none if no path fits."""

    def align(pair: tuple[Example, core.Graph]) -> list[Segment]:
        example, graph = pair
        scores = core.score([model.mixtures.select(graph.states)], example.features)
        graph = graph.over(graph.states)
        path = graph.viterbi(scores, beam=_BEAM) or graph.viterbi(scores)
        arcs = transcript_network(example.words).arcs
        return [Segment(arcs[arc].word or SILENCE, *span) for arc, *span in (path.steps if path else [])]

    return list(map_on_threads(align, zip(corpus, corpus.graphs(model.lexicon), strict=True), corpus.jobs))


def _state_counts(
    segments: Sequence[Sequence[Segment]], frame_seconds: float, states: int | None, recipe: Recipe
) -> dict[str, int]:
    """`states` for every word, or else a number that suits each word's usual length."""
    lengths: dict[str, list[int]] = {}
    for word, start, end in chain.from_iterable(segments):
        lengths.setdefault(word, []).append(end - start)
    seconds_per_state = max(recipe.seconds_per_state, 2 * frame_seconds)
    fewest, most = recipe.state_range
    counts = {SILENCE: flat_start.SILENCE_STATES}
    for word in sorted(lengths.keys() - {SILENCE}):
        suitable = round(np.median(lengths[word]) * frame_seconds / seconds_per_state)
        counts[word] = 1 if word == FILLER else states or min(max(fewest, suitable), most)
    return counts
