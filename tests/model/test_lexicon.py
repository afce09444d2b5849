"""Tied phones, dictionaries and lexicon files."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pynoise
from pynoise import SILENCE, Lexicon, Network
from pynoise.model import BOUNDARY, Context, Dictionary, Phones, read_lexicon

CONTEXTS = [Context(phone, position) for phone in ("K", "AE", "T") for position in (0, 1)]
CONTEXTS += [Context("AE", 0, "K"), Context("T", 1, BOUNDARY)]
ENTRIES = {"cat": [("K", "AE", "T")], "at": [("AE", "T"), ("AE",)], "k": [("K", "AE")], "t": [("T", "AE")]}


@pytest.fixture
def lexicon():
    """Silence is state 0 and a recorded word 1 and 2, so the phones start at 3."""
    transitions = np.tile([0.5, 0.5, 0], (3 + len(CONTEXTS), 1))
    return Lexicon([SILENCE, "miaou"], [1, 2], transitions, Phones(CONTEXTS), Dictionary.of(ENTRIES))


words = st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1, max_size=4)
ways = st.lists(
    st.lists(st.sampled_from(["a", "b", "ʃ"]), min_size=1, max_size=3).map(tuple), min_size=1, unique=True
)


@given(st.dictionaries(words, ways), words)
def test_a_dictionary_is_the_mapping_it_was_made_from(entries, other):
    dictionary = Dictionary.of(entries)
    assert dict(dictionary) == entries
    assert (other in dictionary) == (other in entries)


def test_a_state_depends_on_its_neighbour_where_the_model_has_one_for_it(lexicon):
    assert lexicon.chains("cat") == [[3, 4, 9, 6, 7, 10]]
    assert lexicon.chains("at") == [[5, 6, 7, 10], [5, 6]]
    assert lexicon.chains("miaou") == [range(1, 3)]


def test_a_dictionary_word_has_the_known_contrasts_of_all_its_groups(lexicon):
    lexicon = lexicon.replace(contrasts=[["cat", "at", "bat"], ["t", "cat", "miaou"], ["k", "t"]])
    assert lexicon.contrasts_of({"cat", "miaou"}) == {"cat": ("at", "miaou", "t")}
    assert pickle.loads(pickle.dumps(lexicon)).contrasts == lexicon.contrasts


def test_the_search_takes_the_pronunciation_that_fits(lexicon):
    graph = lexicon.compile(Network.sequence(["at", "miaou"]))
    for states in ([5, 6, 7, 10, 1, 2], [5, 5, 6, 1, 2, 2]):
        scores = np.where(np.eye(lexicon.state_count)[states], 0, -50)
        assert pickle.loads(pickle.dumps(graph)).viterbi(scores).states.tolist() == states


@pytest.mark.parametrize(
    ("way", "chains"),
    [
        ("T AE K", [[7, 8, 5, 6, 3, 4]]),
        ("t ae k", [[7, 8, 5, 6, 3, 4]]),
        ("miaou at", [[1, 2, 5, 6, 7, 10], [1, 2, 5, 6]]),
        ("“Miaou at.”", [[1, 2, 5, 6, 7, 10], [1, 2, 5, 6]]),
        ("k t", [[3, 4, 9, 6, 7, 8, 5, 6]]),  # letters, not the phones K and T
    ],
)
def test_a_word_is_added_as_phones_or_as_words(lexicon, way, chains):
    assert lexicon.with_entries({"new": [tuple(way.split())]}).chains("new") == chains


def test_all_faults_are_listed_at_once(lexicon):
    with pytest.raises(pynoise.GrammarError, match=r"catt \(near cat.*\), dog;"):
        lexicon.compile(Network.sequence(["dog", "cat", "catt"]))
    with pytest.raises(pynoise.GrammarError, match=r"one \(K ZZ\), two \(dog\);.* no 'ZZ', 'dog';.* AE K T"):
        lexicon.with_entries({"one": [("K", "ZZ")], "two": [("dog",)], "fine": [("cat",)]})
    with pytest.raises(pynoise.GrammarError, match="cannot be mixed"):
        lexicon.with_entries({"one": [("cat", "AE")]})


@pytest.mark.parametrize(
    "text",
    [
        "zero Z IH R OW\nzero Z IY R OW\n",
        ";;; comment\r\nZERO  Z IH1 R OW0\r\nZERO(2)  Z IY1 R OW0 # another\r\n",
        "\ufeffzero\t1.0\tZ IH R OW\n\nzero\t0.5\tZ IY R OW",
        'word,phones\n"Zero","Z IH R OW"\nzero,Z IY R OW\n,\n',
        "sep=;\nName;Sounds like\nzero;Z;IH;R;OW\nzero;Z IY R OW;;\n",
        "zero\t0.99\t0.2\t2.05\t1.0\tZ IH R OW\nzero\t0.3\t0.2\t1.4\t1.0\tZ IY R OW",
    ],
)
def test_lexicon_files_as_they_are_published(tmp_path, text):
    (tmp_path / "lexicon.txt").write_bytes(text.encode())
    expected = [("Z", "IH", "R", "OW"), ("Z", "IY", "R", "OW")]
    assert read_lexicon(tmp_path / "lexicon.txt") == {"zero": expected}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a AH\nb\n", ":2: 'b' has no"),
        ("hey you\tHH EY", ":1: .*one word"),
        ("snowboy\tsnow boy\tnickname", ":1: .*other column"),
        ("snowboy,snow boy,slow boy", ":1: .*one pronunciation"),
        ("", "no entries"),
    ],
)
def test_a_bad_lexicon_file_is_refused(tmp_path, text, cause):
    (tmp_path / "lexicon.txt").write_text(text)
    with pytest.raises(pynoise.CorpusError, match=cause):
        read_lexicon(tmp_path / "lexicon.txt")


def test_a_missing_lexicon_file_is_refused(tmp_path):
    with pytest.raises(pynoise.CorpusError, match="path of a lexicon"):
        read_lexicon(tmp_path / "lexicon.txt")


def test_an_entry_that_no_grammar_could_use_is_named(tmp_path, caplog):
    (tmp_path / "lexicon.txt").write_text("cat K AE T\ndr.who doctor who\n")
    assert list(read_lexicon(tmp_path / "lexicon.txt")) == ["cat"]
    assert ":2: 'dr.who' is not one word" in caplog.text


@pytest.mark.parametrize("title", ["Coffee words", "MY LEXICON", "Snowboy notes,", "Custom\tcommands"])
def test_a_title_is_not_taken_for_an_entry(tmp_path, title):
    (tmp_path / "lexicon.txt").write_text(f"\n{title}\nsnowboy snow boy\n")
    with pytest.raises(pynoise.CorpusError, match=r":2: .*looks like a title"):
        pynoise.Recognizer(lexicon=tmp_path / "lexicon.txt")


@pytest.mark.parametrize(
    "text",
    ["tomato toe mah toe\nfoo F UW", "tv television", "foo F UW\ntv television", "qq queen\nfoo F UW"],
)
def test_an_unusual_entry_is_not_taken_for_a_title(tmp_path, text):
    (tmp_path / "lexicon.txt").write_text(text)
    added = pynoise.Recognizer(lexicon=tmp_path / "lexicon.txt").bank.lexicon.added
    assert list(added) == [line.split()[0] for line in text.splitlines()]
