"""The words that each tag covers."""

import itertools
import pickle
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pynoise import Arc, Condition
from pynoise.grammar import parse_grammar, read_grammar, tags_and_slots
from pynoise.plugins.topologies.per_word import PerWord


def readings(network, said):
    """The tags and slots of every path that says these words. No path may repeat a node between words."""
    leaving = defaultdict(list)
    for arc in network.arcs:
        leaving[arc.source].append(arc)

    def walk(node, words, path, seen):
        if not words and node in network.finals:
            tags, slots = tags_and_slots(path)
            yield tags, frozenset(slots.items())
        for arc in leaving[node]:
            if arc.word is None and arc.target not in seen:
                yield from walk(arc.target, words, [*path, arc], seen | {arc.target})
            elif words and arc.word == words[0]:
                yield from walk(arc.target, words[1:], [*path, arc], {arc.target})

    return {found for start in network.starts for found in walk(start, said, [], {start})}


def slots(network, sentence):
    ((_, found),) = readings(network, sentence.split())
    return dict(found)


@pytest.mark.parametrize(
    ("body", "sentence", "expected"),
    [
        ("a b {x} c", "a b c", {"x": "b"}),
        ('a "b c" {x} {y}', "a b c", {"x": "b c", "y": "b c"}),
        ("a (a [a]) {x}", "a a", {"x": "a"}),
        ("(a [b] {x} c) {y}", "a c", {"x": "", "y": "a c"}),
        ("(a {x} b)+", "a b a b", {"x": "a a"}),
        ("(a (b c) {x}) {x}", "a b c", {"x": "a b c"}),
        ("<s> {x} c <s> {y}; <s> = a [<s>] | b", "a a b c a", {"x": "a a b", "y": "a"}),
        ("(a [<r>]) {x}", "a a a", {"x": "a a a"}),
        ("(a <r>) {x} | b", "a a b", {"x": "a a"}),
    ],
)
def test_a_tag_covers_the_item_before_it(body, sentence, expected):
    assert slots(parse_grammar(f"public <r> = {body};"), sentence) == expected


def test_a_tag_made_by_hand_covers_its_arc():
    path = [Arc(0, 1, "a"), Arc(1, 2, "b", tag="x"), Arc(2, 3, None, tag="y")]
    assert tags_and_slots(path) == (("x", "y"), {"x": "b", "y": ""})


def test_differently_tagged_items_share_their_words():
    assert len(parse_grammar("public <r> = (turn on) {on} | (turn off) {off};").arcs) == 3


def join(firsts, seconds):
    return {(w + v, t + u) for (w, t), (v, u) in itertools.product(firsts, seconds) if len(w + v) <= 4}


def grow(parts):
    """JSGF, with all its derivations of up to four words: each word with the tags over it, and the tags."""

    def tagged(item, tag):
        return f"({item[0]}) {{{tag}}}", {
            (tuple((word, over | {tag}) for word, over in words), (*tags, tag)) for words, tags in item[1]
        }

    def repeated(item):
        once = found = join({((("c", frozenset()),), ())}, item[1])
        for _ in range(3):
            found = found | join(found, once)
        return f"(c {item[0]})+", found

    return st.one_of(
        st.builds(tagged, parts, st.sampled_from("xy")),
        st.builds(repeated, parts),
        st.builds(lambda a: (f"[{a[0]}]", a[1] | {((), ())}), parts),
        st.builds(lambda a, b: (f"({a[0]} {b[0]})", join(a[1], b[1])), parts, parts),
        st.builds(lambda a, b: (f"({a[0]} | {b[0]})", a[1] | b[1]), parts, parts),
    )


LEAVES = [(f'"{text}"', {(tuple((w, frozenset()) for w in text.split()), ())}) for text in ("a", "b", "a b")]


@settings(max_examples=200)
@given(st.data())
def test_slots_agree_with_every_derivation(data):
    inner, inner_derivations = data.draw(st.recursive(st.sampled_from(LEAVES), grow, max_leaves=3))
    leaves = st.sampled_from([*LEAVES, ("<s>", inner_derivations)])
    body, derivations = data.draw(grow(st.recursive(leaves, grow, max_leaves=5)))
    network = parse_grammar(f"public <r> = {body}; <s> = {inner};")
    expected = defaultdict(set)
    for words, tags in derivations:
        covered = frozenset((tag, " ".join(word for word, over in words if tag in over)) for tag in tags)
        expected[tuple(word for word, _ in words)].add((tags, covered))
    for said, meanings in expected.items():
        assert readings(network, said) == meanings


def test_slots_survive_counting_pauses_a_topology_and_pickling():
    grammar = parse_grammar("public <r> = a (b+ (c d) {x}) {y} a;").with_length(5, 6).with_pauses("<sil>", 2)
    network = pickle.loads(pickle.dumps(PerWord().connect(grammar, [Condition("one"), Condition("two")])))
    found = slots(network, "<sil> a <sil> b b <sil> c <sil> d <sil> a")
    assert found == {"x": "c d", "y": "b b c d"}
    assert {type(text) for text in (*found, *found.values())} == {str}


def test_a_coffee_order_has_its_slots(shared):
    network = read_grammar(shared / "data/coffee/coffee.jsgf")
    order = "i'd like a dark roast twelve ounce iced mocha with a little bit of soy milk and some sugar"
    assert slots(network, order) == {
        "roast": "dark roast",
        "size": "twelve ounce",
        "coffeeDrink": "iced mocha",
        "milkAmount": "a little bit of soy milk",
        "sugarAmount": "some sugar",
    }


def test_spaces_inside_the_braces_are_no_part_of_a_slots_name():
    assert slots(parse_grammar("public <r> = turn (on | off) { state };"), "turn on") == {"state": "on"}
