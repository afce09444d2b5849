"""The transcript beside a recording: plain text, or the timed labels of Audacity, HTK, TIMIT or Praat."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pynoise.audio import AudioFile
from pynoise.errors import CorpusError
from pynoise.files.text import read_text, split_words

TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".TXT", ".LAB", ".wrd", ".WRD", ".TextGrid", ".textgrid")
"""In order of preference."""

_MARGIN = 0.25
"""Seconds kept around labels, so that training meets pauses. Labels whose margins meet are one passage."""
_LONGEST_PASSAGE = 20.0
_PAUSES = frozenset({"sil", "sp", "<sil>", "<eps>", "h#", "pau", "!enter", "!exit"})
_HTK_UNIT = 1e-7

_TIME = r'"?(\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?)"?'
_TIMED_LINE = re.compile(rf"{_TIME}[\s;]+{_TIME}(?:[\s;]+(.*))?")
# Where a spreadsheet has put commas between the cells, only a quoted time has a decimal comma.
_CSV_TIME = r'"?((?<=")\d+,\d+|\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)"?'
_CSV_LINE = re.compile(rf"{_CSV_TIME}, *{_CSV_TIME}(?:, *(.*))?")
_HTK_SCORE = re.compile(r"\s+-?\d+\.\d+(?!\S)")
# Both of Praat's text forms are the same strings and free-standing numbers, with or without names between.
_PRAAT_VALUE = re.compile(r'"((?:[^"]|"")*+)"|(?<![^\s=])(-?[\d.]+(?:[eE][+-]?\d+)?)(?!\S)')


class Label(NamedTuple):
    """Words and their span of a recording, in seconds. An `end` of None is the recording's end."""

    start: float
    end: float | None
    text: str


_Timed = tuple[float, float, str]


def read_labels(path: str, audio: str, *, whole: bool) -> list[Label]:
    """What is said in `audio`: one label for each passage of timed labels, or one for the whole recording.

    The second is given for plain text, for labels that mark only points, and if `whole` is set.
    Raises `CorpusError`, `AudioError` and `OSError`.
    """
    text = read_text(path)
    timed = _textgrid(text, path) if "ooTextFile" in text[:40] else _timed_lines(text, path, audio)
    if timed is None:
        return [Label(0.0, None, " ".join(split_words(text)))]
    spoken = [
        (start, end, words)
        for start, end, label in sorted(timed, key=lambda label: label[0])
        if (words := " ".join(split_words(label))) and words not in _PAUSES
    ]
    if whole or not spoken or any(start == end for start, end, _ in spoken):
        return [Label(0.0, None, " ".join(words for _, _, words in spoken))]
    return list(_passages(spoken))


def _passages(labels: list[_Timed]) -> Iterator[Label]:
    """Join labels that follow closely. Audio far from every label may be other speech, so is left out."""
    start, last, words = max(0.0, labels[0][0] - _MARGIN), labels[0][1], [labels[0][2]]
    for begin, end, text in labels[1:]:
        gap = begin - last
        if gap > 2 * _MARGIN or (gap >= 0 and end - start > _LONGEST_PASSAGE):
            margin = min(_MARGIN, gap / 2)
            yield Label(round(start, 6), round(last + margin, 6), " ".join(words))
            start, words = begin - margin, []
        words.append(text)
        last = max(last, end)
    yield Label(round(start, 6), round(last + _MARGIN, 6), " ".join(words))


def _timed_lines(text: str, path: str, audio: str) -> list[_Timed] | None:
    """The labels of a file of `start end label` lines, or None if it is a plain transcript."""
    # Audacity gives a label's frequencies on a line that starts with a backslash.
    matches = {
        number: _TIMED_LINE.fullmatch(line) or _CSV_LINE.fullmatch(line)
        for number, line in enumerate(map(str.strip, text.splitlines()), 1)
        if line.strip(",;") and not line.startswith(("\\", "# "))
    }
    timed = {number: match for number, match in matches.items() if match}
    if not timed or (unit := _unit(list(timed.values()), path, audio)) is None:
        return None
    labels = []
    for number, match in matches.items():
        if match is None or _number(match[1]) > _number(match[2]):
            raise CorpusError(f"{path}:{number}: not a timed label; write a start, a later end and the words")
        label, *levels = _HTK_SCORE.split(match[3] or "") if unit == _HTK_UNIT else [match[3] or ""]
        if any(levels):
            raise CorpusError(f"{path}:{number}: the labels have several levels; keep only the words")
        labels.append((_number(match[1]) * unit, _number(match[2]) * unit, label))
    return labels


def _unit(lines: list[re.Match[str]], path: str, audio: str) -> float | None:
    """Seconds in one unit of time, or None if the numbers are words, as in "4 1 5"."""
    last = max(_number(line[2]) for line in lines)
    suffix = path.lower().rpartition(".")[2]
    if suffix == "lab" and last * _HTK_UNIT >= 0.01:
        return _HTK_UNIT
    is_table = all("\t" in line[0] for line in lines)
    has_letters = any(character.isalpha() for line in lines for character in line[3] or "")
    if not (is_table or has_letters or suffix == "wrd"):
        return 1.0 if all("." in line[1] and "." in line[2] and line[3] for line in lines) else None
    has_fractions = not all((line[1] + line[2]).isdecimal() for line in lines)
    if has_fractions and (is_table or all(_number(line[1]) <= _number(line[2]) for line in lines)):
        return 1.0
    with AudioFile(audio) as file:
        sample, duration = 1 / file.sample_rate, file.duration
    if suffix == "wrd":
        return sample
    # Whole numbers are in the unit by which they end near the recording's end. TIMIT counts samples.
    may_be_words = len(lines) == 1 and not is_table
    for unit in (sample, _HTK_UNIT) if may_be_words else (sample, _HTK_UNIT, 1.0):
        if duration / 2 <= last * unit <= duration + 1:
            return unit
    if may_be_words:
        return None
    raise CorpusError(
        f"{path}: the lines begin with numbers, which as seconds, samples or HTK's units do not end near the "
        f"recording's {duration:g} s; write times in seconds like 1.25, or a transcript on one line"
    )


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _textgrid(text: str, path: str) -> list[_Timed]:
    """The intervals of the tier called "words", or of the only interval tier."""
    values = (match[2] or match[1].replace('""', '"') for match in _PRAAT_VALUE.finditer(text))
    tiers: dict[str, list[_Timed]] = {}
    try:
        *_, tier_count = [next(values) for _ in range(5)]  # after the file's type, class, start and end
        for _ in range(int(tier_count)):
            kind, name, _, _, count = [next(values) for _ in range(5)]
            is_intervals = kind == "IntervalTier"
            items = [[next(values) for _ in range(3 if is_intervals else 2)] for _ in range(int(count))]
            if is_intervals:
                tiers[name] = [(float(start), float(end), label) for start, end, label in items]
    except (StopIteration, ValueError):
        raise CorpusError(f"{path}: the TextGrid is damaged; save it again from Praat as text") from None
    names = [name for name in tiers if re.search(r"(?i)\bwords?\b", name)] or list(tiers)
    if len(names) != 1:
        raise CorpusError(f"{path}: name one interval tier 'words'; it has {', '.join(tiers) or 'none'}")
    return tiers[names[0]]
