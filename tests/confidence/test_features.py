"""The features of the rule of belief, worked out by hand."""

import math

import numpy as np
import pytest
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from pynoise import SAMPLE, core, read_audio
from pynoise.confidence.features import NAMES

SILENCE, FILLER = 0, 1


def features(frames, words, pause, filler_states=(FILLER,), samples=(), rate=8000, meter=None):
    """A frame, of 10 ms, is its state on the path and the scores of that, silence, the filler and a rival."""
    scores = np.full((len(frames), 8), -99, np.float32)
    for row, (state, own, silence, filler, rival) in zip(scores, frames, strict=True):
        row[[SILENCE, FILLER, 7, state]] = silence, filler, rival, own
    states, models = [frame[0] for frame in frames], [0] * len(frames)
    paths = core.Path(0, [], models, states), core.Path(0, [], models, [7] * len(frames))
    sound, background = (np.float32(samples), rate, 0, 0.01, meter), ([SILENCE], filler_states)
    words = [word if len(word) == 4 else (*word, 1, False) for word in words]
    rows = core.word_features(scores, range(8), paths, background, sound, [words], (pause, 0.25, 0.75, 7))
    return [dict(zip(NAMES, row, strict=True)) for row in rows]


def of_sound(samples, rate, words):
    """The features of `words`, which are spans of frames in `samples`."""
    frames = [(2, 3, -9, 0, 3)] * words[-1][1]
    return features(frames, words, 0, samples=samples, rate=rate, meter=core.VoicingMeter(rate))


QUIET, TALK = (SILENCE, 0, 0, -5, 0), (SILENCE, -6, -6, 0, -6)


def test_each_feature_of_a_word():
    word = [(2, 4, -9, 0, 4), (2, 4, -9, 0, 4), (2, 4, -9, 0, 4), (3, -2, -9, 0, 8), (4, -6, -1, -3, -6)]
    (found,) = features([QUIET, *word, QUIET], [(1, 6, 4, True)], 2)
    ratios = {
        "state_fit": (4 - 2 - 5) / 3,
        "frame_fit": (12 - 2 - 5) / 5,
        "weakest_pair": (-2 - 5) / 2,
        "weakest_four": (4 - 2 - 5) / 3,
        "vocabulary_gap": 10 / 5,
        "word_over_silence": (3 * 13 + 7 - 5) / 5,
        "filler_over_silence": (4 * 9 - 2) / 5,
        "sentence_fit": (4 - 2 - 5) / 3,
        "speech_between": 0,
        "speech_beside": 0,
        "rival_fit": (-10 - 5) / 5,
        "sentence_rival_fit": (-10 - 5) / 5,
        "talk_before": 7 / 10,
    }
    sizes = {"log_states": 3, "log_frames_per_state": 5 / 3, "log_sentence_states": 3, "skipping": 4 / 3}
    expected = {name: math.asinh(x) for name, x in ratios.items()} | {
        name: math.log(x) for name, x in sizes.items()
    }
    expected |= {"speech_before": 0.25, "speech_after": 0.75, "weak": 1}
    assert found == pytest.approx(dict.fromkeys(NAMES, 0) | expected, abs=1e-5)


def test_loudness_is_that_of_a_word_among_its_neighbours_and_of_the_speech_beside_them():
    word = [(2, 3, -9, 0, 3)] * 10
    frames = [TALK, QUIET, *word, *word, QUIET, QUIET, TALK]
    amplitudes = [2, 9, *[1] * 10, *[0.5] * 6, *[0.1] * 4, 9, 9, 9]
    loud, faint = features(frames, [(2, 12), (12, 22)], 2, samples=np.repeat(amplitudes, 80))
    assert [loud["level"], faint["level"]] == pytest.approx([0, 20 * math.log10(0.5) / 5], abs=1e-5)
    assert loud["energy_beside"] == pytest.approx(math.asinh(30 * 4 / (10 + 6 * 0.25 + 4 * 0.01)))


@pytest.mark.parametrize(("pause", "beside"), [(0, 0), (2, 2), (3, 3)])
def test_speech_counts_against_a_sentence_until_a_pause_parts_them(pause, beside):
    word = [(2, 3, -9, 0, 3)] * 5
    frames = [TALK, QUIET, QUIET, TALK, QUIET, *word, TALK, *word, TALK, *[QUIET] * 50]
    for found in features(frames, [(5, 10), (11, 16)], pause):
        assert found["speech_beside"] == pytest.approx(math.asinh(10 * beside / 10))
        assert found["speech_between"] == pytest.approx(math.asinh(10 * 1 / 10))


def test_speech_is_near_only_the_words_that_it_lies_between():
    word = [(2, 3, -9, 0, 3)] * 5
    frames = [TALK, *word, TALK, QUIET, TALK, *word, TALK, *word, *word, TALK]
    found = features(frames, [(1, 6), (9, 14), (15, 20), (20, 25)], 5)
    assert [2 * math.sinh(word["speech_near"]) for word in found] == pytest.approx([2, 3, 1, 0])


@pytest.mark.parametrize(("pause", "expected"), [(100, 30 + 7), (190, 10), (200, 0)])
def test_talk_counts_for_two_seconds_and_the_vocabulary_does_not(pause, expected):
    command = (SILENCE, -6, -6, 0, 4)
    frames = [*[TALK] * 30, *[command] * 20, *[QUIET] * (pause - 20), (2, 3, -9, 0, 3)]
    (found,) = features(frames, [(len(frames) - 1, len(frames))], 5)
    assert 10 * math.sinh(found["talk_before"]) == pytest.approx(expected, abs=1e-4)


def test_the_sentences_rival_fit_weighs_each_frame_equally():
    first, second = features([(2, 0, -9, 5, 4), *[(3, 0, -9, 5, 1)] * 3], [(0, 1), (1, 4)], 1)
    assert [first["rival_fit"], second["rival_fit"]] == pytest.approx([math.asinh(-4), math.asinh(-1)])
    assert first["sentence_rival_fit"] == second["sentence_rival_fit"] == pytest.approx(math.asinh(-7 / 4))


def test_with_no_filler_the_best_state_is_the_background():
    (found,) = features([(2, 1, -9, -9, 4)] * 3, [(0, 3)], 1, filler_states=())
    assert [found["frame_fit"], found["filler_over_silence"]] == pytest.approx(
        [math.asinh(-3), math.asinh(13)]
    )


@pytest.mark.parametrize(("decibels", "expected"), [(25, 21), (60, 30)])
def test_the_snrs_are_those_of_the_sound_near_the_sentence(decibels, expected):
    """`core.levels` takes the loud blocks to lie 4 dB above all speech."""
    samples = np.random.default_rng(0).normal(0, 1e-4, 80_000).astype(np.float32)
    samples[40_000:48_000] *= 10 ** (decibels / 20)
    (near,) = of_sound(samples, 8000, [(500, 600)])
    assert 5 * np.sinh([near["snr"], near["slow_snr"]]) == pytest.approx([expected] * 2, abs=1.5)
    samples[:30_000] = 0.5
    assert of_sound(samples, 8000, [(500, 600)]) == [near]


@pytest.mark.parametrize("rate", [8000, 16000])
def test_a_voice_is_periodic_and_glides_a_note_holds_and_noise_does_neither(rate):
    def harmonics(first_hz, last_hz):
        phase = 2 * np.pi * np.cumsum(np.linspace(first_hz, last_hz, rate // 2)) / rate
        return np.sin(np.outer(phase, np.arange(1, 12))).sum(axis=1)

    noise = np.random.default_rng(0).standard_normal(rate * 3 // 2)
    samples = np.concatenate([harmonics(110, 170), harmonics(200, 200), noise[: rate // 2]]) + noise / 20
    voice, note, hiss = found = of_sound(samples, rate, [(0, 50), (50, 100), (100, 150)])
    assert min(voice["periodicity"], note["periodicity"]) > 2 * hiss["periodicity"]
    assert note["steadiness"] / 3 > 0.8 > 0.4 > max(voice["steadiness"], hiss["steadiness"]) / 3
    for name in ("periodicity", "steadiness"):
        assert voice[f"sentence_{name}"] == pytest.approx(np.mean([word[name] for word in found]), abs=1e-5)


@pytest.mark.parametrize("rate", [8000, 16000])
def test_voicing_equals_longhand(rate):
    samples, step = soxr.resample(*read_audio(SAMPLE), rate)[: 2 * rate + 77], rate // 40
    frames = sliding_window_view(np.pad(samples, (step // 2, 2 * step)), 2 * step)[::step]
    frames, size = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(2 * step), rate * 64 // 1000
    hz = np.fft.rfftfreq(size, 1 / rate)
    hz, magnitudes = hz[band := (hz >= 80) & (hz < 2000)], np.abs(np.fft.rfft(frames, size))[:, band]
    usual = magnitudes.mean(axis=0)
    envelope = [usual[np.abs(hz - centre) <= 125].mean() for centre in hz]
    whitened = magnitudes * np.cos(np.pi * hz / 4000) / np.maximum(usual, envelope)
    correlations = whitened @ np.cos(2 * np.pi * np.outer(hz, np.arange(18, 115) / 8000))
    shapes = correlations / np.linalg.norm(correlations, axis=1, keepdims=True)
    periodicity, steadiness = core.VoicingMeter(rate).measure(samples).T
    np.testing.assert_allclose(periodicity, correlations.max(axis=1) / whitened.sum(axis=1), atol=1e-3)
    np.testing.assert_allclose(steadiness[2:-1], (shapes[3:] * shapes[:-3]).sum(axis=1), atol=1e-3)


def test_digital_silence_has_finite_features():
    assert np.isfinite([*of_sound(np.zeros(100), 8000, [(0, 1)])[0].values()]).all()


def test_spans_outside_the_frames_are_refused():
    with pytest.raises(ValueError, match="words must be spans"):
        features([QUIET] * 3, [(1, 4)], 1)
