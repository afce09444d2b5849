"""The benchmark's two commands, on stand-ins for its sources."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def run(script, *arguments):
    return subprocess.run(
        [sys.executable, BENCHMARKS / script, *arguments], capture_output=True, encoding="utf-8"
    )


def rows_of(done):
    assert done.returncode == 0, done.stderr
    header, _, *body = (line[2:-2].split(" | ") for line in done.stdout.splitlines() if line.startswith("|"))
    return [dict(zip(header, row, strict=True)) for row in body]


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)


@pytest.fixture
def bench(tmp_path):
    """The bundled sample, as every condition of the digits. Each noisy transcript has two more words."""
    from pynoise import SAMPLE

    said = "four one five nine two"
    rows = [f"u{snr}\t{SAMPLE}\t{said}{' six six' * bool(snr)}\t{snr}\n" for snr in ("", "20", "0")]
    (tmp_path / "digits").mkdir()
    (tmp_path / "digits/test.tsv").write_text("id\taudio\ttext\tsnr\n" + "".join(rows))
    return tmp_path


def test_a_table_counts_the_errors_of_each_condition(bench):
    rates = {"clean": "0.0", "20 dB": "28.6", "0 dB": "28.6", "noisy": "28.6"}
    assert rows_of(run("run.py", bench, "digits:english")) == [{"system": "english", **rates}]


@pytest.mark.slow
def test_a_ratio_is_that_of_its_two_measurements(bench):
    rows = rows_of(run("run.py", bench, "speed:listen,files-memory", "--repeats", "1"))
    (listen, batch), (many, few) = (map(float, row["from"].split()[::2]) for row in rows)
    assert [float(row["figure"]) for row in rows] == pytest.approx([batch / listen, many / few], abs=0.03)


@pytest.mark.parametrize(
    ("name", "advice"),
    [("digits:kaldi", "need --kaldi"), ("speed:x", "there are english"), ("x", "there are orders")],
)
def test_what_cannot_be_measured_is_refused(bench, name, advice):
    done = run("run.py", bench, name)
    assert done.returncode and advice in done.stderr


def test_peak_memory_is_the_childs_own():
    from processes import measure

    small, large = (measure([sys.executable, "-c", f"b'x' * {size}"]).megabytes for size in (0, 10**8))
    assert small < 30 and large - small == pytest.approx(100, abs=5)


def test_an_order_is_understood_only_if_every_slot_is_right():
    from scoring import understood

    entry = {"text": '{"size": "medium", "coffeeDrink": "iced mocha "}'}
    texts = ["brew a medium iced mocha", "brew a medium roast iced mocha", "brew a medium mocha", ""]
    assert understood([(entry, text) for text in texts]) == 25


def test_noise_is_added_at_the_snr_of_the_active_speech():
    from sets.signals import mix

    speech = np.concatenate([np.zeros(16000), np.full(16000, 0.1)])
    noise = np.random.default_rng(0).standard_normal(5000)
    assert np.mean((mix(speech, noise, 20, "key") - speech) ** 2) == pytest.approx(1e-4)


def test_a_repository_is_cloned_once_and_unpacked(tmp_path, monkeypatch):
    from layout import Layout
    from manifests import read_manifest
    from sets import small_corpora, sources

    name = "Jakobovski/free-spoken-digit-dataset"
    (origin := tmp_path / "hub" / name).joinpath("recordings").mkdir(parents=True)
    for take in ("7_a_4", "2_a_5"):
        soundfile.write(origin / f"recordings/{take}.wav", np.zeros(80), 8000)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add takes"]):
        subprocess.run([*git, *command], check=True)
    monkeypatch.setitem(
        sources.COMMITS, name, subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    )
    redirect = {"COUNT": "1", "KEY_0": f"url.{tmp_path}/hub/.insteadOf", "VALUE_0": "https://github.com/"}
    for key, value in redirect.items():
        monkeypatch.setenv(f"GIT_CONFIG_{key}", value)
    layout, kept = Layout(tmp_path / "bench"), sources.Sources(tmp_path / "sources")

    small_corpora.fsdd(kept, layout)
    (tmp_path / "hub").rename(tmp_path / "gone")
    small_corpora.fsdd(kept, layout)

    for part, text in {"test": "seven", "train": "two"}.items():
        (entry,) = read_manifest(layout.data / f"fsdd/{part}.tsv")
        assert (entry["text"], soundfile.info(entry["audio"]).frames) == (text, 80)
    with pytest.raises(sources.SourceError, match="cannot clone"):
        small_corpora.an4(kept, layout)


def test_the_lists_give_the_published_speakers(shared):
    from manifests import read_manifest
    from sets.sources import listed

    parts = dict(map(str.split, listed("an4-speakers")))
    for part in ("train", "dev", "test"):
        speakers = {entry["speaker"] for entry in read_manifest(shared / f"data/an4/digits-{part}.tsv")}
        assert speakers == {speaker for speaker in parts if parts[speaker] == part}
