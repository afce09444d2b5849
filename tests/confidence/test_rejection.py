"""Rejection, confidence and alternatives, with the bundled model and with a user's."""

import numpy as np
import pytest
from synthetic import RATE, say

import pynoise
from pynoise.audio import resample

SAID = "four one five nine two"
RNG = np.random.default_rng(0)
TIME = np.arange(3 * RATE) / RATE
SOUNDS = {
    "hiss": 0.05 * RNG.standard_normal(len(TIME)),
    "faint hiss": 1e-4 * RNG.standard_normal(len(TIME)),
    "surf": 0.05 * RNG.standard_normal(len(TIME)) * (1.1 + np.sin(2 * TIME)),
    "hum": 0.1 * np.sign(np.sin(2 * np.pi * 100 * TIME)) + 1e-3 * RNG.standard_normal(len(TIME)),
}


@pytest.fixture(scope="module")
def own(compensated):
    return compensated


@pytest.fixture(scope="module")
def speech():
    return resample(*pynoise.read_audio(pynoise.SAMPLE), RATE)


@pytest.mark.parametrize("sound", SOUNDS)
@pytest.mark.parametrize("words", [None, 3])
def test_noise_alone_gives_no_words(own, sound, words):
    for model in ("english", "digits", own):
        assert pynoise.Recognizer(model, words=words).recognize(SOUNDS[sound], RATE).text == ""


def test_a_users_model_hears_its_words_in_heavy_noise(own, bank):
    samples = say(["up", "zwölf", "flat"], np.random.default_rng(1))[0]
    noisy = samples + 0.07 * np.random.default_rng(2).standard_normal(len(samples))
    assert pynoise.Recognizer(own).recognize(noisy, RATE).text == "up zwölf flat"
    assert pynoise.Recognizer(bank).recognize(noisy, RATE).text != "up zwölf flat"


def test_other_speech_gives_no_words_unless_rejection_is_off(speech):
    assert pynoise.Recognizer().recognize(speech[::-1], RATE).text == ""
    forced = pynoise.Recognizer(reject=0).recognize(speech[::-1], RATE).words
    real = pynoise.Recognizer().recognize(speech, RATE).words
    assert np.mean([word.confidence for word in forced]) < 0.7 < min(word.confidence for word in real)


def test_a_plain_model_rejects_nothing_and_still_gives_confidence(bank):
    words = pynoise.Recognizer(bank, words=2, reject=0.99).recognize(SOUNDS["hiss"], RATE).words
    assert len(words) == 2
    assert all(0 <= word.confidence <= 1 for word in words)


def test_silence_gives_a_plain_model_no_words(bank):
    assert pynoise.Recognizer(bank).recognize(say([], np.random.default_rng(0), edge=1)[0], RATE).text == ""


def test_leaving_out_confidence_changes_no_word(speech):
    for samples in (speech, speech[::-1]):
        quick, full = (
            pynoise.Recognizer(confidence=wanted).recognize(samples, RATE) for wanted in (False, True)
        )
        assert quick.text == full.text


def test_alternatives_are_distinct_and_score_as_forced_decodes_do(bank):
    samples = say(["up", "down"], np.random.default_rng(0))[0]
    result = pynoise.Recognizer(bank, nbest=6).recognize(samples, RATE)
    texts, scores = zip(*result.alternatives, strict=True)
    assert (texts[0], len(set(texts)), list(scores)) == (result.text, 6, sorted(scores, reverse=True))
    forced = [pynoise.Recognizer(bank).align(samples, text, RATE).score for text in texts]
    assert scores[0] == pytest.approx(forced[0])
    assert all(score <= best + 0.01 for score, best in zip(scores, forced, strict=True))


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda x: np.round(x * 10 ** (-30 / 20) * 32767).astype(np.int16), id="30 dB quieter"),
        pytest.param(lambda x: np.pad(x, 2 * RATE), id="digital silence"),
        pytest.param(lambda x: x[RATE // 4 : -RATE // 3], id="trimmed tight"),
        pytest.param(
            lambda x: x + x.std() * np.random.default_rng(0).standard_normal(len(x)) / 2, id="in noise"
        ),
    ],
)
def test_level_silence_and_noise_change_no_word(speech, change):
    assert pynoise.Recognizer().recognize(change(speech), RATE).text == SAID


@pytest.mark.parametrize("seconds", [0, 2, 25])
@pytest.mark.parametrize("level", [0, 1e-3])
def test_silence_of_any_length_is_not_in_the_vocabulary(bank, seconds, level):
    samples = np.random.default_rng(0).normal(0, level, seconds * RATE)
    assert pynoise.Recognizer(bank).recognize(samples, RATE).in_vocabulary == 0
