"""The cost of a word, chosen by decoding transcribed speech."""

from collections.abc import Sequence

import numpy as np

from pynoise import core
from pynoise.contracts.examples import Example
from pynoise.contracts.scene import Scene
from pynoise.grammar.network import Network
from pynoise.model import SILENCE
from pynoise.training.trials import Trial

_CANDIDATES = np.array([0, 4, 8, 12, 16, 22, 30, 40, 55, 75, 100, 140, 200])
_CONNECTED_SCALE = 7
_FRAMES = 40_000


def choose_word_penalty(trials: Sequence[Trial]) -> float:
    """The mean of the candidates, each weighted by how few errors it makes.

    Many penalties tie. Isolated words take the middle of those. Connected words lean low, because
    noise shrinks the evidence for each word and a high penalty then deletes it.
    """
    prior = np.gradient(_CANDIDATES)
    if any(len(example.words) > 1 for trial in trials for example in trial.known):
        prior *= np.exp(-_CANDIDATES / _CONNECTED_SCALE)
    start = float(np.average(_CANDIDATES, weights=prior))
    errors = np.sum(
        [row for trial in trials for row in _errors(trial, start, _FRAMES // len(trials))], axis=0
    )
    weights = prior * np.exp((np.min(errors) - errors) / (1 + np.sqrt(np.min(errors)) / 2))
    return round(float(np.average(_CANDIDATES, weights=weights)), 1)


def _errors(trial: Trial, start: float, frames: int) -> list[list[int]]:
    """Each example's errors under each candidate. Compensation is done once, under `start`."""
    from pynoise.corpus.scoring import align_words

    pipeline, lexicon = trial.pipeline(start), trial.bank.lexicon
    networks = [Network.loop(lexicon.vocabulary, -p).with_pauses(SILENCE, p) for p in _CANDIDATES.tolist()]
    graphs = [lexicon.compile(network) for network in networks]

    def count(example: Example) -> list[int]:
        scene = pipeline.compensate(Scene(example.samples, example.features, trial.bank.models))
        chosen = pipeline.search.decode(scene).models[0] if len(scene.models) > 1 else 0
        scores = core.score([scene.models[chosen].mixtures], scene.features)
        heard = (
            _words(network, graph.viterbi(scores)) for network, graph in zip(networks, graphs, strict=True)
        )
        return [sum(a != b for a, b in align_words(example.words, words)) for words in heard]

    return trial.corpus.map("choosing the word penalty", count, trial.known.thinned(frames).examples)


def _words(network: Network, path: core.Path | None) -> list[str]:
    words = (network.arcs[arc].word for arc, _, _ in (path.steps if path else []))
    return [word for word in words if word is not None and word != SILENCE]
