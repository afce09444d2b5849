import csv
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from synthetic import RATE, say

from pynoise import Alternative, AudioError, Rejection, Result, Utterance, Word, write_results

SAID = Result((Word("one", 0.5, 1.0, 0.9),), duration=2, status="recognized")


def written(outcomes, form, **options):
    write_results(file := io.StringIO(newline=""), outcomes, form, **options)
    return file.getvalue()


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1), max_size=4))
def test_any_id_comes_back_from_each_format_and_is_no_formula(ids):
    outcomes = [(name, SAID) for name in ids]
    records = json.loads(written(outcomes, "json"))
    assert [record["id"] for record in records] == ids
    assert [*map(json.loads, written(outcomes, "jsonl").split("\n")[:-1])] == records
    for form, delimiter in [("csv", ","), ("tsv", "\t")]:
        rows = csv.DictReader(io.StringIO(written(outcomes, form), newline=""), delimiter=delimiter)
        for row, name in zip(rows, ids, strict=True):
            assert row["id"] in (name, "'" + name) and row["id"][0] not in "=@"


def test_an_input_gives_a_row_for_each_result_or_one_for_its_error():
    outcomes = [("a", [SAID, SAID.shifted(3)]), ("b", []), ("c", AudioError("broken"))]
    assert written(outcomes, "csv", spans=True).splitlines()[1:] == [
        "a,one,,,,0.000,2.000",
        "a,one,,,,3.000,5.000",
        "c,,,,broken,,",
    ]
    _, later, broken = json.loads(written(outcomes, "json"))
    assert [later[key] for key in ("id", "start", "end", "status", "slots")] == ["a", 3, 5, "recognized", {}]
    assert broken["error"] == "broken"


@pytest.mark.parametrize("form", ["tsv", "csv", "jsonl", "json", "ctm"])
@pytest.mark.parametrize("spans", [False, True])
def test_whatever_was_written_may_be_replaced(tmp_path, form, spans):
    full = Result(alternatives=(Alternative("one", 1),), rejections=(Rejection(0, 1, "two", "unlikely"),))
    long = Result(SAID.words * 2000)
    for outcome in [full, long, AudioError("broken"), [], SAID]:
        write_results(tmp_path / f"out.{form}", [("caf\udce9", outcome)], spans=spans)
    assert b"one" in (tmp_path / f"out.{form}").read_bytes()


RECORD = '{"id":"a","text":"","words":[],"tags":[],"score":0.0,"in_vocabulary":0.0'


@pytest.mark.parametrize(
    ("text", "is_ours"),
    [
        # As version 0.1.0 wrote them.
        ("id\ttext\ttags\tconditions\terror\na\tone\t\t\t\n", True),
        (RECORD + "}\n", True),
        ("a 1 0.31 0.42 four 0.999\na 1 0.80 0.35 one 1.000\n", True),
        ('{\n "baseline": "none",\n "bootstrap": {\n  "unit": "speakers"', True),
        ("id\ttext\na\tone\n", False),
        ("id\ttext\ttags\tconditions\terror\taudio\n", False),
        (RECORD + ',"audio":"a.wav"}\n', False),
        ('{"id":"a","text":"one"}\n', False),
        ("a 1 0.31 0.42 four 0.999\na 1 0.80 0.35 one\n", False),
        ("[\n1\n]\n", False),
    ],
)
def test_old_results_are_ours_and_their_lookalikes_are_not(tmp_path, text, is_ours):
    (path := tmp_path / "out").write_bytes(text.encode())
    if is_ours:
        write_results(path, [("new", SAID)])
    else:
        with pytest.raises(FileExistsError):
            write_results(path, [("new", SAID)])
    assert (path.read_text() != text) == is_ours


def test_a_file_that_comes_during_the_work_is_kept(tmp_path):
    def outcomes():
        (tmp_path / "out").write_text("notes")
        yield "a", SAID

    with pytest.raises(FileExistsError):
        write_results(tmp_path / "out", outcomes())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["notes"]


@pytest.mark.parametrize(("name", "form"), [("x.xlsx", None), ("x", "xml"), ("x.TextGrid", None)])
def test_a_format_that_cannot_hold_the_results_is_refused(tmp_path, name, form):
    with pytest.raises(ValueError, match=r"one of|exactly one"):
        write_results(tmp_path / name, [("a", [SAID, SAID])], form)
    assert not any(tmp_path.iterdir())


def test_ctm_names_recordings_and_channels_and_is_sorted():
    outcomes = [
        (Utterance("late", "/x/call.wav", start=10), SAID.shifted(10)),
        (Utterance("right", "/x/call.wav", channel=1), SAID),
        (Utterance("early", "/x/call.wav", start=2, end=4), SAID.shifted(2)),
        (Utterance("whole file", "/x/other.wav"), SAID),
        (Utterance("k", "/x/k.sph", columns={"recording": "SW1", "side": "B"}), SAID),
        *((Utterance(path, path, channel=0), SAID) for path in ["/x/a/n.wav", "/x/b/n.wav", "/x/b/n.flac"]),
    ]
    assert written(outcomes, "ctm").replace(" 0.50 one 0.900", "").splitlines() == [
        ";; written by pynoise",
        "SW1 B 0.50",
        "a/n 1 0.50",
        "call 1 2.50",
        "call 1 10.50",
        "call 2 0.50",
        "n.flac 1 0.50",
        "n.wav 1 0.50",
        "whole_file 1 0.50",
    ]


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's SCTK")
@pytest.mark.parametrize("sides", [False, True], ids=["channel 1", "reco2file_and_channel"])
def test_sclite_scores_a_segmented_kaldi_folder(run, model_file, tmp_path, sides):
    rng = np.random.default_rng(0)
    files = dict.fromkeys(["wav.scp", "segments", *["reco2file_and_channel"] * sides], "")
    reference = []
    for recording, side in [("call-B", "B"), ("call-A", "A")]:
        sentences = [["up", "down"], ["down", "down", "up"]]
        parts = [say(words, rng)[0] for words in sentences]
        soundfile.write(tmp_path / f"{recording}.wav", np.concatenate(parts), RATE)
        files["wav.scp"] += f"{recording} {recording}.wav\n"
        if sides:
            files["reco2file_and_channel"] += f"{recording} call {side}\n"
        ends = np.cumsum([0, *map(len, parts)]) / RATE
        for n in (1, 0):
            span = f"{ends[n]:.3f} {ends[n + 1] - 0.001:.3f}"
            files["segments"] += f"{side}{1 - n} {recording} {span}\n"
            track = f"call {side}" if sides else f"{recording} 1"
            reference.append(f"{track} {side} {span} {' '.join(sentences[n])}\n")
    # One word that was not said shows that sclite compares the words.
    files["ref.stm"] = "".join(sorted(reference)).replace("up", "left", 1)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    run("decode", tmp_path, "-m", model_file, "-o", tmp_path / "hyp.ctm")
    command = "sctk sclite -r ref.stm stm -h hyp.ctm ctm -o rsum stdout"
    report = subprocess.run(command.split(), cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    counts = re.findall(r"\d+", re.search(r"\| Sum .*", report)[0])
    assert counts[:6] == [
        "4",
        "10",
        "9",
        "1",
        "0",
        "0",
    ]  # sentences, words, right, substituted, deleted, inserted
