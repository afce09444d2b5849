"""Encoders with random weights."""

import numpy as np


def random_arrays(channels=256, hidden=512, dimension=96, taps=7, aheads=(2, 1, 1, 1, 1, 0, 0, 0), detail=0):
    rng, arrays = np.random.default_rng(0), {}

    def dense(name, inputs, outputs):
        arrays[f"{name}.weight"] = rng.integers(-127, 128, (outputs, inputs), np.int8)
        arrays[f"{name}.scale"] = np.float32(rng.uniform(0.5, 1.5, outputs) / (73 * inputs**0.5))
        arrays[f"{name}.bias"] = np.float32(rng.normal(0, 0.1, outputs))

    dense("input.0", 400, hidden)
    dense("input.1", hidden, channels)
    for block, ahead in enumerate(aheads):
        arrays[f"blocks.{block}.taps"] = np.float32(rng.normal(0, 0.4, (taps, channels)))
        arrays[f"blocks.{block}.ahead"] = np.array([ahead])
        dense(f"blocks.{block}.0", channels, hidden)
        dense(f"blocks.{block}.1", hidden, channels)
    dense("output", channels, 2 * dimension)
    if detail:
        dense("detail.0", channels, detail)
        dense("detail.1", channels, detail)
        arrays["detail.after"] = np.array([1])
    return arrays
