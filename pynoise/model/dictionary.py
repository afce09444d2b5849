"""How words are pronounced: a compact table for the model file, and the reader of users' lexicon files."""

import re
from collections.abc import Iterator, Mapping, Sequence

from pynoise.errors import CorpusError, warn_once
from pynoise.files import StrPath
from pynoise.files.text import read_text, split_words

Pronunciation = tuple[str, ...]
Entries = Mapping[str, Sequence[Pronunciation]]

_FIRST_CODE = 33  # the code of the first phone lies above tab and newline
_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT = re.compile(r"^\s*(?:#|;;;|//).*|\s#\s.*")
_HEADER = re.compile(r"(?i)sep=$|(?:word|name)s? (?:phon|pronunciation|sounds)")
_LEAST_LIKENESS = 0.5  # the share of their phones that two ways to say a word have in common
_PROBABILITY = re.compile(r"\d?\.\d+|1")
_STRESSED_VOWEL = re.compile(r"(?i)(A[AEHOWY]|E[HRY]|I[HY]|O[WY]|U[HW])[012]")


class Dictionary(Entries):
    """Maps each word to its pronunciations. It is searched in place, so a large one loads at once.

    Args:
        phones: the phones' names.
        table: sorted lines of a word in UTF-8, a tab, and a pronunciation. That has a character for each
            phone, whose code is 33 more than its place in `phones`. `Dictionary.of` makes it.
    """

    def __init__(self, phones: Sequence[str] = (), table: bytes = b"") -> None:
        self.phones, self.table = tuple(phones), table
        self._found: dict[str, list[Pronunciation]] = {}
        if table[-1:] not in (b"", b"\n"):
            raise ValueError("the dictionary's table must end with a newline")

    @classmethod
    def of(cls, entries: Entries) -> "Dictionary":
        """A dictionary of these words and pronunciations."""
        phones = sorted({phone for ways in entries.values() for way in ways for phone in way})
        codes = {phone: chr(_FIRST_CODE + place) for place, phone in enumerate(phones)}
        lines = (
            f"{word}\t{''.join(map(codes.__getitem__, way))}\n"
            for word in sorted(entries)
            for way in dict.fromkeys(map(tuple, entries[word]))
        )
        return cls(phones, "".join(lines).encode())

    def __getitem__(self, word: str) -> list[Pronunciation]:
        if word not in self._found:
            self._found[word] = self._search(word)
        return list(self._found[word])

    def _search(self, word: str) -> list[Pronunciation]:
        table, key = self.table, word.encode(errors="surrogatepass") + b"\t"
        low, high = 0, len(table)
        while low < high:  # bisect for the first line that does not sort before the key
            start = table.rfind(b"\n", 0, (low + high) // 2) + 1
            if table[start : start + len(key)] < key:
                low = table.index(b"\n", start) + 1
            else:
                high = start
        ways = []
        while table.startswith(key, low):
            codes = table[low + len(key) : (low := table.index(b"\n", low) + 1) - 1].decode()
            ways.append(tuple(self.phones[ord(code) - _FIRST_CODE] for code in codes))
        if not ways:
            raise KeyError(word)
        return ways

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(re.findall(r"(?m)^[^\t\n]+", self.table.decode())))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return bool(self.table)


def read_lexicon(path: StrPath, known: Entries | None = None) -> dict[str, list[Pronunciation]]:
    """Each word's pronunciations, from lines of a word and its phones, as in Kaldi and the CMU dictionary.

    Variant numbers as in `zero(2)`, probabilities, comments and ARPAbet's stress marks are left out.
    `known` has the pronunciations of the words that an entry may be said to sound like.

    Raises:
        CorpusError: if the file cannot be read or has no entries, or a line is not one such entry.
    """
    try:
        lines = read_text(path).splitlines()
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}; give the path of a lexicon file") from None
    entries: dict[str, list[Pronunciation]] = {}
    left_out, first_line = [], 0
    for number, line in enumerate(lines, 1):
        cells = _cells(_COMMENT.sub("", line))
        fields = [field for cell in cells for field in cell]
        if not fields or _HEADER.match(" ".join(fields)):
            continue
        written, *way = fields
        while way and _PROBABILITY.fullmatch(way[0]) and len(way) > 1:
            del way[0]
        if not way:
            raise CorpusError(f"{path}:{number}: {written!r} has no pronunciation; write its phones after it")
        # The pronunciation lies in one cell, or has a cell for each phone.
        if len(cells) not in (1, len(fields)) and len(cells[-1]) != len(way):
            raise CorpusError(
                f"{path}:{number}: an entry is one word and one pronunciation; "
                "give each its own line, and remove any other column"
            )
        unstressed = tuple(phone[:-1] if _STRESSED_VOWEL.fullmatch(phone) else phone for phone in way)
        if len(words := split_words(_VARIANT_NUMBER.sub("", written))) != 1:
            left_out.append(f"{path}:{number}: {written!r}")
        elif unstressed not in (ways := entries.setdefault(words[0], [])):
            ways.append(unstressed)
            first_line = first_line or number
    if left_out:
        warn_once(
            f"{left_out[0]} is not one word without its punctuation; "
            f"such entries are left out ({len(left_out)} in all)"
        )
    if not entries:
        raise CorpusError(f"{path}: no entries; write a word and its phones on each line")
    if _opens_with_title(entries, known or {}):
        raise CorpusError(
            f"{path}:{first_line}: {lines[first_line - 1].strip()!r} looks like a title, as its first word "
            "sounds nothing like the rest; start a title with #, or move an entry below another"
        )
    return entries


def _opens_with_title(entries: Entries, known: Entries) -> bool:
    """Whether the first of several lines gives a word a pronunciation unlike each of its others."""
    from rapidfuzz.distance import Levenshtein

    def phones(way: Pronunciation) -> list[str]:
        return [phone for token in way for phone in known.get(token.lower(), [[token]])[0]]

    word, (first, *later) = next(iter(entries.items()))
    others = [*known.get(word, ()), *map(phones, later)]
    likeness = (Levenshtein.normalized_similarity(phones(first), other) for other in others)
    is_prose = bool(later or len(entries) > 1) and any(len(token) > 2 and token.isalpha() for token in first)
    return is_prose and max(likeness, default=1) < _LEAST_LIKENESS


def _cells(line: str) -> list[list[str]]:
    """The fields of each cell. Spreadsheets part cells with a tab, comma or semicolon, and may quote them."""
    cells = (re.findall(r'[^\s"](?:\S*[^\s"])?', cell) for cell in re.split(r"[\t,;]", line))
    return [cell for cell in cells if cell]
