"""Files saved by a release must open, whole, in every later one. These fixtures are never made again."""

import json
from pathlib import Path

import pytest

import pynoise

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("name", ["model-v1", "bank-v1"])
def test_it_loads_and_gives_the_same_words(name):
    expected = json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))
    recognizer = pynoise.Recognizer(FIXTURES / f"{name}.model")
    words = recognizer.recognize(FIXTURES / "tones.flac").words
    assert [condition.name for condition in recognizer.bank.conditions] == expected["conditions"]
    assert [word.text for word in words] == ["up", "zwölf", "flat", "down"]
    assert [list(word) for word in words] == [pytest.approx(word, abs=0.02) for word in expected["words"]]
