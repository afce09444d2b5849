"""The other tests reach only the fastest instruction set. Here the numerical ones run on the rest."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pynoise import core

NUMERICAL = [
    Path(__file__).parents[1] / f"{name}.py"
    for name in (
        "confidence/test_features",
        "core/test_core",
        "core/test_encoder",
        "core/test_features",
        "core/test_gaussians",
        "plugins/test_pmc",
        "plugins/test_vts",
    )
]
SCORE = """
import numpy as np, sys
from pynoise import core
rng = np.random.default_rng(0)
model = core.Mixtures(rng.normal(size=(64, 9)), np.ones((64, 9)) * 0.7, np.ones(64) / 64, [0] * 64)
frames = rng.normal(size=(500, 9))
assert (core.score([model], frames) == core.score([model], frames, simd=sys.argv[1])).all()
"""


@pytest.mark.parametrize("simd", core.simd_paths()[1:])
def test_the_numerical_tests_pass_on_a_slower_path(simd):
    environment = os.environ | {"PYNOISE_SIMD": simd}
    # The portable path rounds differently, which shows that the variable is heeded.
    subprocess.run([sys.executable, "-c", SCORE, simd], env=environment, check=True)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *NUMERICAL]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
