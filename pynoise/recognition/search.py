"""Grammar and topology meet the core's scoring and Viterbi. Every decode goes through here."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pynoise import core
from pynoise.contracts import Topology
from pynoise.contracts.hypothesis import Hypothesis
from pynoise.contracts.scene import Scene
from pynoise.core.arrays import Floats
from pynoise.errors import GrammarError, PluginError
from pynoise.files.text import split_words
from pynoise.grammar.network import Arc, Network
from pynoise.model import FILLER, SILENCE, Bank, Condition
from pynoise.plugin_system import registry
from pynoise.recognition.options import Options
from pynoise.recognition.scoring import Scorer
from pynoise.results import Word

# Up to this size an exact search costs less than scoring does.
_MOST_EXACT_ARCS = 2000
# An exact search keeps a link for each arc and frame, which is quadratic in a long transcript.
_MOST_ARC_FRAMES_WITHOUT_BEAM = 4_000_000
_LARGE_SEARCH_BEAM = 300.0
_WIDER_BEAM = 4  # times the first, if that loses every path
# A larger vocabulary can spell any sound, so it says no more than the filler does.
_MOST_RIVAL_WORDS = 200
_FREE_MARGIN_SECONDS = 0.5

Places = tuple[tuple[str, ...], ...]
"""For each place of a sentence, the words that may stand there."""


class _Background(str):
    """The filler where the search put it, which is no word of the result as a grammar's own `<unk>` is."""


BACKGROUND = _Background(FILLER)


def is_word(arc: Arc) -> bool:
    """Whether the arc gives a word of the result."""
    return arc.word is not None and arc.word != SILENCE and not isinstance(arc.word, _Background)


class _Compiled(NamedTuple):
    network: Network
    graph: core.Graph
    scorer: Scorer


@dataclass(frozen=True, eq=False)
class Decoding:
    """The best path through a scene, and what it was found from."""

    scene: Scene
    network: Network
    graph: core.Graph
    scorer: Scorer
    scores: Floats
    path: core.Path
    beam: float | None

    @functools.cached_property
    def steps(self) -> list[tuple[Arc, int, int]]:
        """Each arc taken, with its first frame and the frame after its last."""
        arcs = self.network.arcs
        return [(arcs[index], start, end) for index, start, end in self.path.steps]

    def seconds(self, frame: int) -> float:
        return self.scene.analysis.lead_seconds + frame * self.scene.analysis.frame_seconds

    def words(self, confidences: Mapping[tuple[int, int], float] | None = None) -> list[Word]:
        """All its words, or only those whose first and last frames are given a confidence."""
        models, seconds, given = self.scene.models, self.seconds, confidences or {}
        return [
            Word(str(arc.word), seconds(a), seconds(b), given.get((a, b)), models[arc.model].condition.name)
            for arc, a, b in self.steps
            if (is_word(arc) if confidences is None else (a, b) in given)
        ]


class Search:
    """Finds the sentences of `grammar`. With a `filler_cost`, other speech may lie in its pauses.

    `with_contrasts` also scores the words that those of the grammar must not pass for.
    """

    def __init__(
        self,
        bank: Bank,
        grammar: Network,
        topology: Topology | str,
        filler_cost: float | None = None,
        with_contrasts: bool = False,
    ) -> None:
        self._arguments = (bank, grammar, topology, filler_cost, with_contrasts)
        self.bank, self._filler_cost = bank, filler_cost
        self.grammar = self._with_pauses(grammar)
        """With its pauses and word penalty."""
        own = grammar.words - {SILENCE, FILLER}
        self.vocabulary = sorted({*bank.vocabulary, *map(str, own if len(own) <= _MOST_RIVAL_WORDS else ())})
        """The words that the grammar's best sentence must hold up against."""
        self.contrasts = bank.lexicon.contrasts_of(own) if with_contrasts else {}
        self._topology_name, self._topology = registry.resolve("topology", topology)
        bank.lexicon.require(grammar.words)
        # A compensation may hand on any models, so there is a network for each tuple of conditions.
        self._compiled = functools.lru_cache(maxsize=256)(self._compile)
        self._free, self._background = (
            functools.lru_cache(maxsize=256)(functools.partial(self._compile_rival, rival))
            for rival in (self.free_grammar(filler_cost), self._with_pauses(Network.sequence([])))
        )
        self._row = functools.lru_cache(maxsize=4096)(self._compile_row)
        self.scorer = self._compiled(bank.conditions, None).scorer
        """For the bank's own models. It scores the grammar, the vocabulary and the background."""

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Search, self._arguments

    def decode(
        self, scene: Scene, /, *, words: str | Sequence[str] | None = None, frame_step: int | None = None
    ) -> Hypothesis:
        """The `Decode` contract. If the scene is too short for every sentence, it is all silence."""
        sentence = None if words is None else tuple(split_words(words) if isinstance(words, str) else words)
        found = self.best(scene, sentence, scene.frame_step if frame_step is None else frame_step)
        if found is None:
            models = np.zeros(len(scene.features), np.int64)
            return Hypothesis(-np.inf, models, models + self.bank.lexicon.states_of(SILENCE).start, tuple)
        return Hypothesis(
            found.path.score, found.path.models, found.path.states, lambda: tuple(found.words())
        )

    def attempts(self, scene: Scene, options: Options, scores: Floats | None = None) -> Iterator[Decoding]:
        """The best path, and then, for a caller that doubts it, any better sentence that the beam lost."""
        insist = options.task == "transcript" or not options.reject
        # Where nothing is rejected, nothing would show that the beam was too narrow.
        wide = insist and options.task != "words"
        if (found := self.best(scene, insist=insist, wide=wide, scores=scores)) is None:
            return
        yield found
        if options.task == "sentence" and self.bank.settings.beam and not wide:
            again = self.best(scene, insist=False, wide=True, scores=found.scores)
            if again and again.path.steps != found.path.steps:
                yield again

    def best(
        self,
        scene: Scene,
        sentence: tuple[str, ...] | None = None,
        frame_step: int = 1,
        *,
        insist: bool = True,
        wide: bool = False,
        scores: Floats | None = None,
    ) -> Decoding | None:
        """The best path under the grammar, or through `sentence`. None if none fits into the frames.

        Without `insist`, a large search with a filler gives no words if its beam loses every sentence.
        `wide` is for `beam`. `scores` are those of `scorer`, if the caller has them already.
        """
        network, graph, scorer = self._compiled(_conditions(scene), sentence)
        if scores is None:
            scores = scorer.score(scene, frame_step)
        beam = self.beam(len(network.arcs), len(scores), wide=wide)
        if len(network.arcs) > _MOST_EXACT_ARCS and not insist and self._filler_cost is not None:
            if (path := graph.viterbi(scores, beam=beam)) is None:
                network, graph = self._background(_conditions(scene))
                path = graph.viterbi(scores)
            return path and Decoding(scene, network, graph, scorer, scores, path, beam)
        for width in [None] if beam is None else [beam, _WIDER_BEAM * beam, None]:
            if (path := graph.viterbi(scores, beam=width)) is not None:
                return Decoding(scene, network, graph, scorer, scores, path, width)
        return None

    def free_path(self, found: Decoding) -> core.Path:
        """The best path through the same scores with any words of `vocabulary`. It has no steps.

        Far from all that `found` took for speech, it keeps to the pause without a search.
        """
        _, graph = self._free(_conditions(found.scene))
        spoken = [(start, end) for arc, start, end in found.steps if arc.word not in (None, SILENCE)]
        margin = round(_FREE_MARGIN_SECONDS / found.scene.analysis.frame_seconds)
        frames = slice(max(0, spoken[0][0] - margin), spoken[-1][1] + margin) if spoken else slice(None)
        # Any word may follow any other, so a pruned path is soon replaced, and a narrow beam will do.
        beam = found.beam and found.beam / 4 + self.bank.settings.word_penalty
        models, states = found.path.models.copy(), found.path.states.copy()
        if path := graph.viterbi(found.scores[frames], beam=beam):
            models[frames], states[frames] = path.models, path.states
        return core.Path(0.0, [], models, states)

    def best_among(self, found: Decoding, places: Places, frames: slice) -> tuple[float, list[str]]:
        """The score and words of the best path through those `frames` with one word from each place."""
        network, graph = self._row(places, _conditions(found.scene))
        if (path := graph.viterbi(found.scores[frames])) is None:
            return -np.inf, []
        arcs = (network.arcs[index] for index, _, _ in path.steps)
        return path.score, [str(arc.word) for arc in arcs if is_word(arc)]

    def beam(self, arcs: int, frames: int, *, wide: bool = False) -> float | None:
        """The beam for a search of this size, or None for an exact one.

        Noise before a sentence can pass for its first words, and so push its true start out of the model's
        own narrow beam. A `wide` search ignores that beam.
        """
        beam = None if wide else self.bank.settings.beam
        if beam is None and (arcs > _MOST_EXACT_ARCS or arcs * frames > _MOST_ARC_FRAMES_WITHOUT_BEAM):
            beam = _LARGE_SEARCH_BEAM
        # A path that has just paid for a word must stay within it.
        return None if beam is None else beam + self.bank.settings.word_penalty

    def free_grammar(self, filler_cost: float | None) -> Network:
        """Any words of `vocabulary`, with pauses."""
        penalty = self.bank.settings.word_penalty
        return _with_filler(
            Network.loop(self.vocabulary, -penalty).with_pauses(SILENCE, penalty), filler_cost
        )

    def _with_pauses(self, grammar: Network) -> Network:
        return _with_filler(grammar.with_pauses(SILENCE, self.bank.settings.word_penalty), self._filler_cost)

    def _compile(self, conditions: tuple[Condition, ...], sentence: tuple[str, ...] | None) -> _Compiled:
        lexicon, grammar = self.bank.lexicon, self.grammar
        if sentence is not None:
            grammar = self._with_pauses(Network.sequence(sentence))
            lexicon.require(sentence)
        network, graph = self._connect(grammar, conditions)
        # Confidence compares a path with these words, so they are scored too.
        rivals = {*lexicon.words, *self.vocabulary}.union(*self.contrasts.values())
        scorer = Scorer(
            self.bank, [graph.states, *(chain for word in rivals for chain in lexicon.chains(word))]
        )
        return _Compiled(network, graph.over(scorer.columns), scorer)

    def _compile_rival(self, rival: Network, conditions: tuple[Condition, ...]) -> tuple[Network, core.Graph]:
        """Another grammar for the scores of this one."""
        network, graph = self._connect(rival, conditions)
        return network, graph.over(self._compiled(conditions, None).scorer.columns)

    def _compile_row(self, places: Places, conditions: tuple[Condition, ...]) -> tuple[Network, core.Graph]:
        arcs = (Arc(place, place + 1, word) for place, words in enumerate(places) for word in words)
        return self._compile_rival(self._with_pauses(Network(arcs, [0], [len(places)])), conditions)

    def _connect(self, grammar: Network, conditions: tuple[Condition, ...]) -> tuple[Network, core.Graph]:
        name = self._topology_name
        network = registry.call(name, self._topology.connect, grammar, conditions)
        if not isinstance(network, Network):
            raise PluginError(f"the topology {name} must return a Network, not {type(network).__name__}")
        try:
            graph = self.bank.lexicon.compile(network)
        except GrammarError as error:
            self.bank.lexicon.compile(grammar)  # raises if the fault is the grammar's own
            raise PluginError(f"the topology {name} made a bad network: {error}") from None
        if any(arc.model >= len(conditions) for arc in network.arcs):
            raise PluginError(
                f"the topology {name} named a model beyond the {len(conditions)} that it was given"
            )
        return network, graph


def _conditions(scene: Scene) -> tuple[Condition, ...]:
    return tuple([model.condition for model in scene.models])


def _with_filler(grammar: Network, cost: float | None) -> Network:
    """Allow the filler wherever there may be a pause."""
    if cost is None:
        return grammar
    fillers = [arc._replace(word=BACKGROUND, weight=-cost) for arc in grammar.arcs if _is_pause(arc)]
    return Network([*grammar.arcs, *fillers], grammar.starts, grammar.finals)


def _is_pause(arc: Arc) -> bool:
    return arc.word == SILENCE and arc.source == arc.target
