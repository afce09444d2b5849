"""Expands JSGF rules into a network."""

from itertools import count
from typing import NamedTuple

from pynoise.errors import GrammarError
from pynoise.grammar.compaction import compacted
from pynoise.grammar.jsgf.imports import Library
from pynoise.grammar.jsgf.tree import (
    Choice,
    Expansion,
    Grammar,
    Reference,
    Repeat,
    Rule,
    Series,
    Tagged,
    Words,
)
from pynoise.grammar.network import MAX_ARCS, Network
from pynoise.grammar.slots import nested
from pynoise.grammar.source import Source

MAX_RULE_DEPTH = 1000
MAX_RULE_COPIES = 20_000

_START, _FINAL, _NOWHERE = range(3)


def compile_jsgf(source: Source, rule: str | None) -> Network:
    library = Library(source)
    builder = _Builder(library)
    active = _active_rules(library.main, rule)
    for chosen in active:
        builder.add(chosen)
    try:
        return compacted(Network(builder.arcs, [_START], [_FINAL]))
    except GrammarError:
        raise source.error(
            f"<{active[0].name}> allows no sentence; give it a way to end without <VOID> or recursion",
            active[0].line,
        ) from None


def _active_rules(grammar: Grammar, name: str | None) -> list[Rule]:
    public = [rule for rule in grammar.rules.values() if rule.public]
    if name is None:
        if not public:
            raise grammar.source.error("no rule is public; write one as: public <name> = one | two;")
        return public
    if (rule := grammar.rules.get(name.strip("<>"))) is None:
        names = ", ".join(rule.name for rule in public or grammar.rules.values())
        raise grammar.source.error(f"there is no rule '{name}'; choose from: {names:.500}")
    return [rule]


class _Task(NamedTuple):
    """Lay `expansion` between two nodes, adding no arc into `source` and none out of `target`."""

    expansion: Expansion
    grammar: Grammar
    source: int
    target: int
    depth: int
    """How many tags enclose the expansion."""
    weight: float = 0.0


class _Builder:
    """A rule is laid once for each node that it ends at, so right recursion closes into a loop by itself."""

    def __init__(self, library: Library) -> None:
        self.arcs: list[tuple[object, ...]] = []  # quicker to make than an Arc, if they are then refused
        self._library = library
        self._nodes = count(_NOWHERE + 1)
        self._entries: dict[tuple[Rule, int], int] = {}
        self._open_rule_ends: dict[Rule, int] = {}
        # For a node that only a tag or <NULL> leaves: the tag, and the node beyond.
        self._wordless_exits: dict[int, tuple[str | None, int]] = {}
        # A rule on this stack marks the end of its tasks.
        self._stack: list[_Task | Rule] = []

    def add(self, rule: Rule) -> None:
        self._active = rule
        self._arc(_START, self._entry(self._library.main, rule, _FINAL, 0))
        while self._stack:
            task = self._stack.pop()
            if isinstance(task, Rule):
                del self._open_rule_ends[task]
            else:
                self._lay(task)

    def _lay(self, task: _Task) -> None:
        expansion, grammar, source, target, depth, weight = task
        match expansion:
            case Words(words, tag):
                if tag is not None and len(words) > 1:  # a plain tag covers only the word on its own arc
                    depth += 1
                    tag = nested(tag, depth)
                for word in words[:-1]:
                    self._arc(source, source := next(self._nodes), nested(word, depth), weight)
                    weight = 0.0
                self._arc(source, target, nested(words[-1], depth) if words else None, weight, tag)
            case Tagged(body, name):
                middle, tag = next(self._nodes), nested(name, depth + 1)
                self._wordless_exits[middle] = (tag, target)
                self._stack.append(_Task(Words((), tag), grammar, middle, target, depth))
                self._stack.append(_Task(body, grammar, source, middle, depth + 1, weight))
            case Series(parts):
                for part in parts[:0:-1]:
                    middle = next(self._nodes)
                    if isinstance(part, Words) and not part.words:
                        self._wordless_exits[middle] = (part.tag, target)
                    self._stack.append(_Task(part, grammar, middle, target, depth))
                    target = middle
                self._stack.append(_Task(parts[0], grammar, source, target, depth, weight))
            case Choice([]):
                self._arc(source, _NOWHERE)  # so that the limit on arcs bounds all work
            case Choice(options):
                self._stack += (
                    _Task(body, grammar, source, target, depth, weight + own) for own, body in options[::-1]
                )
            case Repeat(body, at_least_once):
                first = last = next(self._nodes)
                if at_least_once:
                    self._arc(last := next(self._nodes), first)
                self._arc(source, first, weight=weight)
                self._arc(last, target)
                self._stack.append(_Task(body, grammar, first, last, depth))
            case Reference():
                self._refer(expansion, task)

    def _refer(self, reference: Reference, task: _Task) -> None:
        _, grammar, source, target, depth, weight = task
        home, rule = self._library.definitions[grammar, reference]
        while target != self._open_rule_ends.get(rule, target):
            if target not in self._wordless_exits:
                raise grammar.source.error(
                    f"{reference} refers to itself with more to follow, and only right recursion is "
                    "supported; put the reference last, or repeat with + or *",
                    reference.line,
                )
            # A loop cannot save tags for the way back, so they are given on the way in.
            tag, target = self._wordless_exits[target]
            self._arc(source, source := next(self._nodes), tag=tag)
        self._arc(source, self._entry(home, rule, target, depth), weight=weight)
        if len(self._open_rule_ends) > MAX_RULE_DEPTH:
            raise grammar.source.error(
                f"rules nest past the limit of {MAX_RULE_DEPTH:,}; flatten them", reference.line
            )

    def _entry(self, grammar: Grammar, rule: Rule, target: int, depth: int) -> int:
        if (rule, target) not in self._entries:
            if len(self._entries) >= MAX_RULE_COPIES:
                raise self._too_large(f"{MAX_RULE_COPIES:,} copies of rules")
            entry = self._entries[rule, target] = next(self._nodes)
            self._open_rule_ends[rule] = target
            self._stack += (rule, _Task(rule.body, grammar, entry, target, depth))
        return self._entries[rule, target]

    def _arc(
        self, source: int, target: int, word: str | None = None, weight: float = 0.0, tag: str | None = None
    ) -> None:
        if len(self.arcs) >= MAX_ARCS:
            raise self._too_large(f"{MAX_ARCS:,} arcs")
        self.arcs.append((source, target, word, weight, 0, tag))

    def _too_large(self, limit: str) -> GrammarError:
        return self._library.main.source.error(
            f"<{self._active.name}> expands past the limit of {limit}; shrink it, or repeat with + or *",
            self._active.line,
        )
