"""The network that a stream is searched with as it arrives."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pynoise import core
from pynoise.core.arrays import Floats
from pynoise.grammar.network import Arc, Network
from pynoise.model import FILLER, SILENCE
from pynoise.recognition.options import Options
from pynoise.recognition.search import BACKGROUND, Search, is_word
from pynoise.recognition.streaming import endpoints

# The final pass may keep the filler dear. This one must follow all other speech with it.
_DEAREST = 20.0
_CHOICE_FRAMES = 4  # a spotted word among n pays the spotting bonus of so many frames, times ln n


class Heard(NamedTuple):
    """A word or a stretch of other speech, in frames."""

    word: str | None
    start: int
    end: int
    opens: bool
    """Whether it is the first word of a spotted sentence."""


class FirstPass:
    """Shared by all streams of one recogniser. A bank's members count as one model, by their best score."""

    def __init__(self, search: Search, options: Options, *, spot: bool) -> None:
        bank, self.spots = search.bank, spot
        lexicon, judge, penalty = bank.lexicon, bank.settings.judge, bank.settings.word_penalty
        self.rules = endpoints.rules_for(options.pause, penalty, bank.analysis.frame_seconds)
        filler_cost = min(penalty if bank.filler_cost is None else bank.filler_cost, penalty + _DEAREST)
        others = search.free_grammar(filler_cost if FILLER in lexicon.numbers else None)
        bonus = judge.spotting_bonus if spot and judge and lexicon.filler_states else 0.0
        costs = _choice_costs(search.grammar, _CHOICE_FRAMES * bonus) if spot else {}
        if spot:
            self._network, self._outside = _spotting(search.grammar, others, filler_cost, costs)
        elif options.task == "words" and filler_cost == bank.filler_cost:
            self._network = others  # which is the grammar itself
        else:
            # Leaving the grammar must cost more than a likely path may, or no sentence would seem unfinished.
            self._network = _either(search.grammar, others, 1.5 * self.rules.complete.max_final_cost)
        self.scorer = search.scorer
        self.keeps_scores = len(bank.models) == 1 and not spot
        """Whether `merged` leaves them as they are."""
        self._graph = lexicon.compile(self._network).over(self.scorer.columns)
        beam = search.beam(len(self._network.arcs), 0)
        self._beam = beam and beam + max(costs.values(), default=0.0)
        self._pauses = [
            lexicon.numbers[word] for word in (SILENCE, FILLER)[: 1 + spot] if word in lexicon.numbers
        ]
        self.is_silence = np.isin(self.scorer.columns, lexicon.states_of(SILENCE))
        self.is_filler = np.isin(self.scorer.columns, lexicon.filler_states)
        self._bonus = np.float32(bonus) * self.is_filler

    def decoder(self) -> core.OnlineDecoder:
        return core.OnlineDecoder(self._graph, self._pauses, beam=self._beam)

    def merged(self, scores: Floats) -> Floats:
        """The scores that the decoder takes, from those of every member."""
        if scores.shape[1] > len(self._bonus):
            scores = scores.reshape(len(scores), -1, len(self._bonus)).max(axis=1)
        return scores + self._bonus if self.spots else scores

    def heard(self, steps: Sequence[tuple[int, int, int]], offset: int) -> list[Heard]:
        """The speech along a decoder's `steps`, whose first frame is the stream's frame `offset`."""
        heard, opens = [], True
        for index, start, end in steps:
            arc = self._network.arcs[index]
            if self.spots and index >= self._outside:
                opens = True
            elif is_word(arc) or (arc.word == FILLER and not self.spots):
                heard.append(
                    Heard(str(arc.word) if is_word(arc) else None, offset + start, offset + end, opens)
                )
                opens = False
        return heard


def _moved(network: Network, by: int) -> Network:
    arcs = (Arc(arc[0] + by, arc[1] + by, *arc[2:]) for arc in network.arcs)
    return Network(
        arcs, *({node + by: w for node, w in ends.items()} for ends in (network.starts, network.finals))
    )


def _either(grammar: Network, others: Network, cost: float) -> Network:
    """A sentence of the grammar or, for `cost`, anything else."""
    others = _moved(others, grammar.node_count)
    starts = {node: weight - cost for node, weight in others.starts.items()}
    return Network([*grammar.arcs, *others.arcs], grammar.starts | starts, grammar.finals | others.finals)


def _choice_costs(grammar: Network, scale: float) -> dict[int, float]:
    """What a word costs at each node. The more there are to choose from, the more often talk matches one."""
    choices = Counter(arc.source for arc in grammar.arcs if is_word(arc))
    return {node: scale * math.log(count) for node, count in choices.items()}


def _spotting(
    grammar: Network, others: Network, cost: float, word_costs: Mapping[int, float]
) -> tuple[Network, int]:
    """Any number of sentences within other speech, and the first arc that lies outside the sentences."""
    outside = grammar.node_count
    inside = [
        arc._replace(weight=arc.weight - word_costs[arc.source]) if is_word(arc) else arc
        for arc in grammar.arcs
        if arc.word != FILLER or is_word(arc)
    ]
    # A model with no filler has only its other words to explain other speech.
    background = [BACKGROUND] if FILLER in others.words else sorted(others.words - grammar.words)
    arcs = [
        Arc(outside, outside, SILENCE),
        *(Arc(outside, outside, word, -cost) for word in background),
        *(Arc(outside, node, None, weight - cost) for node, weight in grammar.starts.items()),
        *(Arc(node, outside, None, weight) for node, weight in grammar.finals.items()),
    ]
    return Network([*inside, *arcs], [outside], [outside]), len(inside)
