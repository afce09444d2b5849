import numpy as np
import pytest
import scipy.fft
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from pynoise import Analysis, PluginError, core

HTK = "bands=23,preemphasis=0,low_hz=0"


def read_htk(path):
    data = path.read_bytes()
    return np.frombuffer(data, ">f4", offset=12).reshape(int.from_bytes(data[:4], "big"), -1)


@pytest.fixture
def htk(shared):
    folder = shared / "formats/htk-param/kaldi"
    return folder, soundfile.read(folder / "test.wav", dtype="int16")[0].astype(np.float32)


def test_filter_bank_matches_htk(htk):
    folder, samples = htk
    expected = read_htk(folder / "test.wav.fbank_htk.1")
    found = Analysis(f"fbank:{HTK},deltas=0", 16000).extract(samples)
    assert np.all(np.abs(found - expected) <= 0.01 * expected.std(axis=0))


def test_cepstra_match_htk(htk):
    folder, samples = htk
    expected = read_htk(folder / "test.wav.fea_htk.1")
    found = Analysis(f"mfcc:{HTK},coefficients=13,lifter=22", 16000).extract(samples).reshape(-1, 3, 13)
    # HTK's c0 is larger by √2 and comes last.
    found = np.concatenate([found[..., 1:], np.sqrt(2) * found[..., :1]], axis=2).reshape(-1, 39)
    assert np.all(np.abs(found - expected) <= 0.01 * expected.std(axis=0))


def longhand(samples, rate, window, step, bands, count, preemphasis):
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), window)[::step]
    frames = frames - preemphasis * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
    size = 2 ** int(np.ceil(np.log2(window)))
    power = np.abs(np.fft.rfft(frames * np.hamming(window), size)) ** 2
    mel = np.log1p(np.fft.rfftfreq(size, 1 / rate) / 700)
    edges = np.linspace(np.log1p(64 / 700), mel[-1], bands + 2)
    filters = np.array([np.interp(mel, edges[band : band + 3], [0, 1, 0]) for band in range(bands)])
    return scipy.fft.dct(np.log(power @ filters.T), norm="ortho")[:, :count]


@pytest.mark.parametrize(
    ("spec", "rate", "settings", "dimension"),
    [
        ("mfcc:bands=23,coefficients=15", 8000, (200, 80, 23, 15, 0.97), 45),
        (
            "mfcc:bands=17,coefficients=17,deltas=0,preemphasis=0,window_ms=20,step_ms=5",
            16000,
            (320, 80, 17, 17, 0),
            17,
        ),
    ],
    ids=["burget-cernocky", "matsumoto-ubukata"],
)
def test_both_papers_front_ends_equal_longhand(spec, rate, settings, dimension):
    samples = np.random.default_rng(0).standard_normal(rate // 2).astype(np.float32)
    analysis = Analysis(spec, rate)
    expected = longhand(samples, rate, *settings)
    assert (analysis.dimension, analysis.frame_seconds) == (dimension, settings[1] / rate)
    np.testing.assert_allclose(analysis.extract(samples)[:, : expected.shape[1]], expected, atol=2e-3)


def test_the_map_to_the_spectrum_predicts_a_gain():
    samples = np.random.default_rng(0).standard_normal(4000).astype(np.float32)
    analysis = Analysis("mfcc:lifter=22,deltas=0", 8000)
    shift = analysis.extract(samples / 10) - analysis.extract(samples)
    np.testing.assert_allclose(shift, np.broadcast_to(analysis.cepstra.gain(-20), shift.shape), atol=1e-3)


def test_mean_normalisation_removes_the_level_and_the_map():
    samples = np.random.default_rng(0).standard_normal(4000).astype(np.float32)
    analysis = Analysis("mfcc:cmn=true", 8000)
    np.testing.assert_allclose(analysis.extract(samples / 10), analysis.extract(samples), atol=1e-3)
    assert analysis.cepstra is None


@pytest.mark.parametrize("length", [0, 199, 200, 1000])
def test_digital_silence_is_finite(length):
    features = Analysis("mfcc", 8000).extract(np.zeros(length, np.float32))
    assert len(features) == max(0, (length - 200) // 80 + 1)
    assert np.isfinite(features).all()


@pytest.mark.parametrize(
    "spec", ["mfcc:high_hz=5000", "mfcc:coefficients=24", "fbank:bands=128", "mfcc:step_ms=0"]
)
def test_impossible_settings_are_refused(spec):
    with pytest.raises(PluginError, match=spec.split(":")[1].split("=")[0]):
        Analysis(spec, 8000)


@given(st.lists(st.tuples(st.integers(1, 300), st.integers(0, 300)), min_size=1, max_size=6))
def test_cleaning_removes_exactly_the_long_flat_runs(layout):
    rng = np.random.default_rng(0)
    pieces = [(rng.uniform(0.1, 1, sound), np.zeros(gap)) for sound, gap in layout]
    kept = np.concatenate([np.append(sound, gap if len(gap) < 100 else []) for sound, gap in pieces])
    samples, cuts = core.clean(np.concatenate([part for piece in pieces for part in piece]), 100)
    np.testing.assert_allclose(samples, kept - kept.mean(), atol=1e-6)
    assert [length for _, length in cuts] == [gap for _, gap in layout if gap >= 100]
