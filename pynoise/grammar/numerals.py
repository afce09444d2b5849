"""How English speakers read numerals aloud."""

import re
from itertools import product

Reading = tuple[str, ...]

_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = {10**9: "billion", 10**6: "million", 10**3: "thousand", 100: "hundred"}
_MOST_DIGITS = 12
_IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
_NUMERAL = re.compile(
    r"(?P<minus>-)?(?P<whole>[1-9]\d{0,2}(?:,\d{3})+|\d+|(?=\.))"
    r"(?:\.(?P<fraction>\d+)|(?P<ordinal>st|nd|rd|th))?(?P<percent>%)?",
    re.ASCII | re.IGNORECASE,
)
_TIME = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)", re.ASCII)


def readings(token: str) -> list[Reading] | None:
    """The ways to say a numeral, each as a tuple of words, or None if `token` is no numeral.

    Numerals are whole numbers ("101", "1,000", "007"), decimals, ordinals ("21st"), negative numbers,
    percentages and times ("7:30"). Two digits are a number; three or more may also be read one by one,
    and three or four in pairs, as years and room numbers are. The most usual reading is the first.
    """
    if time := _TIME.fullmatch(token):
        hour = _cardinal(int(time[1]))
        ends = [("o'clock",), ()] if time[2] == "00" else [_pair(time[2])]
        return [hour + end for end in ends]
    if not (numeral := _NUMERAL.fullmatch(token)):
        return None
    whole = numeral["whole"]
    if numeral["ordinal"]:
        ways = [(*way[:-1], _ordinal(way[-1])) for way in _amounts(whole)]
    elif fraction := numeral["fraction"]:
        before = _amounts(whole) if whole.strip("0") else [("zero",), (), ("oh",)]
        ways = [(*left, "point", *right) for left, right in product(before, _digits(fraction))]
    elif numeral["minus"] or numeral["percent"] or "," in whole:
        ways = _amounts(whole)
    else:
        ways = _codes(whole)
    signs = [("minus",), ("negative",)] if numeral["minus"] else [()]
    unit = ("percent",) if numeral["percent"] else ()
    return list(dict.fromkeys(sign + way + unit for sign, way in product(signs, ways))) or None


def _codes(digits: str) -> list[Reading]:
    """Plain digits may be an amount, a year, or a code."""
    if digits[0] == "0":
        return _digits(digits) + [("double", "oh", *way) for way in _digits(digits[2:]) if digits[:2] == "00"]
    ways = _amounts(digits)
    if len(digits) in (3, 4) and not digits.endswith("000"):
        ways.append(_cardinal(int(digits[:-2])) + _pair(digits[-2:]))
    return ways + _digits(digits) if len(digits) > 2 else ways


def _amounts(numeral: str) -> list[Reading]:
    """With and without "and", and with "a" for a leading "one". There are none past 999 billion."""
    digits = numeral.replace(",", "")
    if len(digits) > _MOST_DIGITS:
        return []
    ways = [_cardinal(int(digits)), _cardinal(int(digits), ("and",))]
    return ways + [("a", *way[1:]) for way in ways if way[0] == "one" and len(way) > 1]


def _cardinal(number: int, joint: Reading = ()) -> Reading:
    """`joint` stands before a last part that is below a hundred."""
    for size, name in _SCALES.items():
        if number >= size:
            count, rest = divmod(number, size)
            tail = joint * (rest < 100) + _cardinal(rest, joint) if rest else ()
            return (*_cardinal(count, joint), name, *tail)
    if number < len(_UNITS):
        return (_UNITS[number],)
    tens, units = divmod(number, 10)
    return (_TENS[tens - 2], _UNITS[units]) if units else (_TENS[tens - 2],)


def _pair(digits: str) -> Reading:
    """The last two digits of a year."""
    return ("hundred",) if digits == "00" else ("oh",) * (digits[0] == "0") + _cardinal(int(digits))


def _digits(digits: str) -> list[Reading]:
    return [
        tuple(zero if digit == "0" else _UNITS[int(digit)] for digit in digits) for zero in ("zero", "oh")
    ]


def _ordinal(word: str) -> str:
    return _IRREGULAR_ORDINALS.get(word) or re.sub("y$", "ie", word) + "th"
