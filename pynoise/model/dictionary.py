"""How words are pronounced: a compact table for the model file, and the reader of users' lexicon files."""

import re
from collections.abc import Iterator, Mapping, Sequence

from pynoise.errors import CorpusError
from pynoise.files import StrPath
from pynoise.files.text import read_text, split_words

Pronunciation = tuple[str, ...]
Entries = Mapping[str, Sequence[Pronunciation]]

_FIRST_CODE = 33  # the code of the first phone lies above tab and newline
_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")
_COMMENT = re.compile(r"^\s*(?:#|;;;|//).*|\s#\s.*")
_PROBABILITY = re.compile(r"[01]?\.\d+|1")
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


def read_lexicon(path: StrPath) -> dict[str, list[Pronunciation]]:
    """Each word's pronunciations, from lines of a word and its phones, as in Kaldi and the CMU dictionary.

    Variant numbers as in `zero(2)`, probabilities, comments and ARPAbet's stress marks are left out.

    Raises:
        CorpusError: if the file has no entries, or a line has no pronunciation.
    """
    entries: dict[str, list[Pronunciation]] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        line = _COMMENT.sub("", line)
        # Spreadsheets part the word from the rest with a comma or semicolon, and may quote both.
        fields = [field.strip('"') for field in re.split(r"[\s,;]+", line) if field.strip('"')]
        if not fields or [field.lower() for field in fields[:2]] in (
            ["word", "phones"],
            ["word", "pronunciation"],
        ):
            continue
        written, *way = fields
        while way and _PROBABILITY.fullmatch(way[0]) and len(way) > 1:
            del way[0]
        if not way:
            raise CorpusError(f"{path}:{number}: {written!r} has no pronunciation; write its phones after it")
        if len(re.split(r"[\t,;]", line.strip())[0].split()) > 1 and re.search(r"\S *[\t,;] *[^\s,;]", line):
            raise CorpusError(f"{path}:{number}: an entry must be for one word; give each word its own line")
        unstressed = tuple(phone[:-1] if _STRESSED_VOWEL.fullmatch(phone) else phone for phone in way)
        if len(words := split_words(_VARIANT_NUMBER.sub("", written))) == 1:
            ways = entries.setdefault(words[0], [])
            if unstressed not in ways:
                ways.append(unstressed)
    if not entries:
        raise CorpusError(f"{path}: no entries; write a word and its phones on each line")
    return entries
