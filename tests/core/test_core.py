"""The Python face of the core. Its mathematics is tested in Rust."""

import pickle

import numpy as np
import pytest
import scipy.special
import scipy.stats

from pynoise import core

RNG = np.random.default_rng(0)
MEANS, VARIANCES = RNG.normal(size=(5, 3)), RNG.uniform(0.5, 2, (5, 3))
WEIGHTS, STATES = np.array([0.3, 0.7, 1, 0.5, 0.5]), np.array([0, 0, 1, 2, 2])
MODEL = core.Mixtures(MEANS, VARIANCES, WEIGHTS, STATES)
FEATURES = RNG.normal(size=(70, 3))
HMMS = core.WordHmms([1, 2], [[0.5, 0.5, 0]] * 3)
GRAPH = core.Graph(HMMS, [(0, 1, 0, 0.0, 0), (1, 2, 1, 0.0, 0)], {0: 0.0}, {2: 0.0})


@pytest.mark.parametrize("simd", core.simd_paths())
def test_scores_equal_scipy(simd):
    densities = scipy.stats.norm.logpdf(FEATURES[:, None], MEANS, np.sqrt(VARIANCES)).sum(axis=2) + np.log(
        WEIGHTS
    )
    expected = np.stack(
        [scipy.special.logsumexp(densities[:, state == STATES], axis=1) for state in range(3)], 1
    )
    np.testing.assert_allclose(core.score([MODEL], FEATURES, simd=simd), expected, rtol=1e-5)


def test_any_memory_layout_gives_the_same_scores():
    features = FEATURES.astype(np.float32)
    unaligned = np.frombuffer(b"x" + features.tobytes(), np.float32, offset=1).reshape(features.shape)
    for form in (
        np.asfortranarray(features),
        np.repeat(features, 2, 1)[:, ::2],
        features.astype(">f4"),
        unaligned,
    ):
        np.testing.assert_array_equal(core.score([MODEL], form), core.score([MODEL], features.tolist()))


def test_a_path_has_timed_arcs_and_each_frames_state():
    scores = np.full((6, 3), -9.0)
    scores[range(6), [0, 0, 1, 1, 1, 2]] = 0
    path = GRAPH.viterbi(scores)
    assert path.steps == [(0, 0, 2), (1, 2, 6)]
    assert path.states.tolist() == [0, 0, 1, 1, 1, 2]
    assert path.score == pytest.approx(6 * np.log(0.5))
    assert GRAPH.viterbi(scores[:2]) is None
    assert GRAPH.posteriors(scores)[1].argmax(axis=1).tolist() == path.states.tolist()


def test_statistics_are_residuals_from_the_means():
    seen = core.statistics(MODEL, FEATURES, np.ones(70, int))
    np.testing.assert_allclose(seen.occupancy, [0, 0, 70, 0, 0], atol=1e-3)
    np.testing.assert_allclose(seen.residuals[2], (FEATURES - MEANS[2]).sum(axis=0), rtol=1e-4)
    np.testing.assert_allclose(seen.squared_residuals[2], ((FEATURES - MEANS[2]) ** 2).sum(axis=0), rtol=1e-4)


def test_mixtures_survive_pickling():
    np.testing.assert_array_equal(
        core.score([pickle.loads(pickle.dumps(MODEL))], FEATURES), core.score([MODEL], FEATURES)
    )


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("means", lambda: core.Mixtures(MEANS[0], VARIANCES, WEIGHTS, STATES)),
        ("means", lambda: core.Mixtures(MEANS * np.nan, VARIANCES, WEIGHTS, STATES)),
        ("variances", lambda: core.Mixtures(MEANS, -VARIANCES, WEIGHTS, STATES)),
        ("variances", lambda: core.Mixtures(MEANS, VARIANCES[1:], WEIGHTS, STATES)),
        ("weights", lambda: core.Mixtures(MEANS, VARIANCES, "heavy", STATES)),
        ("states", lambda: core.Mixtures(MEANS, VARIANCES, WEIGHTS, STATES[::-1])),
        ("states", lambda: core.Mixtures(MEANS, VARIANCES, WEIGHTS, STATES + 0.5)),
        ("features", lambda: core.score([MODEL], FEATURES[:, :2])),
        ("features", lambda: core.score([MODEL], FEATURES * np.inf)),
        ("models", lambda: core.score([], FEATURES)),
        ("simd", lambda: core.score([MODEL], FEATURES, simd="mmx")),
        ("states", lambda: core.statistics(MODEL, FEATURES, np.full(70, 3))),
        ("states", lambda: core.statistics(MODEL, FEATURES, np.full(70, -1))),
        ("transitions", lambda: core.WordHmms([2], [[0.5, 0.5, 0]])),
        ("arcs", lambda: core.Graph(HMMS, [(0, 1, 2, 0.0, 0)], {0: 0}, {1: 0})),
        ("arcs", lambda: core.Graph(HMMS, [(-1, 1, 0, 0.0, 0)], {0: 0}, {1: 0})),
        ("finals", lambda: core.Graph(HMMS, [], {0: 0}, {})),
        ("scores", lambda: GRAPH.viterbi(np.zeros((5, 2)))),
        ("scores", lambda: GRAPH.viterbi(np.full((5, 3), np.nan))),
        ("beam", lambda: GRAPH.viterbi(np.zeros((5, 3)), beam=-1)),
        ("graphs", lambda: core.baum_welch(MODEL, [FEATURES], [])),
    ],
)
def test_a_bad_argument_is_named(name, call):
    with pytest.raises((ValueError, TypeError), match=name):
        call()
