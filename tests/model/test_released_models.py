"""Files saved by a release must open, whole, in every later one. These fixtures are never made again."""

import json
from pathlib import Path

import numpy as np
import pytest

import pynoise

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("name", ["model-v1", "bank-v1", "model-v2"])
def test_it_loads_and_gives_the_same_words(name):
    expected = json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))
    recognizer = pynoise.Recognizer(FIXTURES / f"{name}.model")
    words = recognizer.recognize(FIXTURES / "tones.flac").words
    assert [condition.name for condition in recognizer.bank.conditions] == expected["conditions"]
    assert [word.text for word in words] == ["up", "zwölf", "flat", "down"]
    for word, (*stored, confidence, condition) in zip(words, expected["words"], strict=True):
        assert [word.text, word.start, word.end, word.condition] == pytest.approx(
            [*stored, condition], abs=0.02
        )
        # Version 1's judge gives way to a general rule, so only later versions keep their confidences.
        assert word.confidence == pytest.approx(confidence, abs=0.3 if name.endswith("v1") else 0.002)


@pytest.mark.parametrize(("name", "rejects"), [("model-v1", True), ("bank-v1", False), ("model-v2", True)])
def test_it_still_rejects_if_it_did_and_survives_saving(name, rejects, tmp_path):
    pynoise.Bank.load(FIXTURES / f"{name}.model").save(tmp_path / "again.model")
    noise = np.random.default_rng(0).normal(0, 0.05, 16000)
    before, after = (
        pynoise.Recognizer(path, words=2).recognize(noise, 8000)
        for path in (FIXTURES / f"{name}.model", tmp_path / "again.model")
    )
    assert (after, bool(after.words)) == (before, not rejects)
