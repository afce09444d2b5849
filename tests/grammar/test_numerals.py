import pytest
from hypothesis import given
from hypothesis import strategies as st

from pynoise.grammar.numerals import readings


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("0", "zero|oh"),
        ("12", "twelve"),
        ("40", "forty"),
        (
            "101",
            "one hundred one|one hundred and one|a hundred one|a hundred and one|one oh one|one zero one",
        ),
        ("007", "zero zero seven|oh oh seven|double oh seven"),
        ("2000", "two thousand|two zero zero zero|two oh oh oh"),
        ("2,005", "two thousand five|two thousand and five"),
        ("1st", "first"),
        ("22nd", "twenty second"),
        ("90th", "ninetieth"),
        ("2.5", "two point five"),
        (".5", "zero point five|point five|oh point five"),
        ("-3", "minus three|negative three"),
        ("50%", "fifty percent"),
        ("7:05", "seven oh five"),
        ("12:00", "twelve o'clock|twelve"),
    ],
)
def test_numerals_have_their_readings(token, expected):
    assert [" ".join(words) for words in readings(token)] == expected.split("|")


@pytest.mark.parametrize(
    ("token", "reading"),
    [("1999", "nineteen ninety nine"), ("1500", "fifteen hundred"), ("9" * 5000, "nine " * 5000)],
    ids=["year", "hundreds", "long"],
)
def test_years_and_codes(token, reading):
    assert tuple(reading.split()) in readings(token)


@pytest.mark.parametrize("token", ["", "-", ".", "%", "th", "one", "1a", "1,00", "1.2.3", "25:00", "²", "٣"])
def test_other_tokens_are_no_numerals(token):
    assert readings(token) is None


@given(st.integers(0, 10**12 - 1) | st.integers(0, 2000))
def test_an_amount_adds_up_to_its_number(number):
    small = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    tens = "twenty thirty forty fifty sixty seventy eighty ninety"
    values = dict(zip(f"{small} sixteen seventeen eighteen nineteen".split(), range(20), strict=True))
    values |= dict(zip(tens.split(), range(20, 100, 10), strict=True))
    total = group = 0
    for word in readings(str(number))[0]:
        if scale := {"thousand": 10**3, "million": 10**6, "billion": 10**9}.get(word):
            total, group = total + group * scale, 0
        else:
            group = group * 100 if word == "hundred" else group + values[word]
    assert total + group == number
