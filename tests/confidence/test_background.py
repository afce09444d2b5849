"""Words and sentences that come from the background are left out, and reported."""

from dataclasses import replace

import numpy as np
import pytest

import pynoise
from pynoise.confidence.classifier import Classifier
from pynoise.confidence.features import NAMES
from pynoise.confidence.overheard import Sentence, beliefs_among

SPEECH, RATE = pynoise.read_audio(pynoise.SAMPLE)
SAID = "four one five nine two"
ENGLISH = pynoise.Bank.load("english")


def constant(probability):
    return Classifier(np.zeros((2, 1)), [0, np.log(probability / (1 - probability))])


def judged_by(**changes):
    return ENGLISH.with_settings(judge=replace(ENGLISH.settings.judge, **changes))


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 1e-5, int(seconds * RATE)).astype(np.float32)


def test_a_faint_sentence_loses_odds_to_a_loud_one_within_ten_seconds():
    levels = {0: -20, 5: -23, 10: -60, 22: -60}
    beliefs = beliefs_among([Sentence(start, start + 1, level, 0.8) for start, level in levels.items()])
    assert [belief / (1 - belief) for belief in beliefs] == pytest.approx([4, 4 / 10**0.6, 4 / 10, 4])


@pytest.mark.parametrize("padding", [0, 25])
@pytest.mark.parametrize(("confidence", "times"), [(0.7, 1), (0.97, 2)])
def test_only_a_doubtful_faint_sentence_is_overheard_in_a_file_of_any_length(padding, confidence, times):
    samples = np.concatenate([SPEECH / 6, hiss(4), SPEECH, hiss(padding)])
    bank = judged_by(word=constant(confidence), odds=2, stray=None)
    result = pynoise.Recognizer(bank).recognize(samples, RATE)
    assert result.text == " ".join([SAID] * times)
    assert result.words[-1].start > 4
    assert [(r.text, "overheard" in r.reason) for r in result.rejections] == [(SAID, True)] * (2 - times)


def test_a_stray_word_is_reported_unless_a_grammar_or_the_caller_asks_for_it():
    hidden = np.zeros((len(NAMES) + 1, 1))
    hidden[[NAMES.index("level"), -1], 0] = -1, -2  # fainter by 10 dB
    bank = judged_by(word=constant(0.9), stray=Classifier(hidden, [9, 0]))
    cut = round(pynoise.Recognizer().recognize(SPEECH, RATE).words[-1].start * RATE)
    samples = np.concatenate([SPEECH[:cut], SPEECH[cut:] / 4])
    result = pynoise.Recognizer(bank).recognize(samples, RATE)
    assert (result.text, [r.text for r in result.rejections]) == ("four one five nine", ["two"])
    for options in ({"words": 5}, {"reject": 0}):
        assert pynoise.Recognizer(bank, **options).recognize(samples, RATE).text == SAID


@pytest.mark.parametrize(
    ("said", "left_out"),
    [([0.9, 0.9, 0.4], []), ([0.9, 0.9, 0.1], [2]), ([0.9, 0.4, 0.1], [])],
    ids=["it holds up", "it would lose the rest", "the rest is doubtful too"],
)
def test_a_possible_stray_is_left_out_only_to_save_its_sentence(said, left_out):
    rule = replace(
        ENGLISH.settings.judge, word=Classifier([[1e-3], [0]], [1e3, 0]), stray=constant(0.5), odds=3
    )
    log_odds = np.float32([[np.log(p / (1 - p))] for p in said])
    believed = rule.of_words(log_odds, [False] * len(said))
    assert np.flatnonzero(rule.strays(log_odds, believed, 0.5)).tolist() == left_out


@pytest.mark.parametrize(("likely", "left_out"), [(3, 0), (4, 5)])
def test_several_likely_strays_take_a_doubtful_one_with_them(likely, left_out):
    rule = replace(ENGLISH.settings.judge, stray=Classifier([[1e-3], [0]], [1e3, 0]))
    chances = np.float32([*[0.85] * likely, 0.7, 0.6])
    strays = rule.strays(np.log(chances / (1 - chances))[:, None], [0.9] * len(chances), 0.5)
    assert np.flatnonzero(strays).tolist() == list(range(left_out))


def test_recorded_words_have_their_own_network_if_there_is_one(tmp_path):
    judged_by(word=constant(0.2), recorded=constant(0.7)).save(tmp_path / "m.model")
    rule, rows = pynoise.Bank.load(tmp_path / "m.model").settings.judge, np.zeros((2, 1), np.float32)
    assert rule.of_words(rows, [True, False]) == pytest.approx([0.7, 0.2])
    assert replace(rule, recorded=None).of_words(rows, [True, False]) == pytest.approx([0.2, 0.2])


def test_the_level_follows_the_gain():
    loud, faint = (pynoise.Recognizer().recognize(SPEECH * gain, RATE).level for gain in (1, 0.1))
    assert loud - faint == pytest.approx(20, abs=0.5)
