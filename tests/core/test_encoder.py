"""The encoder against longhand NumPy in float64. test_simd.py repeats these tests on the slower paths."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import soxr
from encoders import random_arrays
from hypothesis import given, settings
from hypothesis import strategies as st

import pynoise
from pynoise import core

# Activations have 7 bits. With random weights that moves the features by under this share of their RMS.
ROUNDING = 0.04
SMALL = random_arrays(channels=40, hidden=70, dimension=6, taps=5, aheads=(0, 2, 4), detail=3)


def mel_powers(samples, rate):
    window, size = rate // 40, rate * 32 // 1000
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), window)[:: rate // 100]
    frames = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(window)
    mel = np.log1p(np.fft.rfftfreq(size, 1 / rate)[:-1] / 700)
    edges = np.linspace(np.log1p(60 / 700), np.log1p(7000 / 700), 42)
    filters = np.array([np.interp(mel, edges[band : band + 3], [0, 1, 0]) for band in range(40)])
    return np.maximum(np.abs(np.fft.rfft(frames, size)[:, :-1]) ** 2 @ filters.T, 1e-14)


def input_rows(powers):
    stacks = powers[np.clip(np.arange(0, len(powers), 4)[:, None] + np.arange(-2, 6), 0, len(powers) - 1)]
    rows = []
    for step, stack in enumerate(stacks):
        past = stacks[max(0, step - 63) : step + 1].mean(axis=1)
        mean, minimum = past.mean(axis=0), past.min(axis=0)
        rows.append(np.log(np.concatenate([*stack, mean, minimum]) / mean[4:29].mean() + 1e-6) / 4 + 0.5)
    return np.array(rows)


def seven_bits(rows):
    low = np.minimum(rows.min(axis=1, keepdims=True), 0)
    step = (np.maximum(rows.max(axis=1, keepdims=True), 0) - low) / 127
    return low + np.round((rows - low) / step) * step


def longhand(arrays, samples, rate, rounded=lambda rows: rows):
    def dense(name, rows):
        return rounded(rows) @ arrays[f"{name}.weight"].T * arrays[f"{name}.scale"] + arrays[f"{name}.bias"]

    def two_layers(name, rows):
        return dense(f"{name}.1", np.maximum(dense(f"{name}.0", rows), 0))

    def rms_norm(rows):
        return rows / np.sqrt((rows**2).mean(axis=1, keepdims=True) + 1e-6)

    powers = mel_powers(samples, rate)
    h = two_layers("input", input_rows(powers))
    for block in range(sum(name.endswith("taps") for name in arrays)):
        if block == arrays.get("detail.after"):
            early = dense("detail.0", rms_norm(h))
        taps, (ahead,) = arrays[f"blocks.{block}.taps"], arrays[f"blocks.{block}.ahead"]
        padded = np.pad(h, [(len(taps) - 1 - ahead, ahead), (0, 0)])
        y = sum(tap * padded[k : k + len(h)] for k, tap in enumerate(taps))
        h = h + two_layers(f"blocks.{block}", rms_norm(y))
    frames = dense("output", rms_norm(h)).reshape(2 * len(h), -1)
    if "detail.after" in arrays:
        frames = np.hstack([frames, (early + dense("detail.1", rms_norm(h))).repeat(2, axis=0)])
    return frames[: (len(powers) + 1) // 2]


def sound(count, seed=0):
    """Noise whose level and colour keep changing."""
    rng = np.random.default_rng(seed)
    knots = np.arange(0, count + 500, 500)
    gains = [np.interp(np.arange(count), knots, 10 ** rng.uniform(-3, -1, len(knots))) for _ in range(2)]
    white = rng.standard_normal(count + 7)
    return (gains[0] * white[7:] + gains[1] * np.convolve(white, np.ones(8), "valid")).astype(np.float32)


def errors(found, expected):
    """Each frame's RMS error, as a share of the features' RMS."""
    assert found.shape == expected.shape
    return np.sqrt(((found - expected) ** 2).mean(axis=1) / (expected**2).mean())


@pytest.mark.parametrize("rate", [16000, 8000])
def test_the_full_size_network_equals_longhand_within_its_rounding(rate):
    arrays, samples = random_arrays(), sound(6 * rate)
    found = errors(core.Encoder(arrays).extract(samples, rate), longhand(arrays, samples, rate))
    assert found.mean() < ROUNDING
    assert found.max() < 2 * ROUNDING


@pytest.mark.parametrize("rate", [16000, 8000])
def test_seven_bit_activations_explain_all_the_rounding(rate):
    """Most frames match closely. In the others, some activation lay at the very edge between two codes."""
    arrays = random_arrays(channels=40, hidden=70, dimension=9, taps=3, aheads=(1,))
    samples = sound(12 * rate)
    found = errors(core.Encoder(arrays).extract(samples, rate), longhand(arrays, samples, rate, seven_bits))
    assert np.quantile(found, 0.75) < 1e-5
    assert found.max() < ROUNDING


@pytest.mark.parametrize("windows", range(1, 14))
def test_the_edges_of_short_audio_equal_longhand(windows):
    samples = sound(400 + 160 * (windows - 1) + 13 * (windows - 1))
    found = core.Encoder(SMALL).extract(samples, 16000)
    assert errors(found, longhand(SMALL, samples, 16000)).max() < 2 * ROUNDING


@pytest.mark.parametrize("count", [0, 399])
def test_less_than_a_window_gives_no_frame(count):
    assert core.Encoder(SMALL).extract(sound(400)[:count], 16000).shape == (0, 9)


@settings(max_examples=40)
@given(st.sampled_from([16000, 8000]), st.lists(st.integers(0, 700) | st.integers(0, 90_000), max_size=12))
def test_any_chunking_gives_the_same_bits(rate, sizes):
    encoder, samples = core.Encoder(SMALL), sound(sum(sizes) + 1)
    stream = encoder.stream(rate)
    parts = [stream.feed(chunk) for chunk in np.split(samples, np.cumsum(sizes, dtype=int))]
    np.testing.assert_array_equal(np.concatenate([*parts, stream.finish()]), encoder.extract(samples, rate))


def test_a_step_comes_as_soon_as_its_look_ahead_is_heard():
    stream, samples = core.Encoder(SMALL).stream(16000), sound(16000)
    needed = 400 + 160 * (4 * 6 + 5)
    assert len(stream.feed(samples[: needed - 1])) == 0
    assert len(stream.feed(samples[needed - 1 : needed])) == 2


@pytest.mark.parametrize(("rate", "steps"), [(16000, 1), (16000, 37), (8000, 130)])
def test_a_late_start_gives_the_same_bits_after_the_history(rate, steps):
    encoder, samples = core.Encoder(SMALL), sound(10 * rate)
    assert encoder.history == 64 + 4 + 2 + 0
    whole = encoder.extract(samples, rate)[2 * steps :]
    part = encoder.extract(samples[steps * rate // 25 :], rate)
    np.testing.assert_array_equal(part[2 * encoder.history :], whole[2 * encoder.history :])
    assert not np.array_equal(part[2 * 63 :], whole[2 * 63 :])


def test_telephone_audio_is_close_to_itself_upsampled():
    speech, rate = soundfile.read(pynoise.SAMPLE, dtype="float32")
    # As on a telephone line, nothing lies close to 4 kHz, where resampling is not exact.
    narrow = soxr.resample(soxr.resample(speech, rate, 7200), 7200, 8000)
    encoder = core.Encoder(random_arrays())
    found = errors(encoder.extract(narrow, 8000), encoder.extract(soxr.resample(narrow, 8000, 16000), 16000))
    assert found.mean() < 1.5 * ROUNDING


def test_the_level_does_not_matter():
    encoder, samples = core.Encoder(SMALL), sound(16000)
    np.testing.assert_array_equal(encoder.extract(samples * 2**15, 16000), encoder.extract(samples, 16000))


def test_digital_silence_beside_the_loudest_audio_is_finite():
    samples = np.concatenate([np.zeros(8000), np.sign(sound(8000)) * 1e9, np.zeros(64000)])
    assert np.isfinite(core.Encoder(SMALL).extract(samples, 16000)).all()


def test_a_pickle_keeps_the_arrays_as_they_were_given():
    arrays, samples = {name: array.copy() for name, array in SMALL.items()}, sound(8000)
    encoder = core.Encoder(arrays)
    arrays["output.bias"] += 1
    copy = pickle.loads(pickle.dumps(encoder))
    np.testing.assert_array_equal(copy.extract(samples, 16000), encoder.extract(samples, 16000))


def test_threads_share_one_encoder():
    encoder, sounds = core.Encoder(SMALL), [sound(32000, seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for samples, found in zip(sounds, pool.map(encoder.extract, sounds, [16000] * 8), strict=True):
            np.testing.assert_array_equal(found, encoder.extract(samples, 16000))


def test_a_stream_survives_bad_samples_and_ends_once():
    encoder, samples = core.Encoder(SMALL), sound(16000)
    stream = encoder.stream(16000)
    first = stream.feed(samples[:9000])
    with pytest.raises(ValueError, match="samples must be finite"):
        stream.feed([0.0, np.nan])
    found = np.concatenate([first, stream.feed(samples[9000:]), stream.finish()])
    np.testing.assert_array_equal(found, encoder.extract(samples, 16000))
    for call in (stream.finish, lambda: stream.feed(samples)):
        with pytest.raises(ValueError, match="has finished"):
            call()


def test_other_sample_rates_are_refused():
    with pytest.raises(ValueError, match="16000 or 8000, not 44100"):
        core.Encoder(SMALL).extract(sound(8000), 44100)


DAMAGE = {
    "shorter": lambda array: array[:-1] if array.ndim == 1 else array[:, :-1],
    "empty": lambda array: array[:0],
    "another rank": lambda array: array[None],
    "not a number": lambda array: array * np.nan,
    "text": lambda array: array.astype(str),
    "out of range": lambda array: np.full_like(array, 1e30 if array.dtype.kind == "f" else -128),
}


@pytest.mark.parametrize("damage", [*DAMAGE, "missing"])
def test_each_damaged_array_is_refused_by_name(damage):
    for name, array in SMALL.items():
        arrays = {key: value for key, value in SMALL.items() if key != name}
        if damage != "missing":
            arrays[name] = DAMAGE[damage](array)
        # Without `detail.after`, the message names the arrays that are left over.
        with pytest.raises(ValueError, match="detail" if name.startswith("detail") else name):
            core.Encoder(arrays)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"blocks.0.ahead": np.array([5])}, "less than the 5 rows"),
        ({"detail.after": np.array([3])}, "less than the 3 blocks"),
        ({"output.weight": SMALL["output.weight"].astype(int)}, "int8"),
        ({name: array[:-1] for name, array in SMALL.items() if "output" in name}, "two frames"),
        ({"blocks.7.taps": SMALL["blocks.0.taps"]}, "blocks.7.taps is no part"),
    ],
)
def test_inconsistent_arrays_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        core.Encoder(SMALL | changes)


def test_weights_that_give_huge_features_are_refused():
    huge = {"output.scale": np.full(12, 1e9)}
    with pytest.raises(ValueError, match="encoder's arrays give must be finite"):
        core.Encoder(SMALL | huge).extract(sound(8000), 16000)
