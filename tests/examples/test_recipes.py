import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from synthetic import GLIDES, RATE, say, write_corpus

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def noises(tmp_path):
    hiss = 0.1 * np.random.default_rng(0).standard_normal(3 * RATE)
    soundfile.write(tmp_path / "hiss.wav", hiss, RATE)
    soundfile.write(tmp_path / "rumble.wav", np.convolve(hiss, np.ones(8) / 8), RATE)
    return tmp_path / "hiss.wav", tmp_path / "rumble.wav"


def tables(script, *arguments):
    """The cells of each table that a recipe prints, by the start of its title."""
    command = [sys.executable, EXAMPLES / script, *arguments, "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return {
        re.match(r"[^.,]*", section)[0]: [
            row.split(" | ") for row in re.findall(r"^\| (.*) \|$", section, re.M)
        ]
        for section in done.stdout.split("### ")[1:]
    }


def isolated_words(folder, speakers):
    for word in GLIDES:
        (folder / word).mkdir(parents=True)
        for speaker in speakers:
            samples = say([word], np.random.default_rng(speaker), pause=0, edge=0.1)[0]
            soundfile.write(folder / word / f"{speaker}_{word}.wav", samples, RATE)
    return folder


def test_burget_and_cernocky(corpus, noises, tmp_path):
    test = write_corpus(tmp_path, 5, seed=2)
    options = ["--noise", noises[0], "--test-noise", *noises, "--gaussians", "1", "2"]
    found = tables("burget_cernocky.py", corpus, test, *options)
    assert list(found) == [*(f"Table {number}" for number in range(1, 7)), "Highest likelihood"]
    header, _, *rows = found["Table 1"]
    assert header[1:] == ["clean", *(f"{kind} {snr}" for kind in ("seen", "unseen") for snr in (20, 10, 0))]
    assert [row[0] for row in rows] == ["1", "2"]
    assert found["Table 3"][0][1:] == header[1:5]
    for number in range(1, 7):
        assert float(found[f"Table {number}"][2][2]) > 80


def test_matsumoto_and_ubukata(noises, tmp_path):
    train, test = isolated_words(tmp_path / "train", range(10)), isolated_words(tmp_path / "test", [10, 11])
    found = tables(
        "matsumoto_ubukata.py", train, test, "--car", noises[0], "--word", "up", "-o", tmp_path / "figures"
    )
    assert list(found) == ["Table 2", "Figure 2", "All cepstra", "Figure 3", "Figure 4"]
    assert [path.read_bytes()[1:4] for path in (tmp_path / "figures").iterdir()] == [b"PNG"] * 3
    header, _, plain, *_ = found["Figure 2"]
    assert float(plain[header.index("0 dB")]) > 80
    # At a factor of 1, expanding all cepstra is plain PMC too.
    assert found["All cepstra"][2][1] == found["Table 2"][2][5]
    first_state = [float(row[1]) for row in found["Figure 4"][2:]]
    assert first_state[0] < first_state[2] < first_state[3]
