"""Parses one JSGF file."""

import functools
import math
import re
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from pynoise.errors import GrammarError
from pynoise.files.text import split_words
from pynoise.grammar.jsgf.tree import (
    NULL,
    VOID,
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
from pynoise.grammar.source import Source

MAX_SYMBOLS = 40_000
MAX_BRACKET_DEPTH = 100

# A run of words is one symbol, which makes long lists of names quick to parse. A run stops before
# any word that an operator may follow, since that binds to the one word.
_SYNTAX = r"""
start: _HEADER? [_GRAMMAR NAME ";"] (import_ | rule)*
import_: _IMPORT RULE ";"
rule: [PUBLIC] RULE "=" choice ";"
choice: option ("|" option)*
option: [WEIGHT] item+
?item: atom | tagged | repeat | repeat TAG+ -> tagged
tagged: atom TAG+
repeat: (atom | tagged) REPEAT
?atom: WORDS -> words | QUOTED -> quoted | RULE -> reference | "(" choice ")" | "[" choice "]" -> optional

_HEADER: /#[ \t]*JSGF[^;\n]*;?/i
_GRAMMAR: /grammar\b/
_IMPORT: /import\b/
PUBLIC: /public\b/
NAME: /[\w$.-]+/
RULE: /<[^<>\s]+>/
REPEAT: /[*+]/
WEIGHT: /\/[^\/*\n][^\/\n]*\//
TAG: /\{(?:[^\\}]++|\\.)*+\}/s
QUOTED: /"(?:[^"\n\\]++|\\.)*+"/
WORD: /(?:[^\s;=|*+<>()\[\]{}"\/]++|(?<=\w)\/(?=[^\W\d]))++/
WORDS: WORD (/[ \t]++/ WORD /(?=[ \t]*+[^\s*+{\/])/)*
%ignore /(?:\s++|\/\/[^\n]*+|\/\*.*?\*\/)++/s
"""
_DEPTH_CHANGE = {"(": 1, "[": 1, ")": -1, "]": -1}
_FALSE_OPERATOR = re.compile(r"\?|(?<!\d),|,(?!\d)")
_SPECIAL_RULES: dict[str, Expansion] = {"NULL": NULL, "VOID": VOID}
_UNCLOSED = {
    '"': 'close the quotation with " on the same line',
    "{": "close the tag with }",
    "/": "close a comment with */, and write a weight as /2/ before its alternative",
    "<": "write a rule's name as <name>, without spaces",
}
_EXPECTED = {
    "WORDS": "a word",
    "RULE": "a <rule>",
    "NAME": "the grammar's name",
    "EQUAL": "'='",
    "RPAR": "')'",
    "RSQB": "']'",
    "SEMICOLON": "';'",
}


def parse(source: Source, symbols_so_far: int = 0) -> Grammar:
    """`symbols_so_far` counts those of the other files of the same grammar."""
    parser: Any = _parser().parse_interactive(source.text)
    references, count, depth, line, warned = [], 0, 0, 1, False
    try:
        for count, token in enumerate(parser.iter_parse(), 1):
            line = token.line or line
            depth += _DEPTH_CHANGE.get(token, 0)
            if depth > MAX_BRACKET_DEPTH:
                raise GrammarError(f"brackets nest past the limit of {MAX_BRACKET_DEPTH}; flatten the rule")
            if symbols_so_far + count > MAX_SYMBOLS:
                raise GrammarError(
                    f"JSGF is limited to {MAX_SYMBOLS:,} symbols; make it smaller, or use a list of phrases"
                )
            if token.type == "RULE" and "WORDS" in parser.choices():
                references.append(_reference(token))
            if token.type == "WORDS" and not warned and (sign := _FALSE_OPERATOR.search(token)):
                warned = True
                source.warn(
                    f"'{sign[0]}' means nothing in JSGF, and is ignored; "
                    "write [a] for an optional word, and a | b for a choice",
                    line,
                )
        name, *statements = parser.feed_eof()
    except UnexpectedInput as error:
        raise source.error(_explain(error, source.text), max(line, error.line)) from None
    except _BadWeights as error:
        raise source.error(*error.args) from None
    except GrammarError as error:
        raise source.error(error, line) from None
    imports = [statement for statement in statements if isinstance(statement, Reference)]
    rules: dict[str, Rule] = {}
    for rule in (statement for statement in statements if isinstance(statement, Rule)):
        if rule.name in _SPECIAL_RULES or "." in rule.name:
            raise source.error(f"<{rule.name}> is reserved or has a dot; rename the rule", rule.line)
        if (first := rules.setdefault(rule.name, rule)) is not rule:
            raise source.error(
                f"<{rule.name}> is already defined on line {first.line}; rename one, or join them with |",
                rule.line,
            )
    references = [found for found in references if found.grammar or found.rule not in _SPECIAL_RULES]
    return Grammar(source, str(name or ""), imports, rules, references, count)


class _BadWeights(Exception):
    """A message and its line."""


class _TreeBuilder(Transformer[Token, Any]):
    def start(self, children: list[Any]) -> list[Any]:
        return children

    option = start

    def import_(self, children: list[Token]) -> Reference:
        return _reference(children[0])

    def rule(self, children: list[Any]) -> Rule:
        public, name, body = children
        return Rule(name[1:-1], public is not None, body, name.line)

    def choice(self, options: list[list[Any]]) -> Expansion:
        weights = _log_weights([option[0] for option in options])
        bodies = [parts[0] if len(parts) == 1 else Series(parts) for _, *parts in options]
        possible = [option for option in zip(weights, bodies, strict=True) if option[0] > -math.inf]
        return possible[0][1] if len(possible) == 1 else Choice(possible)

    def optional(self, children: list[Expansion]) -> Choice:
        return Choice([(0.0, children[0]), (0.0, NULL)])

    def repeat(self, children: list[Any]) -> Expansion:
        body, sign = children
        return Repeat(body, sign == "+")

    def tagged(self, children: list[Any]) -> Expansion:
        body: Expansion = children[0]
        tags = [_unescaped(token) for token in children[1:]]
        if isinstance(body, Words) and body.tag is None:
            body = Words(body.words, tags.pop(0))
        return functools.reduce(Tagged, tags, body)

    def words(self, children: list[Token]) -> Words:
        return Words(split_words(children[0]))

    def quoted(self, children: list[Token]) -> Words:
        return Words(split_words(_unescaped(children[0])))

    def reference(self, children: list[Token]) -> Expansion:
        return _SPECIAL_RULES.get(children[0][1:-1], _reference(children[0]))


@functools.cache
def _parser() -> Lark:
    return Lark(_SYNTAX, parser="lalr", transformer=_TreeBuilder())


def _reference(token: Token) -> Reference:
    grammar, _, rule = token[1:-1].rpartition(".")
    return Reference(grammar, rule, token.line or 1)


def _unescaped(token: Token) -> str:
    """The text between the delimiters, where a backslash guards the closing one or itself."""
    return re.sub(rf"\\([\\{token[-1]}])", r"\1", token[1:-1])


def _log_weights(tokens: list[Token | None]) -> list[float]:
    """Relative to the best, so that no cycle gains weight."""
    given = [token for token in tokens if token is not None]
    if not given:
        return [0.0] * len(tokens)
    if len(given) < len(tokens):
        raise _BadWeights("only some alternatives have a weight; give one to all or to none", given[0].line)
    weights = [_log_weight(token) for token in given]
    if (best := max(weights)) == -math.inf:
        raise _BadWeights("every weight is zero; raise one, or write <VOID>", given[0].line)
    return [weight - best for weight in weights]


def _log_weight(token: Token) -> float:
    try:
        weight = float(token[1:-1].strip().rstrip("fFdD"))  # as Java writes numbers
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise _BadWeights(f"{token:.40} is not a weight; write a number from 0 up, such as /0.5/", token.line)
    return math.log(weight) if weight else -math.inf


def _explain(error: UnexpectedInput, text: str) -> str:
    ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    found = "" if ended else text[error.pos_in_stream :][:20].partition("\n")[0]
    if not isinstance(error, UnexpectedToken):
        way_out = _UNCLOSED.get(found[:1], "remove it, or put it in quotes")
    elif found.startswith("="):
        way_out = "end the rule before this one with ';'"
    elif "PUBLIC" in error.expected:
        way_out = "write a JSGF rule as: public <name> = one | two;"
    else:
        accepted = error.accepts or error.expected
        way_out = "write " + " or ".join(name for kind, name in _EXPECTED.items() if kind in accepted)
    return f"the grammar ends too soon; {way_out}" if ended else f"unexpected '{found}'; {way_out}"
