"""Grammar and topology meet the core's Viterbi."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pynoise import core
from pynoise.contracts import Topology
from pynoise.contracts.hypothesis import Hypothesis
from pynoise.contracts.scene import Scene
from pynoise.core.arrays import Floats
from pynoise.errors import GrammarError, PluginError
from pynoise.files.text import split_words
from pynoise.grammar.network import Network
from pynoise.model import FILLER, SILENCE, Bank, Condition
from pynoise.plugin_system import registry
from pynoise.results import Alternative, Result, Word

# Up to this size an exact search costs less than scoring does.
_MOST_ARCS_WITHOUT_BEAM = 2000
# An exact search keeps a link for each arc and frame, which is quadratic in a long transcript.
_MOST_ARC_FRAMES_WITHOUT_BEAM = 4_000_000
_BEAM = 300.0
# The SNR is evidence too. Over the longer block babble evens out, and words do not.
_LEVEL_BLOCKS = (0.02, 0.12)

NO_PATH = Result(in_vocabulary=0.0)
"""What `conclude` gives, as this very object, when no sentence fits into the frames."""


class Evidence(NamedTuple):
    """What the judge sees: a row for each word, and one for the utterance."""

    words: Floats
    utterance: Floats


class _Compiled(NamedTuple):
    network: Network
    graph: core.Graph


class Search:
    def __init__(self, bank: Bank, grammar: Network, topology: Topology | str) -> None:
        self._arguments = (bank, grammar, topology)
        self._lexicon = lexicon = bank.lexicon
        self._word_penalty = bank.settings.word_penalty
        self._grammar = grammar.with_pauses(SILENCE, self._word_penalty)
        self._topology_name, self._topology = registry.resolve("topology", topology)
        lexicon.compile(self._grammar)  # so that the grammar's faults are not laid on the topology
        self._voicing = core.Voicing(bank.sample_rate)
        # A compensation may hand on any models, so there is a network for each tuple of conditions.
        self._compiled = functools.lru_cache(maxsize=256)(self._compile)
        self._compiled(bank.conditions, None)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Search, self._arguments

    def decode(
        self, scene: Scene, /, *, words: str | Sequence[str] | None = None, frame_step: int | None = None
    ) -> Hypothesis:
        """The `Decode` contract. If the scene is too short for every sentence, it is all silence."""
        sentence = None if words is None else tuple(split_words(words) if isinstance(words, str) else words)
        step = scene.frame_step if frame_step is None else frame_step
        compiled, scores, path, _ = self._search(scene, sentence, step)
        if path is None:
            models = np.zeros(len(scores), np.int64)
            return Hypothesis(-np.inf, models, models + self._lexicon.states_of(SILENCE).start, tuple)
        return Hypothesis(path.score, path.models, path.states, lambda: _words(compiled.network, path, scene))

    def conclude(
        self, scene: Scene, *, measure: bool = False, nbest: int = 1
    ) -> tuple[Result, Evidence | None]:
        """The last pass, with tags and alternatives, and the evidence for its words if there are any."""
        (network, graph), scores, path, beam = self._search(scene)
        if path is None:
            return NO_PATH, None
        words, numbers = _words(network, path, scene), self._lexicon.numbers
        tags = tuple([tag for arc, _, _ in path.steps if (tag := network.arcs[arc].tag) is not None])
        alternatives: tuple[Alternative, ...] = ()
        if nbest > 1:
            alternatives = tuple(
                Alternative(Result(_words(network, other, scene)).text, other.score)
                for other in graph.alternatives(scores, nbest, beam=beam, ignored=[numbers[SILENCE]])
            )
        result = Result(
            words, path.score, tags=tags, alternatives=alternatives, in_vocabulary=float(bool(words))
        )
        if not (measure and words):
            return result, None
        levels = [core.levels(scene.samples, round(block * scene.sample_rate)) for block in _LEVEL_BLOCKS]
        snrs = [math.asinh(min(speech - noise, 30) / 5) for speech, noise in levels]
        sound = self._voicing.measure(scene.samples)
        hmms, silence, filler = self._lexicon.hmms, numbers[SILENCE], numbers.get(FILLER)
        return result, Evidence(*core.evidence(scores, path, hmms, silence, filler, sound, snrs))

    def _search(
        self, scene: Scene, sentence: tuple[str, ...] | None = None, frame_step: int = 1
    ) -> tuple[_Compiled, Floats, core.Path | None, float | None]:
        """The best path, and the beam that found it."""
        compiled = self._compiled(tuple([model.condition for model in scene.models]), sentence)
        if (scores := scene.scores) is None:
            scores = core.score([model.mixtures for model in scene.models], scene.features, step=frame_step)
        arcs = len(compiled.network.arcs)
        if arcs > _MOST_ARCS_WITHOUT_BEAM or arcs * len(scores) > _MOST_ARC_FRAMES_WITHOUT_BEAM:
            beam = _BEAM + self._word_penalty  # a path that has just paid for a word must stay within it
            if (path := compiled.graph.viterbi(scores, beam=beam)) is not None:
                return compiled, scores, path, beam
        return compiled, scores, compiled.graph.viterbi(scores), None

    def _compile(self, conditions: tuple[Condition, ...], sentence: tuple[str, ...] | None) -> _Compiled:
        name, grammar = self._topology_name, self._grammar
        if sentence is not None:
            grammar = Network.sequence(sentence).with_pauses(SILENCE, self._word_penalty)
            self._lexicon.compile(grammar)
        network = registry.call(name, self._topology.connect, grammar, conditions)
        if not isinstance(network, Network):
            raise PluginError(f"the topology {name} must return a Network, not {type(network).__name__}")
        try:
            graph = self._lexicon.compile(network)
        except GrammarError as error:
            raise PluginError(f"the topology {name} made a bad network: {error}") from None
        if any(arc.model >= len(conditions) for arc in network.arcs):
            raise PluginError(
                f"the topology {name} named a model beyond the {len(conditions)} that it was given"
            )
        return _Compiled(network, graph)


def _words(network: Network, path: core.Path, scene: Scene) -> tuple[Word, ...]:
    lead, step = scene.analysis.lead_seconds, scene.analysis.frame_seconds
    return tuple(
        Word(
            str(arc.word),
            lead + start * step,
            lead + end * step,
            None,
            scene.models[arc.model].condition.name,
        )
        for index, start, end in path.steps
        if (arc := network.arcs[index]).word is not None and arc.word != SILENCE
    )
