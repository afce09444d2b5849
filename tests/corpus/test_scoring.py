import json

import jiwer
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from pynoise.cli.score import command
from pynoise.corpus.scoring import Errors, align_words, score, warn_of_foreign_words
from pynoise.errors import CorpusError

sentences = st.lists(st.sampled_from(["one", "two", "oh", "a"]), max_size=8)


@given(sentences, sentences)
def test_an_alignment_keeps_both_sentences(reference, hypothesis):
    pairs = align_words(reference, hypothesis)
    assert [said for said, _ in pairs if said] == reference
    assert [heard for _, heard in pairs if heard] == hypothesis


@given(st.lists(st.tuples(sentences.filter(bool).map(" ".join), sentences.map(" ".join)), min_size=1))
def test_counts_agree_with_jiwer_and_add_up(pairs):
    said, heard = (list(side) for side in zip(*pairs, strict=True))
    errors, expected = score(dict(enumerate(said)), dict(enumerate(heard))), jiwer.process_words(said, heard)
    assert errors.wer == pytest.approx(100 * expected.wer)
    for name in ("substitutions", "deletions", "insertions"):
        assert getattr(errors, name) == getattr(expected, name)
    assert sum((score({"a": one}, {"a": other}) for one, other in pairs), Errors()) == errors


def test_empty_references_and_missing_hypotheses_are_counted():
    errors = score({"a": "", "b": "one two", "c": "One."}, {"a": "oh", "c": "one"})
    assert errors == Errors(3, 0, 2, 1, 3, 2, {(None, "oh"): 1, ("one", None): 1, ("two", None): 1})
    assert (errors.wer, Errors().wer) == (100, 0)


def test_unknown_ids_are_refused():
    with pytest.raises(CorpusError, match=r"'a\.wav'.*ids like 'a'"):
        score({"a": "one"}, {"a.wav": "one"})


@pytest.fixture
def run(tmp_path):
    (tmp_path / "ref.csv").write_text("id,audio,text\na,absent.wav,zero one\nb,absent.wav,two\n")
    (tmp_path / "hyp.jsonl").write_text('{"id": "a", "text": "oh one", "words": [{"text": "oh"}]}\n')
    paths = [str(tmp_path / "ref.csv"), str(tmp_path / "hyp.jsonl")]
    return lambda *options: CliRunner().invoke(command, [*paths, *options])


def test_the_command_reports_errors_and_missing_hypotheses(run):
    result = run()
    assert "WER 66.67%" in result.stdout
    assert "zero -> oh" in result.stdout
    assert "no hypothesis for 1 of 2" in result.stderr


@pytest.mark.parametrize(
    "same", [["OH=zero"], ["oh=o=zero"], ["oh=zero", "oh=nought"], ["oh=zero", "zero=oh"]]
)
def test_words_can_count_as_one(run, same):
    report = json.loads(run("--json", *(f"--same={group}" for group in same)).stdout)
    assert (report["words"], report["substitutions"], report["deletions"]) == (3, 0, 1)
    assert report["confusions"] == [{"reference": "two", "hypothesis": None, "count": 1}]


def test_a_malformed_pair_is_refused(run):
    result = run("--same", "oh")
    assert result.exit_code == 2
    assert "oh=zero" in result.stderr


@pytest.mark.parametrize(
    ("said", "heard", "options", "named"),
    [
        ("4 1 5", "four one five", [], "'4', '1', '5'"),
        ("oh one two " * 5, "zero one two " * 5, [], "'oh'"),
        ("oh one two " * 5, "zero one two " * 5, ["--same", "oh=zero"], None),
        ("four one five", "four one nine", [], None),
        ("four one five", "", [], None),
    ],
)
def test_score_says_when_the_references_words_are_not_the_models(
    tmp_path, caplog, said, heard, options, named
):
    for name, text in (("said.tsv", said), ("heard.tsv", heard)):
        (tmp_path / name).write_text(f"id\ttext\na\t{text}\n")
    result = CliRunner().invoke(command, [str(tmp_path / "said.tsv"), str(tmp_path / "heard.tsv"), *options])
    assert result.exit_code == 0
    assert f"never gave {named};" in caplog.text if named else not caplog.text


def test_a_vocabulary_tells_foreign_words_from_missed_ones(caplog):
    warn_of_foreign_words(["one two three drei"], ["one"], vocabulary=["one", "two", "three"])
    assert "1 of the reference's 4 words seem not to be the model's, as it never gave 'drei';" in caplog.text


def test_the_sentences_of_one_input_are_scored_together(tmp_path):
    said, heard = tmp_path / "said.tsv", tmp_path / "heard.tsv"
    said.write_text("id\ttext\na\tone two\nb\tsix\n")
    rows = ["a\tone\t0.0\n", "a\t\t1.0\n", "a\ttwo\t2.0\n", "b\tsix\t0.0\n"]
    for copies, verdict in ((1, "WER 0.00%"), (2, "duplicate id 'a'")):
        heard.write_text("id\ttext\tstart\n" + "".join(rows * copies))
        done = CliRunner().invoke(command, [str(said), str(heard)])
        assert verdict in f"{done.output} {done.exception}"
