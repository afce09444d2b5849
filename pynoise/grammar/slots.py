"""Slots: the words that each tag covers.

A tag lies on the arc where its item ends. To find where the item began, each word inside it notes how
many tags enclose it, and the tag notes its own place in that count. The note is part of the string, so it
survives whatever copies an arc's fields. It does not name the tag, so that
`(turn on) {on} | (turn off) {off}` can still share its first word.
"""

from collections import defaultdict
from collections.abc import Iterable

from pynoise.grammar.network import Arc


class _Nested(str):
    """Equal to the plain string."""

    depth: int


def nested(text: str, depth: int) -> str:
    """A word that `depth` tags enclose, or the tag that closes level `depth`."""
    if not depth:
        return text
    noted = _Nested(text)
    noted.depth = depth
    return noted


def depth_of(text: str | None) -> int:
    """The depth that `nested` gave to a word or tag, or 0."""
    return text.depth if isinstance(text, _Nested) else 0


def tags_and_slots(path: Iterable[Arc]) -> tuple[tuple[str, ...], dict[str, str]]:
    """The tags along `path` in order, and the words that each covers, joined by spaces.

    A repeated tag has the words of all its items, and a tag whose item was left out has "". The tag of
    an arc built by hand covers that arc's word. Pauses belong to no slot, and outer spaces to no slot's name.
    """
    tags: list[str] = []
    covered: dict[str, dict[int, str]] = {}
    # For each depth, the words (by their place in the path) that wait for the tag of that depth.
    waiting: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for place, arc in enumerate(path):
        words = {} if arc.word is None else {place: str(arc.word)}
        waiting[depth_of(arc.word)] |= words
        if arc.tag is not None:
            if depth := depth_of(arc.tag):
                words = waiting.pop(depth, {})
                waiting[depth - 1] |= words
            tags.append(str(arc.tag))
            covered.setdefault(arc.tag.strip(), {}).update(words)
    return tuple(tags), {
        tag: " ".join(map(words.__getitem__, sorted(words))) for tag, words in covered.items()
    }
