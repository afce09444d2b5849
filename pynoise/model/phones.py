"""Tied states of phones that depend on their neighbours within a word."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

BOUNDARY = ""
"""The neighbour of a phone at the edge of a word."""


class Context(NamedTuple):
    """What one tied state stands for."""

    phone: str
    position: int
    """The state's place in the phone, from 0."""
    neighbour: str | None = None
    """The phone before a first state or after a last one. None serves every neighbour without a state."""


class Phones:
    """The phone states of a model, numbered as in `contexts`.

    Args:
        contexts: distinct. Every phone has a context with no neighbour for each position, and all phones
            have the same number of positions.

    Raises:
        ValueError: if that does not hold.
    """

    def __init__(self, contexts: Iterable[Context]) -> None:
        self.contexts = tuple(contexts)
        self.names = frozenset([phone for phone, _, _ in self.contexts])
        self.positions = 1 + max([position for _, position, _ in self.contexts], default=0)
        self._numbers = dict(zip(self.contexts, range(len(self.contexts)), strict=True))
        free = sum(position >= 0 for _, position, neighbour in self.contexts if neighbour is None)
        if len(self._numbers) < len(self.contexts) or free != len(self.names) * self.positions:
            raise ValueError(
                "contexts must be distinct, with one free of neighbours for each phone and position"
            )

    def __len__(self) -> int:
        return len(self.contexts)

    def chain(self, pronunciation: Sequence[str]) -> list[int]:
        """The states of a word with these phones."""
        numbers = self._numbers
        return [
            numbers[context if context in numbers else Context(*context[:2])]
            for context in contexts_of(pronunciation, self.positions)
        ]


def contexts_of(pronunciation: Sequence[str], positions: int) -> list[Context]:
    """The context of each state of a word, before any is tied to another."""
    around = (BOUNDARY, *pronunciation, BOUNDARY)
    return [
        Context(phone, position, before if position == 0 else after if position == positions - 1 else None)
        for before, phone, after in zip(around, pronunciation, around[2:], strict=False)
        for position in range(positions)
    ]
