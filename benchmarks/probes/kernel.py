"""The scoring kernel against a BLAS product of the same shape. Arguments: MODEL CORPUS SIMD REPEATS."""

import json
import statistics
import sys
import timeit

import numpy as np
from threadpoolctl import threadpool_limits

import pynoise

_FILES = 20
_FRAMES = 2000
_TURNS = 40


def main(model: str, corpus: str, simd: str, repeats: str) -> None:
    bank = pynoise.Bank.load(model)
    mixtures = bank.models[0].mixtures
    recordings = (pynoise.read_audio(each.audio)[0] for each in pynoise.read_corpus(corpus)[:_FILES])
    features = np.concatenate([bank.analysis.extract(samples) for samples in recordings])[:_FRAMES]
    terms = np.hstack([features, features**2, np.ones((len(features), 1), np.float32)])
    weights = np.random.default_rng(0).standard_normal((terms.shape[1], len(mixtures)), np.float32)
    product = np.empty((len(terms), len(mixtures)), np.float32)
    contenders = (
        timeit.Timer(lambda: pynoise.core.score([mixtures], features, simd=simd)),
        timeit.Timer(lambda: np.matmul(terms, weights, out=product)),
    )
    with threadpool_limits(1, "blas"):
        turns = [[timer.timeit(2) / 2 for timer in contenders] for _ in range(_TURNS * int(repeats))]
    gigaflop = 2 * len(terms) * weights.size / 1e9
    ours, theirs = (gigaflop / statistics.median(times) for times in zip(*turns, strict=True))
    row = {
        "path": simd,
        "GFLOP/s": ours,
        "BLAS GFLOP/s": theirs,
        "% of BLAS": 100 * ours / theirs,
    }
    print(json.dumps(row))


if __name__ == "__main__":
    main(*sys.argv[1:])
