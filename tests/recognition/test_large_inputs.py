"""Long recordings on several threads, and long lists of phrases."""

import numpy as np
import pytest

import pynoise
from pynoise import Network

SPEECH, RATE = pynoise.read_audio(pynoise.SAMPLE)
SAID = "four one five nine two"


@pytest.fixture(scope="module")
def recording():
    """Numbers, reversed speech, a long pause, and half a minute with no pause at all."""
    rng = np.random.default_rng(0)
    parts = [part for _ in range(5) for part in (SPEECH, np.zeros(rng.integers(3 * RATE)), SPEECH[::-1])]
    unbroken = np.tile(SPEECH[RATE // 3 : -RATE // 3], 13)
    samples = np.concatenate([*parts, np.zeros(25 * RATE), SPEECH, unbroken, *parts[:4]])
    return samples + rng.normal(0, 0.002, len(samples))


@pytest.mark.parametrize("model", ["english", pytest.param("digits", marks=pytest.mark.slow)])
@pytest.mark.parametrize("method", ["split", "spot"])
def test_the_parts_of_a_long_recording_give_the_results_of_one_stream(monkeypatch, recording, model, method):
    decode = getattr(pynoise.Recognizer(model, words=5), method)
    alone = decode(recording, RATE, jobs=1)
    assert sum(result.text == SAID for result in alone) >= 3
    assert decode(recording, RATE, jobs=2) == alone
    monkeypatch.setattr("pynoise.recognition.streaming.parts.BLOCK_SECONDS", 5)  # for many more parts
    assert decode(recording, RATE, jobs=3) == alone == decode(recording, RATE, jobs=8)


def test_a_phrase_is_found_among_thousands_and_a_missing_one_is_rejected():
    bank, rng = pynoise.Bank.load("english"), np.random.default_rng(0)
    words = [word for word in bank.lexicon.dictionary if word.isalpha()]
    others = [f"{words[a]} {words[b]}" for a, b in rng.integers(len(words), size=(3000, 2))]

    def hear(phrases):
        return pynoise.Recognizer(bank, grammar=Network.phrases(phrases)).recognize(SPEECH, RATE)

    assert hear([*others, SAID]).text == SAID
    assert hear(others).status == "rejected"
