"""What a JSGF file says."""

from dataclasses import dataclass
from typing import NamedTuple

from pynoise.grammar.source import Source


class Words(NamedTuple):
    """Words in a row, or none at all, and then perhaps a tag."""

    words: tuple[str, ...] = ()
    tag: str | None = None


class Reference(NamedTuple):
    grammar: str
    """Empty unless the name is qualified."""
    rule: str
    line: int

    def __str__(self) -> str:
        return f"<{self.grammar}.{self.rule}>" if self.grammar else f"<{self.rule}>"


class Series(NamedTuple):
    parts: list["Expansion"]


class Choice(NamedTuple):
    options: list[tuple[float, "Expansion"]]
    """Each with its log weight."""


class Repeat(NamedTuple):
    body: "Expansion"
    at_least_once: bool


class Tagged(NamedTuple):
    body: "Expansion"
    tag: str


Expansion = Words | Reference | Series | Choice | Repeat | Tagged
NULL, VOID = Words(), Choice([])


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    public: bool
    body: Expansion
    line: int


@dataclass(frozen=True, eq=False)
class Grammar:
    source: Source
    name: str
    imports: list[Reference]
    rules: dict[str, Rule]
    references: list[Reference]
    symbol_count: int
