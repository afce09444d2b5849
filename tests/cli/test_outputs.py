"""No command destroys a file, and an interrupted batch can be carried on."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from itertools import islice

import pytest
import soundfile
from click.testing import CliRunner

import pynoise
from pynoise import Rejection, Result, Utterance, Word
from pynoise.cli import cli, decode
from pynoise.cli.resuming import write_batch
from pynoise.cli.rows import reported
from pynoise.corpus import scan_inputs

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

COMMAND = [sys.executable, "-m", "pynoise"]
OLD_RESULTS = b"id\ttext\ttags\tconditions\terror\nold\t\t\t\t\n"


def invoke(command, status=0):
    done = CliRunner().invoke(cli, command.split(), catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return done


def hidden(folder):
    return [path.name for path in folder.glob(".*")]


@pytest.fixture
def here(tmp_path, monkeypatch, model_file, unseen):
    """The working folder, with one of each kind of file that a slip could name as an output."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(model_file, "d.model")
    first = pynoise.read_corpus(unseen)[0]
    samples, rate = first.read()
    texts = {
        "m.tsv": f"id\taudio\ttext\na\tf/a.wav\t{first.text}\n",
        "many.tsv": "id\taudio\n" + "".join(f"{n}\t{'lost' if n == 1 else 'f/a'}.wav\n" for n in range(6)),
        "m.jsonl": json.dumps({"audio": "f/a.wav", "text": first.text}) + "\n",
        "k/wav.scp": "a ../f/a.wav\n",
        "k/text": f"a {first.text}\n",
        "codes.txt": "up down\n",
        "reference.ctm": "a 1 0.50 0.30 up\n",
        "notes.json": '{"pynoise": "notes"}',
        "page.html": '<!doctype html>\n<html lang="en">\n',
        "main.gram": "#JSGF V1.0; grammar main; import <part.*>; public <a> = <b>+;",
        "part.gram": "#JSGF V1.0; grammar part; public <b> = up | down;",
    }
    for folder in "fk":
        (tmp_path / folder).mkdir()
    for name, text in texts.items():
        (tmp_path / name).write_text(text, "utf-8")
    soundfile.write("f/a.wav", samples, rate)
    (tmp_path / "a.ulaw").write_bytes(b"\xff\x7e" * 4000)  # audio with no zero byte
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "decode m.tsv -m d.model --format tsv -o",
        "align m.tsv -m d.model --format ctm -o",
        "evaluate m.tsv -m d.model --json",
        "evaluate m.tsv -m d.model --html",
        "train m.tsv -o",
    ],
)
def test_no_other_file_is_ever_replaced(here, command):
    files = {path: path.read_bytes() for path in here.rglob("*") if path.is_file()}
    for path in files:
        if not (command.startswith("train") and path.suffix == ".model"):
            assert "write elsewhere" in invoke(f"{command} {path.relative_to(here)}", status=2).stderr
    assert {path: path.read_bytes() for path in here.rglob("*") if path.is_file()} == files


@pytest.mark.parametrize(
    "command",
    [
        *(f"decode m.tsv -m d.model -o out.{form}" for form in ["tsv", "csv", "jsonl", "json", "ctm", "txt"]),
        "align m.tsv -m d.model -o out.ctm",
        "evaluate m.tsv -m d.model --json out.json",
        "evaluate m.tsv -m d.model --html out.html",
        "train m.tsv --plain --gaussians 1 --states 3 -o out.model",
    ],
)
def test_an_empty_file_and_earlier_output_are_replaced(here, command):
    output = here / command.split()[-1]
    output.touch()
    for _ in range(2):
        os.utime(output, (0, 0))
        invoke(command)
        assert output.stat().st_size and output.stat().st_mtime
    assert not hidden(here)


def test_train_does_not_replace_results(here):
    (here / "old.tsv").write_bytes(OLD_RESULTS)
    assert "not a pynoise model" in invoke("train m.tsv -o old.tsv", status=2).stderr


def test_a_suffix_is_honoured_or_refused(here):
    for name in ["x.csv", "x.JSON", "x.hyp --format tsv"]:
        invoke(f"decode m.tsv -m d.model -o {name}")
    assert (here / "x.csv").read_text("utf-8").startswith("id,text,")
    assert [row["id"] for row in json.loads((here / "x.JSON").read_bytes())] == ["a"]
    for name in ["x.csv", "x.JSON", "x.hyp"]:
        assert "WER 0.00%" in invoke(f"score m.tsv {name}").stdout
    for command in ["decode m.tsv -o x.xlsx", "decode m.tsv -o x.TextGrid", "align m.tsv -o x.tsv"]:
        assert "cannot be written as" in invoke(command, status=2).stderr


def test_rejections_are_named_and_then_counted(capsys):
    rejections = tuple(Rejection(n, n + 0.5, "two", "unlikely") for n in range(23))
    outcomes = [(Utterance("u", ""), [Result(status="rejected", rejections=rejections)])]
    with reported(outcomes, 1, False) as pairs:
        assert list(pairs) == outcomes
    lines = capsys.readouterr().err.splitlines()
    assert lines[19] == 'Rejected: u at 19.00-19.50 s: "two": unlikely'
    assert "3 more" in lines[20] and "1 of 1" in lines[21]


@pytest.fixture
def interrupted(here, monkeypatch):
    """Run a command as far as three inputs. Gives a list of the ids that later commands decode."""
    original, decoded = decode.map_audio, []

    def stopping(*arguments):
        yield from islice(original(*arguments), 3)
        raise KeyboardInterrupt

    def noting(task, inputs, *arguments):
        return original(task, (decoded.append(each.id) or each for each in inputs), *arguments)

    def interrupted(command):
        monkeypatch.setattr(decode, "map_audio", stopping)
        assert "3 of 6 inputs are done" in invoke(command, status=1).stderr
        monkeypatch.setattr(decode, "map_audio", noting)
        return decoded

    return interrupted


@pytest.mark.parametrize("form", ["tsv", "csv", "jsonl", "json", "ctm"])
def test_resuming_decodes_only_the_rest_and_gives_the_unbroken_output(here, interrupted, form):
    command = f"decode many.tsv -m d.model --format {form}"
    unbroken = invoke(command, status=1)
    decoded = interrupted(f"{command} -o out")
    with (here / ".out.resume").open("ab") as journal:
        journal.write(b'["a line that was cut')
    assert "1 of 6 inputs could not" in invoke(f"{command} -o out --resume -j 2", status=1).stderr
    assert ((here / "out").read_bytes(), decoded, hidden(here)) == (unbroken.stdout_bytes, [*"345"], [])


@pytest.mark.parametrize(
    ("more", "changed", "old", "new"),
    [
        ("--reject 0.1", None, b"", b""),
        ("--format jsonl", None, b"", b""),
        ("", "many.tsv", b"\n2\t", b"\ntwo\t"),
        ("", "many.tsv", b"2\tf/a.wav\n3\tf/a.wav\n4\tf/a.wav\n5\tf/a.wav\n", b""),
        ("", "part.gram", b"up | ", b""),
        ("", "f/a.wav", b"", b""),
        ("", "d.model", b"", b""),
    ],
)
def test_resuming_another_run_is_refused_and_loses_nothing(here, interrupted, more, changed, old, new):
    command = "decode many.tsv -m d.model -g main.gram -o out"
    decoded = interrupted(command)
    journal = (here / ".out.resume").read_bytes()
    if changed:
        (here / changed).write_bytes((here / changed).read_bytes().replace(old, new))
        os.utime(here / changed, (1, 1))
    assert "cannot resume" in invoke(f"{command} {more} --resume", status=1).stderr
    assert ((here / ".out.resume").read_bytes(), hidden(here), decoded) == (journal, [".out.resume"], [])
    invoke(f"{command} {more}", status=1)
    assert (decoded[0], hidden(here)) == ("0", [])


def test_resume_starts_a_new_batch_and_needs_a_file(here):
    invoke("decode m.tsv -m d.model --resume -o out.tsv")
    assert (here / "out.tsv").read_bytes() == invoke("decode m.tsv -m d.model").stdout_bytes
    assert "--output" in invoke("decode m.tsv -m d.model --resume", status=2).stderr


def test_an_input_with_any_number_of_rows_is_resumed_whole(here):
    def rows_of(inputs, stop=None):
        for utterance in inputs:
            if utterance.id == stop:
                raise KeyboardInterrupt
            sentence = Result((Word("up", 0, 1),), duration=1)
            yield [sentence.shifted(n) for n in range(int(utterance.id) % 3)]

    inputs = scan_inputs("many.tsv")
    with cli.make_context("pynoise", ["decode"]):
        with pytest.raises(KeyboardInterrupt):
            write_batch(lambda rest: rows_of(rest, "4"), inputs, "out", "csv", resume=False, spans=True)
        write_batch(lambda rest: rows_of(rest, "3"), inputs, "out", "csv", resume=True, spans=True)
    rows = [f"{name},up,,,,{n}.000,{n + 1}.000" for name in (1, 2, 4, 5) for n in range(name % 3)]
    assert (here / "out").read_text().splitlines() == ["id,text,tags,conditions,error,start,end", *rows]


def many(here, count):
    (here / "long.tsv").write_text("id\taudio\ttext\n" + "".join(f"{n}\tf/a.wav\tup\n" for n in range(count)))
    return "long.tsv"


def stop(arguments, folder, how, is_under_way):
    """Send a signal once a hidden file shows that the command is at work. Gives its status and messages."""
    # A background job ignores Ctrl-C, and must still clean up after SIGTERM.
    ctrl_c = signal.SIG_DFL if how == signal.SIGINT else signal.SIG_IGN
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, ctrl_c), "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *arguments], text=True, **options) as process:
        while process.poll() is None and not any(map(is_under_way, folder.glob(".*"))):
            time.sleep(0.01)
        process.send_signal(how)
        messages = process.communicate(timeout=30)[1]
    assert "Traceback" not in messages
    return process.returncode, messages


def has_rows(path):
    return path.suffix == ".resume" and path.stat().st_size > 5000


@posix
@pytest.mark.slow
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_killed_batch_resumes_to_the_same_bytes(run, here, jobs):
    """`stop` also waits for every worker, since they hold standard error open."""
    command = ["decode", many(here, 3000), "-m", "d.model", "-j", jobs, "-o"]
    assert stop([*command, "out.jsonl"], here, signal.SIGKILL, has_rows)[0] == -signal.SIGKILL
    assert "Resuming after" in run(*command, "out.jsonl", "--resume").stderr
    run(*command, "unbroken.jsonl")
    assert (here / "out.jsonl").read_bytes() == (here / "unbroken.jsonl").read_bytes()
    assert not hidden(here)


def test_a_large_batch_is_the_same_on_any_number_of_workers(run, here):
    with (here / many(here, 400)).open("a") as manifest:
        manifest.write("lost\tf/missing.wav\tup\n")
    one, three = (
        run("decode", "long.tsv", "-m", "d.model", "--format", "jsonl", "-j", n, status=1) for n in (1, 3)
    )
    assert (one.stdout, one.stderr) == (three.stdout, three.stderr)
    assert len(one.stdout.splitlines()) == 401


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")
def test_a_killed_worker_ends_the_batch_with_a_message(here, monkeypatch):
    def die(*arguments, **options):
        assert os.getpid() != parent
        os.kill(os.getpid(), signal.SIGKILL)

    parent = os.getpid()
    monkeypatch.setattr(pynoise.Utterance, "open", die)
    assert "a worker was killed" in invoke(f"decode {many(here, 400)} -m d.model -j 2", 1).stderr


@posix
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_stopped_batch_leaves_the_old_output_and_its_journal(here, how):
    (here / "out.tsv").write_bytes(OLD_RESULTS)
    arguments = ["decode", many(here, 20_000), "-m", "d.model", "-o", "out.tsv"]
    status, messages = stop(arguments, here, how, has_rows)
    assert (status, "--resume" in messages) == (128 + how, True)
    assert ((here / "out.tsv").read_bytes(), hidden(here)) == (OLD_RESULTS, [".out.tsv.resume"])


@posix
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_stopped_training_leaves_only_the_old_model(here, model_file, how):
    arguments = ["train", many(here, 1000), "--compensation", "vts", "-o", "d.model"]
    assert stop(arguments, here, how, lambda draft: time.time() - draft.stat().st_mtime > 0.5)[0] == 128 + how
    assert ((here / "d.model").read_bytes(), hidden(here)) == (model_file.read_bytes(), [])


@posix
def test_a_closed_pipe_ends_the_command_quietly(here):
    command = [*COMMAND, "decode", many(here, 100_000), "-m", "d.model"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        process.wait(timeout=30)
        assert process.stderr.read() == b""


@posix
def test_a_full_disk_leaves_the_old_file(run, here, corpus, model_file):
    import resource

    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))}
    assert "Error: d.model" in run("train", corpus, "--plain", "-o", "d.model", status=1, **limit).stderr
    assert ((here / "d.model").read_bytes(), hidden(here)) == (model_file.read_bytes(), [])
    (here / "out").write_bytes(OLD_RESULTS)
    command = ["decode", corpus, "-m", "d.model"]
    assert "Error: out" in run(*command, "-o", "out", status=1, **limit).stderr
    assert (here / "out").read_bytes() == OLD_RESULTS
    assert "Resuming after" in run(*command, "-o", "out", "--resume").stderr
    assert (here / "out").read_text("utf-8") == run(*command).stdout
