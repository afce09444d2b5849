import numpy as np
from synthetic import say

import pynoise
from pynoise.training.trials import Trial
from pynoise.training.word_penalty import _by_bisection


def test_bisection_finds_what_decoding_with_every_penalty_does(bank):
    trial, rng = Trial(bank, bank.vocabulary, None), np.random.default_rng(0)
    searches = [trial.search(2.0**power) for power in range(3, 16)]
    samples = say(["up", "up", "flat", "down"], rng)[0]
    scene = pynoise.Scene(samples, bank.analysis.extract(samples), bank.models)
    texts = [search.decode(scene).text for search in searches]
    assert len(set(texts)) > 1
    assert _by_bisection(texts.__getitem__, len(texts)) == texts
