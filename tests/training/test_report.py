"""What training says of the takes."""

import numpy as np
import pytest
import soundfile
from takes import RATE, speak, write_takes

import pynoise
from pynoise.training.flaws import flaws_of

NAMES = {"vier": "four", "fünf": "five", "zwei": "two"}


def report_of(folder):
    reports = []
    pynoise.train(folder, report=reports.append)
    (report,) = reports
    return report


def test_good_takes_get_no_advice(tmp_path):
    report = report_of(write_takes(tmp_path, NAMES))
    assert report == pynoise.Report(9, 0, {}, {})
    assert str(report) == "Expected accuracy: 100.0%, from 9 words of held-out takes."


def test_one_take_a_word_promises_nothing(tmp_path):
    report = report_of(write_takes(tmp_path, NAMES, count=1))
    assert (report.accuracy, "No take could be held out" in str(report)) == (None, True)


def test_words_that_sound_the_same_are_confused(tmp_path):
    report = report_of(write_takes(tmp_path, NAMES | {"zwo": "two"}, count=6))
    assert {frozenset(pair) for pair in report.confusions} == {frozenset({"zwei", "zwo"})}
    assert report.errors == sum(report.confusions.values())
    assert report.accuracy == 1 - report.errors / 24


def test_wrong_takes_are_named_by_file(tmp_path):
    write_takes(tmp_path, NAMES, count=5)
    four = speak(["four"], np.random.default_rng(1))
    wrong = {
        "vier/6.wav": (np.zeros(RATE), "silent"),
        "vier/7.wav": (np.clip(four * 4 / four.max(), -1, 1), "clipped"),
        "vier/8.wav": (four[: np.abs(four).argmax()], "cut off at the end"),
        "zwei/6.wav": (four, 'unlike the rest (heard as "vier")'),
    }
    for name, (samples, _) in wrong.items():
        soundfile.write(tmp_path / name, samples, RATE)
    report = report_of(tmp_path)
    assert {take.audio for take in report.suspects} == {str(tmp_path / name) for name in wrong}
    for name, (_, flaw) in wrong.items():
        assert f"{tmp_path / name}: {flaw}" in str(report)


def test_a_long_list_is_cut_short_in_the_text():
    suspects = {pynoise.Utterance(str(n), "/a.wav", start=n, end=n + 1): ("clipped",) for n in range(25)}
    lines = str(pynoise.Report(25, 0, {}, suspects)).splitlines()
    assert lines[-2:] == ["  /a.wav at 9 s: clipped", "  and 15 more"]


@pytest.mark.parametrize(
    ("change", "flaws"),
    [
        (lambda x: x, []),
        (lambda x: x / np.abs(x).max(), []),
        (lambda x: x + 0.1, []),
        (lambda x: x / 4 + np.random.default_rng(0).normal(0, x.max() / 8, len(x)), []),
        (lambda x: np.pad(np.sin(np.arange(8000) / 3) / 2, 4000), []),
        (lambda x: np.clip(x, -x.max() / 4, x.max() / 4), ["clipped"]),
        (lambda x: x[np.abs(x).argmax() :], ["cut off at the start"]),
        (lambda x: x[:0], ["silent"]),
    ],
    ids=["plain", "normalised", "offset", "noisy", "beep", "clipped, then quieter", "late", "empty"],
)
def test_flaws(change, flaws):
    assert flaws_of(change(speak(["five"], np.random.default_rng(0))), RATE) == flaws
