"""Grammars in use: decoding under each topology, and drawing."""

import dataclasses
import json
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from synthetic import RATE, say

import pynoise
from pynoise.grammar import parse_grammar, read_grammar, to_dot


@pytest.fixture(params=["per-utterance", "per-word"])
def topology(request):
    return request.param


@pytest.fixture
def hear(bank, topology):
    (model,) = bank.models
    pair = bank.with_models([model, dataclasses.replace(model, condition=pynoise.Condition("other"))])

    def hear(grammar, text, pause=0.15, **options):
        network = parse_grammar(grammar) if isinstance(grammar, str) else grammar
        recognizer = pynoise.Recognizer(pair, grammar=network, topology=topology, **options)
        return recognizer.recognize(say(text.split(), np.random.default_rng(0), pause)[0], RATE)

    return hear


def test_only_sentences_of_the_grammar_come_out(hear):
    grammar = "public <r> = flat | (up | down)+ zwölf;"
    assert hear(grammar, "flat").text == "flat"
    assert hear(grammar, "up down zwölf").text == "up down zwölf"
    forced = hear(grammar, "up flat").text
    assert forced == "flat" or forced.endswith("zwölf")


def test_tags_come_back_through_imports_recursion_and_loops(hear, tmp_path):
    (tmp_path / "moves.gram").write_text("public <move> = /3/ up {U} | /1/ down {D};")
    (tmp_path / "g.gram").write_text(
        "import <moves.*>; public <r> = <NULL> {start} <list> {end};"
        "<list> = <move> [[flat*]+] {step} [<list>];"
    )
    result = hear(read_grammar(tmp_path / "g.gram"), "down flat flat up")
    assert result.text == "down flat flat up"
    assert result.tags == ("start", "D", "step", "U", "step", "end")


@pytest.mark.parametrize(("weight", "winner"), [(1, "b"), (9, "a")])
def test_weights_settle_a_tie(hear, weight, winner):
    assert hear(f"public <r> = /{weight}/ up {{a}} | /3/ up {{b}};", "up").tags == (winner,)


@pytest.mark.parametrize("grammar", ["up\nup down\nflat", "0 1 up\n1 2 down 0.5\n1\n2"])
def test_phrases_and_acceptors_decode(hear, grammar):
    assert [hear(grammar, text).text for text in ("up", "up down")] == ["up", "up down"]


def test_all_missing_words_are_listed(hear):
    with pytest.raises(pynoise.GrammarError, match="lacks these words: left, right;"):
        hear("public <r> = up | right | down left;", "up")


def test_repeats_are_kept_and_lengths_hold(hear):
    loop = "public <r> = (up | down)+;"
    assert hear(loop, "up up up", pause=0).text == "up up up"
    for said in ("up down up", "up down up down down"):
        assert len(hear(loop, said, words=4).words) == 4
        assert len(hear("public <r> = <d> <d> <d> <d>; <d> = up | down;", said).words) == 4


def test_empty_cycles_are_handled_or_refused(hear):
    assert hear("public <r> = ((up* | down*)+ {t})+;", "up down").text == "up down"
    assert hear("0 1 <eps>\n1 0 <eps> 1\n1 2 up\n2", "up").text == "up"
    with pytest.raises(pynoise.GrammarError, match="cycle of empty arcs"):
        hear("0 1 <eps>\n1 0 <eps> -1\n1 2 up\n2", "up")


def test_400_names_then_1500_numbers(topology):
    digits = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    rng = np.random.default_rng(0)

    def alternatives(count, width, said):
        others = rng.permutation([n for n in range(10**width) if n != int(said)])[: count - 1]
        codes = [said, *(f"{n:0{width}}" for n in others)]
        return " | ".join(" ".join(digits[int(d)] for d in code) + f" {{{code}}}" for code in codes)

    names, numbers = alternatives(400, 3, "415"), alternatives(1499, 4, "9999") + " | nine two {92}"
    network = parse_grammar(f"public <call> = <name> <number>; <name> = {names}; <number> = {numbers};")
    assert len(network.arcs) < 4000
    result = pynoise.Recognizer(grammar=network, topology=topology).recognize(pynoise.SAMPLE)
    assert (result.text, result.tags) == ("four one five nine two", ("415", "92"))


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_words_and_tags_stay_text_in_dot():
    texts = ["<b>", 'a"b', "c\\", r"\N\n", "&amp;", '"]; x -> y', "zwölf", "=1+1"]
    network = pynoise.Network([(0, 1, text, 0.0, 0, text) for text in texts], [0], [1])
    svg = subprocess.run(["dot", "-Tsvg"], input=to_dot(network).encode(), capture_output=True, check=True)
    drawn = [element.text for element in ElementTree.fromstring(svg.stdout).findall(".//{*}text")]
    assert sorted(drawn) == sorted(["0", "1", *(f"{text} {{{text}}}" for text in texts)])


def test_inspect_draws_a_grammar(run, tmp_path):
    path = tmp_path / "g.txt"
    path.write_text("public <r> = one+ {x};\npublic <s> = two;")
    assert run("inspect", path).stdout == to_dot(read_grammar(path))
    drawn = run("inspect", "--grammar", f"{path}#r", "--words", 3).stdout
    assert (drawn.count('"one'), drawn.count("two")) == (3, 0)
    path.write_text("public <r> = one;\n<s> = (two;")
    assert "g.txt, line 2" in run("inspect", path, status=1).stderr


def test_inspect_says_what_the_judge_can_do_without_its_weights(run, model_file):
    facts = json.loads(run("inspect", "--json").stdout)
    assert "judge" not in facts
    assert (facts["confidence"], facts["rejection"]) == (True, True)
    assert ["rejection", "no"] in map(str.split, run("inspect", model_file).stdout.splitlines())
