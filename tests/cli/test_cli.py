import csv
import io
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import soundfile

import pynoise


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def test_train_decode_score_inspect(run, corpus, unseen, tmp_path):
    model, output = tmp_path / "m.model", tmp_path / "out.tsv"
    assert run("train", corpus, "-o", model, "--states", 6, "--plain", "--gaussians", 2).stdout == ""
    run("decode", unseen, "--model", model, "-o", output)
    assert output.read_text("utf-8").startswith("id\ttext")
    assert "WER 0.00%" in run("score", unseen, output).stdout
    assert "zwölf (6)" in run("inspect", model).stdout
    assert json.loads(run("inspect", model, "--json").stdout)["sample_rate"] == 8000


def test_jobs_change_no_byte(run, model_file, unseen):
    one, three = (
        run("decode", unseen, "-m", model_file, "--format", "jsonl", "-j", jobs).stdout for jobs in (1, 3)
    )
    assert one == three
    assert [json.loads(line)["id"] for line in one.splitlines()] == [f"u{n}" for n in range(20)]


def test_the_formats_agree(run):
    (row,) = table(run("decode", "--sample").stdout)
    words = json.loads(run("decode", "--sample", "--format", "jsonl").stdout)["words"]
    ctm = [line.split() for line in run("decode", "--sample", "--format", "ctm").stdout.splitlines()[1:]]
    assert row["text"].split() == [word["text"] for word in words] == [fields[4] for fields in ctm]
    assert [float(fields[2]) for fields in ctm] == pytest.approx([word["start"] for word in words], abs=0.006)


def test_one_broken_file_spoils_no_other(run, tmp_path):
    (tmp_path / "broken.wav").write_text("not audio")
    done = run("decode", tmp_path / "broken.wav", "--sample", status=1)
    assert [bool(row["text"]) for row in table(done.stdout)] == [False, True]
    assert "broken.wav" in done.stderr


def test_a_bad_output_path_fails_before_the_work(run, tmp_path):
    assert "nowhere" in run("train", "absent.tsv", "-o", tmp_path / "nowhere/m.model", status=1).stderr


def test_the_suffix_names_the_format_and_a_rejection_shows(run, tmp_path):
    samples, rate = pynoise.read_audio(pynoise.SAMPLE)
    soundfile.write(tmp_path / "backwards.wav", samples[::-1], rate)
    done = run("decode", "backwards.wav", "--sample", "-o", "out.jsonl", cwd=tmp_path)
    rejected, kept = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert rejected["in_vocabulary"] < 0.5 < kept["in_vocabulary"]
    assert "1 of 2; see --reject" in done.stderr


def test_a_rejection_without_a_grammar_says_what_was_listened_for(run, tmp_path):
    chat = Path(__file__).parents[2] / "examples/data/chat.ogg"
    (tmp_path / "phrases.txt").write_text("kitchen light\n")
    with chat.open("rb") as file:
        for done in (run("decode", chat), run("listen", stdin=file)):
            assert done.stderr.count("listens only for: eight, five") == 1
    assert "listens only" not in run("decode", chat, "-g", tmp_path / "phrases.txt").stderr


def test_spotting_and_splitting_exclude_each_other(run):
    assert "not both" in run("decode", "--sample", "--spot", "--split", status=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are any bytes")
def test_json_holds_a_file_name_that_is_not_utf8(run, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    shutil.copy(pynoise.SAMPLE, tmp_path / f"{name}.wav")
    assert json.loads(run("decode", tmp_path, "--format", "jsonl").stdout)["id"] == name


def test_every_bad_snr_is_listed_before_decoding(run, tmp_path):
    rows = [f"{n}\t{pynoise.SAMPLE}\t{snr}\n" for n, snr in enumerate(["10", "loud", "soft"])]
    (tmp_path / "m.tsv").write_text("id\taudio\tsnr\n" + "".join(rows))
    done = run("decode", tmp_path / "m.tsv", "--oracle", status=1)
    assert (done.stdout, "'loud'" in done.stderr, "'soft'" in done.stderr) == ("", True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always Unicode")
def test_a_path_that_the_locale_cannot_spell_is_explained(run, tmp_path):
    (tmp_path / "m.tsv").write_text("audio\né.wav\n", "utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "PYTHONUTF8=1" in run("decode", tmp_path / "m.tsv", status=1, env=ascii_only).stderr


@pytest.mark.parametrize("text", ["four\0", "\x1b[32mfour\x1b[0m"])
def test_a_control_character_makes_no_new_word(run, tmp_path, text):
    (tmp_path / "m.jsonl").write_text(json.dumps({"audio": str(pynoise.SAMPLE), "text": text}))
    done = run("train", tmp_path / "m.jsonl", "-o", tmp_path / "m.model", status=1)
    assert "m.jsonl:1: the transcript holds the control character" in done.stderr
