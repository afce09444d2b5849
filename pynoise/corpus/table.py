"""Tables of text: TSV, CSV and JSON Lines as spreadsheets and scripts save them."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import islice
from typing import TextIO

from pynoise.corpus.problems import Problems
from pynoise.errors import CorpusError
from pynoise.files.text import MAX_TEXT_BYTES, read_text

MAX_TITLE_LINES = 20

Row = dict[str, str]

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# Spreadsheets take a leading apostrophe to mean text. Cells that look escaped are escaped again.
_FORMULA = re.compile(r"(?![+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\Z)(?!-inf\Z)'*\s*[=+@-]")


def write_table(
    file: TextIO, columns: Sequence[str], rows: Iterable[Iterable[object]], delimiter: str = "\t"
) -> None:
    """Write a header and then each row as it arrives, as TSV or CSV. None is an empty cell.

    A cell that a spreadsheet would run as a formula gets a leading apostrophe, which `Table` removes.
    """
    plain = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    # Before Python 3.13, csv leaves a carriage return unquoted unless lines end in one.
    quoted = csv.writer(file, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    plain.writerow(map(_escape, columns))
    for row in rows:
        cells = [_escape(cell) for cell in row]
        (quoted if "\r" in "".join(cells) else plain).writerow(cells)


def _escape(value: object) -> str:
    cell = "" if value is None else str(value)
    return "'" + cell if _FORMULA.match(cell) else cell


def _unescape(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def lines_of(text: str, start: int = 0) -> Iterator[str]:
    """Lines with their ends, without a second copy of the text."""
    return (match[0] for match in _LINE.finditer(text, start))


class Table:
    """A table held as its text and parsed anew on each pass. Column names are in lower case.

    The header is the line, and the delimiter the one, that gives the most `known` columns.
    """

    def __init__(self, path: str, known: Set[str]) -> None:
        self.path = path
        self._text = read_text(path)
        self.columns: list[str] | None = None
        """None for JSON Lines, where each row has its own."""
        self.delimiter = ""
        self.header_line = 0
        if re.match(r"\[\r?\n\{.*\},?\r?\n", self._text):
            # An array with an object on each line, as pynoise writes JSON, is JSON Lines but for punctuation.
            self._text = re.sub(r"(?m)(?:^[\[\]]|,)\r?$", "", self._text)
        if re.match(r"\s*\[\s*\{|\s*\{\s*\n\s*\"", self._text):
            raise CorpusError(f"{path}: this is JSON, not JSON Lines; write one object on each line")
        if not re.match(r"(?:\s|#[^\n]*\n|//[^\n]*\n)*+(?:\{|\Z)", self._text):
            self._find_header(known)

    def rows(self, problems: Problems) -> Iterator[tuple[int, Row]]:
        """Each row that holds anything, with its line number."""
        if self.columns is None:
            return self._json_rows(problems)
        return self._delimited_rows(self.columns, problems)

    def _find_header(self, known: Set[str]) -> None:
        # The transcript of a long recording exceeds the default limit on a cell.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))
        filled = ((number, line) for number, line in enumerate(lines_of(self._text), 1) if line.strip())
        candidates = (
            (number, delimiter, _column_names(line, delimiter))
            for number, line in islice(filled, MAX_TITLE_LINES + 1)
            for delimiter in "\t,;|"
        )
        self.header_line, self.delimiter, columns = max(
            candidates, key=lambda header: len(known & set(header[2]))
        )
        if repeated := [name for name in known if columns.count(name) > 1]:
            raise CorpusError(
                f"{self.path}:{self.header_line}: two columns are named {min(repeated)!r}; rename one"
            )
        self.columns = columns

    def _delimited_rows(self, columns: list[str], problems: Problems) -> Iterator[tuple[int, Row]]:
        width = len(columns)
        for line, record in self._records(width, problems):
            cells = [_unescape(cell.strip()) for cell in record]
            is_comment = len(cells) == 1 < width and cells[0].startswith("#")
            # Tables that were joined end to end repeat their header.
            is_header = (
                cells and _column_name(cells[0]) == columns[0] and [*map(_column_name, cells)] == columns
            )
            if is_comment or is_header or not any(cells):
                continue
            if any(cells[width:]):
                problems.add(
                    "row",
                    f"{self.path}:{line}: {len(cells)} cells under {width} column names; "
                    f"put quotes around a cell that holds {self.delimiter!r}",
                )
                continue
            # Editors trim the tabs that end a line.
            row = dict(zip(columns, cells + [""] * (width - len(cells)), strict=False))
            row.pop("", None)
            yield line, row

    def _records(self, width: int, problems: Problems) -> Iterator[tuple[int, list[str]]]:
        """The cells of each record after the header, with the number of its first line."""
        lines = islice(enumerate(_LINE.finditer(self._text), 1), self.header_line, None)
        for number, line in lines:
            if '"' in line[0] and (quoted := self._quoted_record(line, width)):
                cells, line_count = quoted
                for _ in range(line_count - 1):
                    next(lines)
                yield number, cells
            elif '"' not in line[0] or self.delimiter == "\t":  # much TSV is written with no quoting at all
                yield number, line[0].split(self.delimiter)
            else:
                problems.add(
                    "row",
                    f"{self.path}:{number}: a quotation mark does not enclose a whole cell, or encloses "
                    'other rows; remove it, or quote the cell and write it as ""',
                )

    def _quoted_record(self, line: re.Match[str], width: int) -> tuple[list[str], int] | None:
        """The record that starts at `line` and its count of lines, or None if a quotation mark is stray."""
        lines = lines_of(self._text, line.start())
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            return None
        # Two stray marks look like one quoted cell, which then holds other cells or whole rows.
        if reader.line_num == 1:
            is_stray = self.delimiter == "\t" and len(cells) < width == line[0].count("\t") + 1
        elif self.delimiter == "\t":
            holds_row = any(re.search("[\r\n].*\t", cell) for cell in cells)
            is_stray = width == 1 or (holds_row and "\t" in line[0])
        else:
            spanned = islice(lines_of(self._text, line.start()), reader.line_num)
            is_stray = all(text.count(self.delimiter) + 1 == width for text in spanned if text.strip())
        return None if is_stray else (cells, reader.line_num)

    def _json_rows(self, problems: Problems) -> Iterator[tuple[int, Row]]:
        # Numbers stay as written, as they do in the other formats.
        decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False).decode
        for line, text in enumerate(lines_of(self._text), 1):
            text = text.strip().lstrip("\ufeff")
            if not text or text.startswith(("#", "//")):
                continue
            try:
                record = decode(text)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                row = {_column_name(key): _cell(value) for key, value in record.items() if value is not None}
                row.pop("", None)
                yield line, row
            else:
                problems.add("row", f"{self.path}:{line}: not a JSON object; write one whole object a line")


def _column_names(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [_column_name(cell) for cell in cells]


def _column_name(cell: str) -> str:
    return cell.lstrip("\ufeff").strip().lower()


def _cell(value: object) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return " ".join(value)
    return value.strip() if isinstance(value, str) else json.dumps(value)
