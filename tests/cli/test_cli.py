import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import soundfile

import pynoise

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


@pytest.fixture
def endless(tmp_path):
    """More work than a test waits for."""
    path = tmp_path / "many.tsv"
    path.write_text("id\taudio\n" + "".join(f"{n}\t{pynoise.SAMPLE}\n" for n in range(100_000)))
    return [sys.executable, "-m", "pynoise", "decode", path]


def test_train_decode_score_inspect(run, corpus, unseen, tmp_path):
    model, output = tmp_path / "m.model", tmp_path / "out.tsv"
    assert run("train", corpus, "-o", model, "--states", 6).stdout == ""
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
    ctm = [line.split() for line in run("decode", "--sample", "--format", "ctm").stdout.splitlines()]
    assert row["text"].split() == [word["text"] for word in words] == [fields[4] for fields in ctm]
    assert [float(fields[2]) for fields in ctm] == pytest.approx([word["start"] for word in words], abs=0.006)


def test_one_broken_file_spoils_no_other(run, tmp_path):
    (tmp_path / "broken.wav").write_text("not audio")
    done = run("decode", tmp_path / "broken.wav", "--sample", status=1)
    assert [bool(row["text"]) for row in table(done.stdout)] == [False, True]
    assert "broken.wav" in done.stderr


def test_a_bad_output_path_fails_before_the_work(run, tmp_path):
    assert "nowhere" in run("train", "absent.tsv", "-o", tmp_path / "nowhere/m.model", status=1).stderr


@pytest.fixture
def inputs(tmp_path):
    """One of each kind of input that leads to other files."""
    texts = {
        "f/a.txt": "four",
        "m.tsv": "audio\ttext\nf/a.wav\tfour\n",
        "k/wav.scp": "a ../f/a.wav\n",
        "k/text": "a four\n",
        "main.gram": "#JSGF V1.0; grammar main; import <part.*>; public <a> = <b>+;",
        "part.gram": "#JSGF V1.0; grammar part; public <b> = four;",
        "old.tsv": "old",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    shutil.copy(pynoise.SAMPLE, tmp_path / "f/a.wav")
    shutil.copy(pynoise.SAMPLE.with_name("digits.model"), tmp_path / "d.model")
    return tmp_path


@pytest.fixture
def refusal(run, inputs):
    """The message of a command that must fail, and leave the file that it names last as it was."""

    def refusal(command):
        output = inputs / command.split()[-1]
        before = output.read_bytes()
        message = run(*command.split(), status=2, cwd=inputs).stderr
        assert output.read_bytes() == before
        return message

    return refusal


@pytest.mark.parametrize(
    "command",
    [
        "decode m.tsv -o m.tsv",
        "decode f -o f/a.wav",
        "decode k -o k/wav.scp",
        "decode f -m d.model -o d.model",
        "decode --sample --noise f/a.wav -o f/a.wav",
        "decode f --grammar main.gram#a -o part.gram",
        "align m.tsv -o f/a.wav",
        "align k -o k/text",
        "align f/a.wav -o f/a.txt",
        "evaluate k --json k/text",
        "evaluate f --grammar main.gram --json part.gram",
    ],
)
def test_an_input_is_never_overwritten(refusal, command):
    assert "also an input" in refusal(command)


@pytest.mark.parametrize(
    "command",
    [
        "decode --sample -o d.model",
        "decode --sample -o f/a.wav",
        "evaluate m.tsv --html d.model",
        "train m.tsv -o m.tsv",
        "train m.tsv -o f/a.wav",
    ],
)
def test_a_file_of_another_kind_is_never_overwritten(refusal, command):
    assert "write elsewhere" in refusal(command)


def test_an_earlier_model_is_replaced(run, inputs, corpus):
    run("train", corpus, "--plain", "--gaussians", "1", "-o", "d.model", cwd=inputs)
    assert "zwölf" in pynoise.Bank.load(inputs / "d.model").vocabulary


def test_the_suffix_names_the_format_and_a_rejection_shows(run, tmp_path):
    samples, rate = pynoise.read_audio(pynoise.SAMPLE)
    soundfile.write(tmp_path / "backwards.wav", samples[::-1], rate)
    done = run("decode", "backwards.wav", "--sample", "-o", "out.jsonl", cwd=tmp_path)
    rejected, kept = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert rejected["in_vocabulary"] < 0.5 < kept["in_vocabulary"]
    assert "1 of 2; see --reject" in done.stderr


def test_an_earlier_output_is_replaced(run, inputs):
    run("decode", "f", "-o", "old.tsv", cwd=inputs)
    assert (inputs / "old.tsv").read_text().startswith("id\ttext")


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


OLD = '{"pynoise": "old"}'  # passes for text and for a model


def interrupt(command, output, is_under_way):
    output.write_text(OLD)
    default_signals = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(
        [*command, "-o", output], stderr=subprocess.PIPE, text=True, **default_signals
    ) as process:
        while process.poll() is None and not any(map(is_under_way, output.parent.glob(".*"))):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=10)[1]
    assert (process.returncode, output.read_text(), list(output.parent.glob(".*"))) == (130, OLD, [])


@posix
def test_ctrl_c_leaves_the_old_output(endless, tmp_path):
    interrupt(endless, tmp_path / "out.tsv", lambda draft: draft.stat().st_size)


@posix
def test_ctrl_c_leaves_the_old_model(tmp_path):
    rows = "".join(f"{n}\t{pynoise.SAMPLE}\tfour one five nine two\n" for n in range(1000))
    (tmp_path / "m.tsv").write_text("id\taudio\ttext\n" + rows)
    command = [sys.executable, "-m", "pynoise", "train", tmp_path / "m.tsv"]
    interrupt(command, tmp_path / "m.model", lambda draft: time.time() - draft.stat().st_mtime > 1)


@posix
def test_a_closed_pipe_ends_the_command_quietly(endless):
    with subprocess.Popen(endless, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        process.wait(timeout=10)
        assert process.stderr.read() == b""


@posix
@pytest.mark.parametrize("command", [["train", "--plain"], ["decode", "--format", "jsonl"]], ids=str)
def test_a_full_disk_leaves_the_old_file(run, corpus, tmp_path, command):
    import resource

    output = tmp_path / "precious"
    output.write_text(OLD)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))}
    assert "precious" in run(*command, corpus, "-o", output, status=1, **limit).stderr
    assert (output.read_text(), list(tmp_path.iterdir())) == (OLD, [output])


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
