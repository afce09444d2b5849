"""Damaged model files and bad arguments give the documented errors, and never a panic or a hang."""

# ruff: noqa: C408

import contextlib
import faulthandler
import functools
import json
import math
import operator

import numpy as np
import pytest
import safetensors.numpy
from encoders import random_arrays
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import RATE, say

import pynoise
from pynoise import core
from pynoise.model.storage import checksum

SPEECH = say(["up", "down"], np.random.default_rng(0))[0]
NUMBERS = [0, -1, 1, 2, 1000, 2**24 - 1, 2**31, 2**62, 2**63 - 1, 2**64 - 1, 2**70]
NUMBERS += [0.5, -0.5, 1e-45, 1e-30, 1e30, -1e30, 3e38, -3e38, 1.7e308, -1.7e308]
NOT_FINITE = [math.nan, math.inf, -math.inf]
STRANGERS = [None, True, "", "x", "<sil>", [], {}, [[]], [1, [2]], ["x"], {"x": 1}]


@pytest.fixture(autouse=True)
def watchdog():
    """A loop in the core ignores signals, so a hang ends the process."""
    faulthandler.dump_traceback_later(300, exit=True, file=2)
    yield
    faulthandler.cancel_dump_traceback_later()


def spoilt_arrays(array):
    """Every way in which we damage one array."""
    array = np.atleast_1d(array)
    yield from (array[:0], array[1:], array[..., :0], array[..., 1:], array[None], array.T, array.ravel())
    yield from (array[::-1], np.concatenate([array, array]), np.zeros_like(array), np.array(1.0))
    yield from (
        array.astype(dtype) for dtype in (bool, np.int8, np.uint64, np.float16, np.float64, np.complex64)
    )
    if array.dtype.kind in "iu":
        limits = np.iinfo(array.dtype)
        values = [min(max(value, limits.min), limits.max) for value in (-1, 0, 1000, 2**31, limits.max)]
    else:
        values = [*NOT_FINITE, 0, -1, 1e-45, 1e18, 3e38, -3e38]
    for value in values:
        yield np.full_like(array, value)
        yield np.where(
            np.arange(array.size).reshape(array.shape) == array.size - 1, array.dtype.type(value), array
        )


def spoilt(value):
    """Damaged forms of an argument: as a whole, and in its first part."""
    yield from STRANGERS
    if isinstance(value, np.ndarray):
        yield from spoilt_arrays(value)
    elif isinstance(value, list | tuple):
        yield from (value[1:], value * 2)
        for place in range(len(value) if isinstance(value, tuple) else 1):
            yield from (
                type(value)([*value[:place], bad, *value[place + 1 :]]) for bad in spoilt(value[place])
            )
    elif isinstance(value, dict):
        yield from (damaged for bad in NUMBERS + NOT_FINITE for damaged in ({bad: 0.0}, {0: bad}))
    else:
        yield from NUMBERS + NOT_FINITE
        yield from MISFITS.get(type(value), ())


# Model files


class _File(bytes):
    def __repr__(self):
        return f"<{len(self)} bytes>"  # Hypothesis prints each argument


@pytest.fixture(scope="module")
def whole(compensated):
    """A model file with every optional part."""
    bank = compensated
    models = [model.with_learned("mine", {"table": np.ones(3)}) for model in bank.models]
    return _File(bank.with_models(models).to_bytes())


@pytest.fixture(scope="module")
def decodes_or_is_refused(tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "damaged.model"

    def attempt(data):
        path.write_bytes(data)
        try:
            recognizer = pynoise.Recognizer(path)
        except pynoise.ModelError as error:
            return path.name in str(error)
        try:
            result = recognizer.recognize(SPEECH, RATE)
        except pynoise.PynoiseError:
            return True
        return math.isfinite(result.score) and all(0 <= (word.confidence or 0) <= 1 for word in result.words)

    return attempt


def header_end(data):
    return 8 + int.from_bytes(data[:8], "little")


def parts_of(data):
    return json.loads(
        json.loads(data[8 : header_end(data)])["__metadata__"]["pynoise"]
    ), safetensors.numpy.load(data)


def joined(header, tensors):
    tensors = {name: np.array(tensor, order="C") for name, tensor in tensors.items()}
    tensors.pop("checksum", None)  # a true one lets the damage through to the checks behind it
    text = json.dumps(header)
    return safetensors.numpy.save(tensors | {"checksum": checksum(text, tensors)}, {"pynoise": text})


def places_in(tree, place=()):
    """The path to every value in JSON, but to only the first of a list's items."""
    keys = tree if isinstance(tree, dict) else range(len(tree))[:1] if isinstance(tree, list) else ()
    for key in keys:
        yield (*place, key)
        yield from places_in(tree[key], (*place, key))


@given(data=st.data())
def test_a_truncated_file(whole, decodes_or_is_refused, data):
    assert decodes_or_is_refused(whole[: data.draw(st.integers(0, len(whole) - 1))])


@settings(max_examples=100)
@given(data=st.data())
def test_flipped_bits(whole, decodes_or_is_refused, data):
    damaged = bytearray(whole)
    places = st.integers(0, header_end(whole)) | st.integers(header_end(whole), len(whole) - 1)
    for place, bit in data.draw(st.lists(st.tuples(places, st.integers(0, 7)), min_size=1, max_size=3)):
        damaged[place] ^= 1 << bit
    assert decodes_or_is_refused(damaged)


@settings(max_examples=200)
@given(data=st.data())
def test_a_changed_header(whole, decodes_or_is_refused, data):
    header, tensors = parts_of(whole)
    *way, key = data.draw(st.sampled_from(list(places_in(header))))
    parent = functools.reduce(operator.getitem, way, header)
    if data.draw(st.integers(0, 9)):
        parent[key] = data.draw(st.sampled_from(NUMBERS + NOT_FINITE + STRANGERS))
    else:
        del parent[key]
    assert decodes_or_is_refused(joined(header, tensors))


@given(data=st.data())
def test_changed_options_of_the_front_end(whole, decodes_or_is_refused, data):
    header, tensors = parts_of(whole)
    name, options = header["front_end"].split(":")
    options = dict(option.split("=") for option in options.split(","))
    options[data.draw(st.sampled_from(list(options)))] = data.draw(st.sampled_from(NUMBERS + NOT_FINITE))
    header["front_end"] = f"{name}:{','.join(f'{option}={value}' for option, value in options.items())}"
    assert decodes_or_is_refused(joined(header, tensors))


@settings(max_examples=200)
@given(data=st.data())
def test_a_changed_tensor(whole, decodes_or_is_refused, data):
    header, tensors = parts_of(whole)
    name = data.draw(st.sampled_from(sorted(tensors)))
    with np.errstate(over="ignore"):
        forms = list(spoilt_arrays(tensors.pop(name)))
    if form := data.draw(st.integers(0, len(forms))):
        tensors[name] = forms[form - 1]
    assert decodes_or_is_refused(joined(header, tensors))


def test_the_whole_file_decodes(whole, tmp_path):
    (tmp_path / "whole.model").write_bytes(whole)
    assert pynoise.Recognizer(tmp_path / "whole.model", reject=0).recognize(SPEECH, RATE).text == "up down"


def test_a_judge_whose_sums_would_overflow(whole, decodes_or_is_refused):
    header, tensors = parts_of(whole)
    tensors["confidence/word.hidden"] = np.full(tensors["confidence/word.hidden"].shape, 1.7e308)
    assert decodes_or_is_refused(joined(header, tensors))


@pytest.mark.parametrize("dtype", ["BF16", "F8_E4M3"])
def test_a_type_that_numpy_lacks(whole, decodes_or_is_refused, dtype):
    index = json.loads(whole[8 : header_end(whole)])
    index["0/weights"]["dtype"] = dtype
    index["0/weights"]["shape"][0] *= 2 if dtype == "BF16" else 4
    text = json.dumps(index).encode()
    assert decodes_or_is_refused(len(text).to_bytes(8, "little") + text + whole[header_end(whole) :])


# The core

rng = np.random.default_rng(0)
FEATURES = rng.standard_normal((12, 4), np.float32)
SAMPLES = rng.standard_normal(600, np.float32)
GAUSSIANS = dict(
    means=FEATURES[:4],
    variances=FEATURES[4:8] ** 2 + 1,
    weights=np.array([0.5, 0.5, 1, 1]),
    states=np.array([0, 0, 1, 2]),
)
SHAPES = dict(state_counts=np.array([1, 2]), transitions=np.tile([0.5, 0.5, 0], (3, 1)))
NOISE = dict(noise_mean=np.zeros(2), noise_variance=np.ones(4), channel=np.zeros(2))
BANDS = dict(sample_rate=8000, window=200, step=80, preemphasis=0.97, bands=3, low_hz=64, high_hz=4000)
BANDS |= dict(deltas=1, delta_reach=2, projection=np.eye(2, 3))
MODEL, HMMS, CEPSTRA = core.Mixtures(**GAUSSIANS), core.WordHmms(**SHAPES), core.Cepstra(np.eye(2, 3))
ARCS = dict(arcs=[(0, 0, 1, 0.0, 0), (0, 0, 0, 0.0, 0)], starts={0: 0.0}, finals={0: 0.0})
GRAPH, ENVIRONMENT, VTS = core.Graph(HMMS, **ARCS), core.Environment(**NOISE), core.Vts(CEPSTRA)
SCORES, ALIGNED = core.score([MODEL], FEATURES), np.arange(12) % 3
SEEN, PATH = core.statistics(MODEL, FEATURES, ALIGNED), GRAPH.viterbi(SCORES)

ENCODER = core.Encoder(random_arrays(32, 64, 8, 3, (1, 0)))

SMALL = core.Mixtures([[0.0]], [[1.0]], [1.0], [0])
LONG = core.Graph(core.WordHmms([7], [[0.5, 0.5, 0]] * 7), [(0, 0, 0, 0.0, 1)], {0: 0.0}, {0: 0.0})
MISFITS = {
    core.Mixtures: [SMALL, core.Mixtures(FEATURES, FEATURES**2 + 1, np.ones(12), np.arange(12))],
    core.WordHmms: [core.WordHmms([1], [[0.5, 0.5, 0]])],
    core.Graph: [LONG, core.Graph(HMMS, [(0, 0, 1, 0.0, 3)], {0: 0.0}, {0: 0.0})],
    core.Path: [LONG.viterbi(np.zeros((12, 14))), GRAPH.viterbi(SCORES[:3])],
    core.Cepstra: [core.Cepstra(np.eye(3)), core.Cepstra(np.eye(4))],
    core.Vts: [core.Vts(core.Cepstra(np.eye(3))), core.Vts(core.Cepstra(np.eye(4)))],
    core.Environment: [core.Environment([0.0], [1.0]), core.Environment([], [])],
    core.Statistics: [core.statistics(SMALL, [[0.0]], [0])],
}


def use_mixtures(**arguments):
    model = core.Mixtures(**arguments)
    return (
        core.score([model], FEATURES),
        core.pmc(model, CEPSTRA, ENVIRONMENT),
        VTS.compensate(model, ENVIRONMENT),
    )


def use_graph(**arguments):
    graph = core.Graph(**arguments)
    return graph.viterbi(SCORES), graph.posteriors(SCORES), graph.alternatives(SCORES, 3)


def use_cepstra(forward):
    cepstra = core.Cepstra(forward)
    return (
        cepstra.inverse,
        core.pmc(MODEL, cepstra, ENVIRONMENT),
        core.Vts(cepstra).compensate(MODEL, ENVIRONMENT),
    )


def use_environment(**arguments):
    environment = core.Environment(**arguments)
    with contextlib.suppress(ValueError):
        core.pmc(MODEL, CEPSTRA, environment)
    return VTS.reestimate(MODEL, SEEN, environment, np.zeros(2), np.ones(2)), VTS.compensate(
        MODEL, environment
    )


IN_NOISE = dict(model=MODEL, environment=ENVIRONMENT)
CORPUS = dict(model=MODEL, features=[FEATURES], graphs=[GRAPH], jobs=1)
SOUND = (np.sin(np.arange(900)), 8000, 0.01, 0.01, core.VoicingMeter(8000))

CALLS = {
    "FilterBank": (lambda **arguments: core.FilterBank(**arguments).extract(SAMPLES), BANDS),
    "FilterBank.extract": (core.FilterBank(**BANDS).extract, dict(samples=SAMPLES)),
    "clean": (core.clean, dict(samples=SAMPLES, shortest=10)),
    "levels": (core.levels, dict(samples=SAMPLES, block=100)),
    "quiet_moments": (core.quiet_moments, dict(features=FEATURES, loudness=np.ones(2), share=0.5)),
    "quiet_frames": (core.quiet_frames, dict(features=FEATURES, loudness=np.ones(2), share=0.5)),
    "Encoder": (ENCODER.extract, dict(samples=SAMPLES, sample_rate=8000)),
    "EncoderStream": (
        lambda samples, sample_rate: ENCODER.stream(sample_rate).feed(samples),
        dict(samples=SAMPLES, sample_rate=8000),
    ),
    "score_uncertain": (
        core.score_uncertain,
        dict(models=[MODEL], features=FEATURES, uncertainty=FEATURES**2),
    ),
    "gaussian_posteriors": (core.gaussian_posteriors, dict(model=MODEL, features=FEATURES, states=ALIGNED)),
    "Mixtures": (use_mixtures, GAUSSIANS),
    "score": (
        core.score,
        dict(models=[MODEL], features=FEATURES, wanted=np.ones(3, bool), jobs=1, simd=None),
    ),
    "statistics": (
        lambda **arguments: core.statistics(**arguments).residuals,
        dict(model=MODEL, features=FEATURES, states=ALIGNED),
    ),
    "WordHmms": (lambda **arguments: use_graph(hmms=core.WordHmms(**arguments), **ARCS), SHAPES),
    "Graph": (use_graph, dict(hmms=HMMS, **ARCS)),
    "Graph.viterbi": (GRAPH.viterbi, dict(scores=SCORES, beam=10.0)),
    "Graph.alternatives": (GRAPH.alternatives, dict(scores=SCORES, count=3, beam=10.0, ignored=[0])),
    "Graph.posteriors": (GRAPH.posteriors, dict(scores=SCORES)),
    "word_features": (
        core.word_features,
        dict(
            scores=SCORES,
            columns=np.arange(3),
            paths=(PATH, PATH),
            background=([0], [1]),
            sound=SOUND,
            sentences=[[(2, 9, 2, False)]],
            around=(2, 0.0, 0.5, 0),
        ),
    ),
    "OnlineDecoder": (
        lambda **arguments: core.OnlineDecoder(**arguments).advance(SCORES, []),
        dict(graph=GRAPH, pauses=[0], beam=10.0),
    ),
    "OnlineDecoder.advance": (
        lambda **arguments: core.OnlineDecoder(GRAPH, [0]).advance(**arguments),
        dict(scores=SCORES, rules=[(True, 2, 1.0, 3)]),
    ),
    "VoicingMeter": (
        lambda sample_rate, samples: core.VoicingMeter(sample_rate).measure(samples),
        dict(sample_rate=8000, samples=np.sin(np.arange(900))),
    ),
    "Classifier": (
        lambda rows, **weights: core.Classifier(**weights).probabilities(rows),
        dict(hidden=np.ones((3, 2)), output=np.ones(3), rows=FEATURES[:, :2]),
    ),
    "Path": (
        lambda **arguments: core.word_features(
            SCORES,
            range(3),
            (core.Path(**arguments), PATH),
            ([0], [1]),
            SOUND,
            [[(2, 9, 2, False)]],
            (2, 0, 0, 0),
        ),
        dict(score=0.0, steps=PATH.steps, models=PATH.models, states=PATH.states),
    ),
    "Statistics": (
        lambda **arguments: VTS.reestimate(
            MODEL, core.Statistics(**arguments), ENVIRONMENT, np.zeros(2), np.ones(2)
        ),
        dict(
            model=MODEL,
            occupancy=SEEN.occupancy,
            residuals=SEEN.residuals,
            squared_residuals=SEEN.squared_residuals,
        ),
    ),
    "baum_welch": (core.baum_welch, CORPUS),
    "Cepstra": (use_cepstra, dict(forward=np.eye(2, 3))),
    "Cepstra.gain": (CEPSTRA.gain, dict(decibels=3.0)),
    "Environment": (use_environment, NOISE),
    "pmc": (core.pmc, dict(**IN_NOISE, cepstra=CEPSTRA, levels=[(0.0, 1.0)], jobs=1)),
    "Vts": (
        lambda **arguments: core.Vts(**arguments).compensate(**IN_NOISE),
        dict(cepstra=CEPSTRA, phase=1.0),
    ),
    "Vts.compensate": (VTS.compensate, dict(**IN_NOISE, jobs=1)),
    "Vts.reestimate": (
        VTS.reestimate,
        dict(**IN_NOISE, statistics=SEEN, prior_mean=np.zeros(2), prior_precision=np.ones(2), steps=1),
    ),
    "adapt": (
        core.adapt,
        dict(
            **CORPUS,
            vts=VTS,
            environments=[ENVIRONMENT],
            prior_means=np.zeros((1, 2)),
            prior_precision=np.ones(2),
        ),
    ),
}


def escapes(call, arguments):
    """What the call raises beyond the documented errors. A panic is not an `Exception`."""
    try:
        with np.errstate(all="ignore"):
            call(**arguments)
    except (ValueError, TypeError, OverflowError):
        pass
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return error
    return None


def test_every_call_of_the_core_is_tried():
    assert set(core.__all__) - CALLS.keys() == {"simd_paths", "word_feature_names"}  # they take no arguments


@pytest.mark.parametrize("name", CALLS)
def test_each_bad_argument(name):
    call, good = CALLS[name]
    call(**good)
    outcomes = ((key, bad, escapes(call, good | {key: bad})) for key in good for bad in spoilt(good[key]))
    assert [outcome for outcome in outcomes if outcome[-1]] == []


@pytest.mark.parametrize("name", [name for name, (_, good) in CALLS.items() if len(good) > 1])
@given(data=st.data())
def test_two_bad_arguments(name, data):
    call, good = CALLS[name]
    keys = data.draw(st.permutations(list(good)))[:2]
    assert (
        escapes(call, good | {key: data.draw(st.sampled_from(list(spoilt(good[key])))) for key in keys})
        is None
    )
