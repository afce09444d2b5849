import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from synthetic import write_corpus

import pynoise

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech, noise and format samples beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the speech and format samples in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("train"), 40)


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("test"), 20, seed=1)


@pytest.fixture(scope="session")
def bank(corpus):
    return pynoise.train(corpus, plain=True, gaussians=2)


@pytest.fixture(scope="session")
def compensated(corpus):
    """A cepstral model with a filler, VTS and rejection."""
    return pynoise.train(corpus, compensation="vts", gaussians=2)


@pytest.fixture(scope="session")
def model_file(bank, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tones.model"
    bank.save(path)
    return path


@pytest.fixture(scope="session")
def run():
    """Run the real command, which must end with `status` and never show a traceback."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "pynoise", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run
