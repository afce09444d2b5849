"""The English recipe's forward-backward, run as plain Python, against a sum over every path."""

import itertools
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

SOURCE = Path(__file__).parents[2] / "recipes" / "english" / "forward_backward.py"
STATES, NODES, FRAMES = 4, 3, 5


@pytest.mark.parametrize("seed", range(5))
def test_occupancies_equal_brute_force(seed, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", SimpleNamespace(njit=lambda **_: lambda function: function))
    module, rng = runpy.run_path(str(SOURCE)), np.random.default_rng(seed)
    sources, targets = rng.integers(NODES, size=(2, STATES), dtype=np.uint32)
    (enter, stay, leak), likelihoods = rng.random((3, STATES)), rng.random((FRAMES, STATES))
    moves = np.diag(stay) + (targets[:, None] == sources) * np.outer(1 - stay, enter) + leak
    expected = np.zeros((FRAMES, STATES))
    for path in itertools.product(range(STATES), repeat=FRAMES):
        chance = leak[path[0]] * moves[path[:-1], path[1:]].prod() * likelihoods[range(FRAMES), path].prod()
        expected[range(FRAMES), path] += chance

    posteriors, total = module["occupancies"](module["Hmm"](sources, targets, enter, stay, leak), likelihoods)

    assert total == pytest.approx(np.log(expected[0].sum()))
    assert posteriors == pytest.approx(expected / expected[0].sum())
