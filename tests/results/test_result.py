import numpy as np

import pynoise
from pynoise import Rejection, Result, Word


def test_the_status_tells_words_from_other_sound_and_from_silence():
    samples, rate = pynoise.read_audio(pynoise.SAMPLE)
    sounds = [samples, samples[::-1], np.zeros(rate)]
    results = pynoise.Recognizer().recognize_many(sounds, rate, jobs=1)
    assert [result.status for result in results] == ["recognized", "rejected", "no-speech"]


def test_shifting_and_joining_carry_every_time_and_field():
    said = Result((Word("one", 1, 2),), duration=3, status="recognized", slots={"n": "one"})
    doubted = Result(duration=2, status="rejected", rejections=(Rejection(0, 1, "two", "unlikely"),))
    later = doubted.shifted(3)
    assert (later.start, later.end) == (3, 5)
    whole = Result.joined([said, later, said.shifted(5)], 8, 1)
    assert (whole.status, whole.slots, whole.start, whole.end) == ("recognized", {"n": "one one"}, 0, 8)
    assert whole.rejections == (Rejection(3, 4, "two", "unlikely"),)
    assert [Result.joined(pieces, 5, 1).status for pieces in ([later], [])] == ["rejected", "no-speech"]
