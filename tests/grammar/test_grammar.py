"""What grammars mean, and how bad ones are refused."""

import itertools
import math
import re
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pynoise import Arc, GrammarError, Network
from pynoise.grammar import parse_grammar, read_grammar
from pynoise.grammar.spelling import spelt_out


def paths(network, longest):
    """The best weight of each (sentence, tags), with at most `longest` words and as many tags."""
    leaving = defaultdict(list)
    for arc in network.arcs:
        leaving[arc.source].append(arc)
    best, ends = {}, {}
    waiting = [(node, (), (), weight) for node, weight in network.starts.items()]
    for node, words, tags, weight in waiting:
        if max(len(words), len(tags)) > longest or best.get((node, words, tags), -math.inf) >= weight:
            continue
        best[node, words, tags] = weight
        if node in network.finals:
            key = (" ".join(words), "".join(tags))
            ends[key] = max(ends.get(key, -math.inf), weight + network.finals[node])
        for arc in leaving[node]:
            said, tagged = (arc.word,) * bool(arc.word), (arc.tag,) * bool(arc.tag)
            waiting.append((arc.target, words + said, tags + tagged, weight + arc.weight))
    return ends


def language(network, longest=5):
    return {sentence for sentence, _ in paths(network, longest)}


def rule(body):
    return parse_grammar(f"#JSGF V1.0;\ngrammar g;\npublic <r> = {body};")


def matching(pattern, words, longest):
    candidates = (said for count in range(longest + 1) for said in itertools.product(words, repeat=count))
    return {" ".join(said) for said in candidates if re.fullmatch(pattern, "".join(said))}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder / next(iter(files))


def test_a_loop_does_not_leak_into_its_neighbours():
    found = language(rule("stop | (one | two)+ go"))
    assert "one stop" not in found
    assert found == matching("stop|(one|two)+go", ["stop", "one", "two", "go"], 5)


@pytest.mark.parametrize(
    ("body", "pattern"),
    [
        ("a b c+", "abc+"),
        ("a b // why\n * c", "ab*c"),
        ('"a b"+ c', "(ab)+c"),
        ("A, /* b */ <NULL> C.", "ac"),
        ("a | b <VOID> | /**/ c", "a|c"),
        ("/0/ a | /3.1e2/ b | /8f/ c", "b|c"),
        ("[[a*]+ [b]*]* c", "[ab]*c"),
        ("a [b <r>]", "a(ba)*"),
        ("a <g.r> <NULL> | b", "a*b"),
        ("a <s> | c; <s> = b <r> | <s> | <r>", "(ab?)*c"),
        ("<s> c <s>; <s> = a <s> | b", "a*bca*b"),
        ("a; public <s> = b; <t> = c", "a|b"),
    ],
)
def test_jsgf_means_what_the_pattern_does(body, pattern):
    assert language(rule(body)) == matching(pattern, "abc", 5)


def expansions(leaves):
    """Pairs of JSGF and the same as a regular expression."""

    def grow(parts):
        forms = [("({}) ({})", "(?:{})(?:{})"), ("{} | {}", "{}|{}"), ("/1/ ({}) | /3/ ({})", "{}|{}")]
        forms = [(f"({jsgf})", pattern) for jsgf, pattern in forms]
        forms += [("[{}]", "(?:{})?"), ("({})*", "(?:{})*"), ("({})+", "(?:{})+")]
        return st.builds(
            lambda form, one, two: tuple(map(str.format, form, one, two)),
            st.sampled_from(forms),
            parts,
            parts,
        )

    return st.recursive(st.sampled_from(leaves), grow, max_leaves=10)


LEAVES = [("a", "a"), ("b", "b"), ("c", "c"), ("a b", "ab"), ("<NULL>", ""), ("<VOID>", "(?!)")]


@settings(max_examples=300)
@given(st.data())
def test_random_grammars_agree_with_regular_expressions(data):
    inner, inner_pattern = data.draw(expansions(LEAVES))
    outer = expansions([*LEAVES, *[("<s>", f"(?:{inner_pattern})")] * 3])
    (loop, loop_pattern), (end, end_pattern) = data.draw(outer), data.draw(outer)
    network = rule(f"{loop} <r> | {end} | c c; <s> = {inner}")
    expected = matching(f"(?:{loop_pattern})*(?:{end_pattern}|cc)", "abc", 4)
    assert language(network, 4) == expected
    assert language(network.with_length(2, 3)) == {text for text in expected if len(text) in (3, 5)}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a b {1} | a b c {2} | a {3} c", {("a b", "1"), ("a b c", "2"), ("a c", "3")}),
        ("(a {1} | b) {2} {3}", {("a", "123"), ("b", "23")}),
        ("<NULL> {1} [a] {2}", {("", "12"), ("a", "12")}),
        ("(a {1})+ {2}", {("a", "12"), ("a a", "112")}),
        ("(a [<r>]) {1}", {("a", "1"), ("a a", "11"), ("a a a", "111")}),
        (r'a {X = "\}" \\ \n;}', {("a", r'X = "}" \ \n;')}),
    ],
)
def test_tags_lie_on_their_paths(body, expected):
    assert set(paths(rule(body), 3)) == expected


def test_weights_are_relative_to_the_best():
    found = {
        text: math.exp(w) for (text, _), w in paths(rule("/10/ a [b] | /5/ a (/1/ c | /4/ d)"), 2).items()
    }
    assert found == pytest.approx({"a": 1, "a b": 1, "a c": 0.125, "a d": 0.5})


def test_prefixes_and_suffixes_are_shared():
    assert len(rule("<s> | a c d; <s> = a b d | <t>; <t> = a e d").arcs) == 5
    assert len(Network.phrases(["a b", "A c!", "", "a", "a b"]).arcs) == 3


def test_one_rule_can_be_chosen(tmp_path):
    path = write(tmp_path, {"g.gram": "public <a> = a; public <b> = b;", "g.gram#a": "whole"})
    assert language(read_grammar(path, "<a>")) == {"a"}
    assert language(read_grammar(f"{path}#b")) == {"b"}
    assert language(read_grammar(f"{path}#a")) == {"whole"}
    with pytest.raises(GrammarError, match="no rule 'c'; choose from: a, b"):
        read_grammar(path, "c")
    with pytest.raises(GrammarError, match="has no rules"):
        read_grammar(f"{path}#a", "a")


def test_imports_follow_packages_and_may_be_mutual(tmp_path):
    files = {
        "com/app/main.gram": "grammar com.app.main; import <com.lib.x.*>; import <near.n>; <own> = m;"
        "public <r> = <own> <x.own> <near.n> <com.lib.y.y> | <again>;",
        "com/lib/x.gram": "grammar com.lib.x; public <own> = x; public <again> = z <com.app.main.r>;",
        "com/lib/y.gram": "grammar com.lib.y; public <y> = <own>; <own> = y;",
        "com/app/near.jsgf": "public <n> = n;",
    }
    assert language(read_grammar(write(tmp_path, files))) == {"m x n y", "z m x n y"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import <x.hidden>;", "no public rule <hidden>"),
        ("import <absent.*>;", "no absent.gram"),
        ("import <x.*>; import <y.*>; <s> = <a>;", r"ambiguous; write <x\.a> or <y\.a>"),
        ("import <outside.a>;", "no outside.gram"),
        ("import <../outside.a>;", "names no grammar"),
        ("import <link.a>;", "links outside"),
    ],
)
def test_bad_imports_are_refused(tmp_path, text, message):
    files = {"in/g.gram": f"grammar some.g;\n{text} public <r> = a;", "outside.gram": "public <a> = a;"}
    files |= {f"in/{name}.gram": f"grammar {name}; public <a> = a; <hidden> = b;" for name in "xy"}
    path = write(tmp_path, files)
    (tmp_path / "in/link.gram").symlink_to(tmp_path / "outside.gram")
    with pytest.raises(GrammarError, match=rf"g\.gram, line 2: .*{message}"):
        read_grammar(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("public <r> = a |\n<r> b;", "only right recursion"),
        ("public <r> = a <s> b;\n<s> = c | <r>;", "only right recursion"),
        ("public <r> = a\n(b <r>)*;", "only right recursion"),
        ("public <r> = a;\n<s> = <t>;", "<t> is not defined"),
        ("public <r> = a;\n<r> = b;", "already defined on line 1"),
        ("public <r> = a;\n<NULL> = b;", "reserved"),
        ("public <r> = a\npublic <s> = b;", "end the rule before"),
        ("public <r> = a\n| b", "ends too soon"),
        ("public <r> = a\n| ;", "write a word"),
        ("public <r> =\n(a | b;", r"write '\)'"),
        ("public <r> =\na {b;", "close the tag"),
        ("public <r> =\n/1/ a | b;", "to all or to none"),
        ("public <r> =\n/0/ a | /0/ b;", "every weight is zero"),
        ("public <r> =\n/-1/ a | /nan/ b;", "not a weight"),
        ("\npublic <r> = a <r>;", "allows no sentence"),
        ("\nimport <a.b>; public <r> = a;", "a string cannot import"),
        ("stop\n(one | two)+ go", "write JSGF"),
        ("\n0 1 2\n1", r"\*\.list or \*\.fst"),
        ("\nFSG_BEGIN x", "not read"),
        ("0 1 a\n1 2 b c\n2", "fstproject"),
        ("0 1 a\n1 2 b nan\n2", "not a cost"),
        ("0 1 a\n1 -2 b\n2", "whole number"),
    ],
)
def test_refusals_name_the_line_and_cause(text, message):
    with pytest.raises(GrammarError, match=f"line 2: .*{message}"):
        parse_grammar(text)


@pytest.mark.parametrize(
    "text",
    [
        "7 3 A 0.5\n3 4 <eps>\n3 5 b Infinity\n\n4 1.5\n5\n",
        "7\t3\ta\ta\t0.5\n3\t4\t<eps>\t<eps>\n4\t1.5\n",
    ],
)
def test_an_acceptor_starts_at_its_first_state_and_has_costs(text):
    assert paths(parse_grammar(text), 3) == {("a", ""): -2.0}


def test_the_suffix_settles_numbers(tmp_path):
    write(tmp_path, dict.fromkeys(["g.list", "g.fst"], "0 1 2\n1\n"))
    assert language(read_grammar(tmp_path / "g.list")) == {"0 1 2", "1"}
    assert language(read_grammar(tmp_path / "g.fst")) == {"2"}


FORMS = [
    "#JSGF V1.0 UTF-8 de;\n// note\ngrammar g;\n"
    "public <r> = /2/ Zwölf {t} | /1/ (a <s>);\n<s> = [<VOID>] b;\n",
    "# note\nZwölf.\n\na, b\n",
    "0 1 zwölf 0.5\n0 2 a\n2 3 <eps>\n3 1 b\n1\n",
]


@pytest.mark.parametrize("text", FORMS)
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", " \r\n")],
)
def test_grammars_as_people_save_them(tmp_path, text, encoding, line_end):
    (tmp_path / "g.txt").write_bytes(text.replace("\n", line_end).encode(encoding))
    assert language(read_grammar(tmp_path / "g.txt")) == {"zwölf", "a b"}


@pytest.mark.parametrize("content", [None, b"", b"\xd6\xfd\xb2\x7e\0\0\0\1\0"])
def test_missing_empty_and_binary_files_are_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "g.fst").write_bytes(content)
    with pytest.raises(GrammarError, match=r"g\.fst: "):
        read_grammar(tmp_path / "g.fst")


DAMAGE = st.sampled_from([*'<>(){}[]|*+;=/\\"#.\n 09-', "<r>", "import <a.b>;", "1e999", "public", ""])


@settings(max_examples=600)
@given(
    st.sampled_from(FORMS),
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 4), DAMAGE | st.text(max_size=2)), min_size=1, max_size=3
    ),
)
def test_damaged_grammars_compile_or_are_refused(text, edits):
    for where, length, damage in edits:
        place = int(where * len(text))
        text = text[:place] + damage + text[place + length :]
    try:
        network = parse_grammar(text)
    except GrammarError as error:
        assert str(error).startswith("grammar text")
    else:
        assert network == network.trimmed()


def chain(body, length):
    rules = "".join(f"<r{n}> = {body.replace('@', f'<r{n + 1}>')};\n" for n in range(length))
    return f"public {rules}<r{length}> = a;"


TOO_MUCH = {
    "bytes": lambda: "a\n" * 2**22,
    "doubling": lambda: chain("@ @", 60),
    "doubling nothing": lambda: chain("@ @", 60).replace("= a;", "= <VOID>;"),
    "rule depth": lambda: chain("a @ b", 1100),
    "brackets": lambda: "public <r> = " + "(" * 10**6,
    "symbols": lambda: "public <r> = " + "a|" * 10**5 + "a;",
    "long rule": lambda: "public <r> = " + "a " * 10**6 + ";",
    "long phrase": lambda: "a " * 10**6,
    "many phrases": lambda: "".join(f"w{n}\n" for n in range(250_000)),
    "many arcs": lambda: "0 1 a\n" * 300_000 + "1",
    "huge node": lambda: f"0 {'9' * 5000} a\n0",
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_input_past_a_limit_is_refused(tmp_path, name):
    with pytest.raises(GrammarError, match=r"g\.txt.*(limit|below 16,777,216)"):
        read_grammar(write(tmp_path, {"g.txt": TOO_MUCH[name]()}))


def test_too_many_imports_are_refused(tmp_path):
    files = {f"g{n}.gram": f"public <r> = a | <g{n + 1}.r>;" for n in range(202)}
    with pytest.raises(GrammarError, match="limit of 200"):
        read_grammar(write(tmp_path, files))


def test_nesting_up_to_the_limits_compiles():
    assert language(parse_grammar(chain("@", 999))) == {"a"}
    assert language(rule("[" * 100 + "a" + "]" * 100)) == {"", "a"}


@pytest.mark.parametrize(
    "build",
    [
        *(
            lambda arc=arc: Network([arc], [0], [1])
            for arc in [
                (-1, 1, "a"),
                (0, 1.0, "a"),
                (0, 10**30, "a"),
                (0, 1, 5),
                (0, 1, ["a"]),
                (0, 1, "a", math.nan),
                (0, 1, "a", math.inf),
                (0, 1, "a", -math.inf),
                (0, 1, "a", -2e9),
                (0, 1, "a", 10**400),
                (0, 1, "a", "1"),
                (0, 1, "a", 0.0, -1),
                (0, 1, "a", 0.0, 0, 5),
                (0, 1),
            ]
        ),
        lambda: Network([], ["0"], [0]),
        lambda: Network([], [0], {0: math.nan}),
        lambda: Network([], 0, 0),
        lambda: Network.loop("ab").with_length(1, 2.5),
        lambda: Network.loop("ab").with_pauses(5),
        lambda: Network.loop("ab").with_pauses("<sil>", math.nan),
        lambda: Network.loop("ab").with_pauses("<sil>", "1"),
        lambda: Network.phrases("one two"),
        lambda: Network.phrases([1]),
        lambda: Network.phrases([]),
    ],
)
def test_badly_built_networks_are_refused(build):
    with pytest.raises(GrammarError):
        build()


def test_networks_take_numpy_numbers_and_sparse_nodes():
    network = Network([Arc(np.int64(0), 16_000_000, "a", np.float32(-1))], [0], [16_000_000])
    assert paths(network.with_length(1, 4), 4) == {("a", ""): -1}


def test_lark_is_imported_only_for_jsgf():
    code = "import sys, pynoise.grammar as g; g.parse_grammar('a b'); sys.exit('lark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=120).returncode == 0


def test_real_grammars_compile_unless_an_import_is_missing(shared):
    files, refused = sorted((shared / "formats/jsgf").rglob("*.gram")), {}
    for path in files:
        try:
            read_grammar(path)
        except GrammarError as error:
            refused[path.name] = str(error)
    assert len(files) > 20
    assert refused.keys() == {"importtest.gram", "jsgf.gram"}
    assert "line 4: cannot import <jsgf.hello.other>" in refused["importtest.gram"]
    assert "line 3: cannot import <jsgf.hello.simple>" in refused["jsgf.gram"]


def read_fsg(path):
    rows = [line.lower().split() for line in path.read_text().splitlines() if line.strip()]
    ends = {row[0]: [int(row[1])] for row in rows if row[0].endswith("_state")}
    arcs = [(int(row[1]), int(row[2]), "".join(row[4:]) or None) for row in rows if row[0] == "transition"]
    return Network(arcs, ends["start_state"], ends["final_state"])


def same_language(one, other):
    """Exact, by walking both networks' sets of nodes in step."""

    def closed(network, nodes):
        more = {arc.target for arc in network.arcs if arc.word is None and arc.source in nodes} - nodes
        return closed(network, nodes | more) if more else frozenset(nodes)

    def after(network, nodes, word):
        return closed(
            network, {arc.target for arc in network.arcs if arc.word == word and arc.source in nodes}
        )

    pairs = [(closed(one, set(one.starts)), closed(other, set(other.starts)))]
    for here, there in pairs:
        pairs += {(after(one, here, w), after(other, there, w)) for w in one.words | other.words} - set(pairs)
    return all(here.isdisjoint(one.finals) == there.isdisjoint(other.finals) for here, there in pairs)


@pytest.mark.parametrize(
    ("grammar", "fsg"),
    [
        ("right_recursion_53.gram", "right_recursion_53"),
        *(
            (f"test.gram#{name}", f"test.{name}")
            for name in ("command", "kleene", "nestedRightRecursion", "nulltest", "rightRecursion")
        ),
    ],
)
def test_languages_agree_with_pocketsphinx(shared, grammar, fsg):
    folder = shared / "formats/jsgf/pocketsphinx/regression"
    expected = read_fsg(folder / f"{fsg}.fsg")
    assert same_language(read_grammar(folder / grammar), expected)
    assert not same_language(read_grammar(folder / "test.gram"), expected)


def test_goforward_fsg_wrongly_requires_the_optional_unit(shared):
    folder = shared / "formats/jsgf/pocketsphinx/data"
    with_unit = language(read_fsg(folder / "goforward.fsg"))
    without = {sentence.rpartition(" ")[0] for sentence in with_unit}
    assert language(read_grammar(folder / "goforward.gram")) == with_unit | without


@given(st.sets(st.text("abc", min_size=1, max_size=5).map(" ".join), min_size=1, max_size=30))
def test_a_list_keeps_its_phrases_and_says_no_word_twice_on_the_way_to_one_node(phrases):
    network = Network.phrases(phrases)
    assert paths(network, 6) == {(phrase, ""): 0 for phrase in phrases}
    assert network == network.trimmed()
    ways_in = [(arc.word, arc.target) for arc in network.arcs if arc.word]
    assert len(ways_in) == len(set(ways_in))


def test_a_list_of_every_code_has_an_arc_for_each_digit_and_place():
    assert len(Network.phrases(" ".join(f"{code:04}") for code in range(10_000)).arcs) == 40


def test_a_quotation_may_hold_an_escaped_quote():
    assert language(rule(r'"a \"b | c\" d" | "e\\" | f')) == {"a b | c d", "e\\", "f"}


@pytest.mark.parametrize(
    ("declared", "encoding", "word"),
    [
        ("ISO8859-5", "iso8859_5", "один"),
        ("ISO8859-5", "utf-8", "এক"),
        ("windows-1250", "cp1250", "čtyři"),
        ("SJIS", "shift_jis", "電気"),
        ("JIS", "iso2022_jp", "電気"),
        ("GB2312", "gb2312", "开灯"),
        ("ISO8859-1", "cp1252", "œuf"),
        ("UTF-8", "cp1252", "zwölf"),
        ("unheard-of", "utf-8", "zwölf"),
    ],
)
def test_the_header_names_the_encoding_of_what_is_not_unicode(tmp_path, declared, encoding, word):
    (tmp_path / "g.gram").write_bytes(f"#JSGF V1.0 {declared} xx;\npublic <r> = {word};".encode(encoding))
    assert language(read_grammar(tmp_path / "g.gram")) == {word}


def test_an_unknown_encoding_is_not_guessed(tmp_path):
    (tmp_path / "g.gram").write_bytes(b"#JSGF V1.0 unheard-of;\npublic <r> = \xe4\xe4;")
    with pytest.raises(GrammarError, match="save it as plain text in UTF-8"):
        read_grammar(tmp_path / "g.gram")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 1 a\n1 2 0\n2", {"a"}),
        ("0 1 a a\n1 2 0 0 0.5\n2", {"a"}),
        ("0 1 a\n1 2 0\n2 3 <eps>\n3", {"a 0"}),
        ('0 1 a\n1 2 "0"\n2', {"a 0"}),
        ("0 1 <s>\n1 2 a\n1 2 #0 0.5\n2 3 </s>\n3", {"a", ""}),
        ("0 1 a a\n0 1 #0 <eps> 0.5\n1 2 b b\n2", {"a b", "b"}),
    ],
)
def test_label_0_and_kaldis_markers_are_no_words(text, expected):
    assert language(parse_grammar(text)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("yes, no, stop", "'yes, no, stop' is one phrase"),
        ('"lights on",on\n"lights off",off', "is one phrase"),
        ("stop\ngo; walk", "'go; walk' is one phrase"),
        ("stop\ngo\twalking", "is one phrase"),
        ("1. stop\n2. go", "the number in '1. stop'"),
        ("public <a> = go;\npublic <b> = please? stop;", "line 2: '?' means nothing"),
        ("public <room> = kitchen, hall;", "',' means nothing"),
        ("Yes, please.\nno\t\n\tstop;\n", ""),
        ("# a, b; c\n1,000 metres,\n2.5 metres,", ""),
        ('public <a> = 1,000 | "yes, why?" {a, b?}; // c, d?', ""),
    ],
)
def test_punctuation_that_was_meant_as_structure_is_named(text, cause, caplog):
    parse_grammar(text)
    assert cause in caplog.text
    assert bool(cause) == bool(caplog.text)


def test_a_word_processors_line_breaks_part_phrases():
    assert language(parse_grammar("a b\u2028c\vd")) == {"a b", "c", "d"}


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("on--the way\u2013home", "on the way home"),
        ("the\u2011way ho- home", "the way ho home"),
        ("5-minute café", "five minute cafe"),
        ("résumé", "résumé"),
        ("5-5", "5-5"),
    ],
)
def test_dashes_and_accents_give_way_to_known_words(written, said):
    known = {"on", "the", "way", "ho", "home", "five", "minute", "cafe", "resume", "résumé"}
    assert language(spelt_out(Network.phrases([written]), known.__contains__)) == {said}
