import shutil
import subprocess

import pytest

import pynoise


@pytest.fixture(scope="session")
def ffmpeg(tmp_path_factory):
    """The bytes of the sample as ffmpeg writes it to a file with this suffix, or to a pipe in this format."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    folder = tmp_path_factory.mktemp("ffmpeg")

    def encode(options="", *, suffix=None, pipe=None):
        target = ["-f", pipe, "-"] if pipe else ["-y", folder / f"out.{suffix}"]
        command = ["ffmpeg", "-nostdin", "-v", "error", "-i", pynoise.SAMPLE, *options.split(), *target]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        return output if pipe else target[1].read_bytes()

    return encode


@pytest.fixture(scope="session")
def recognizer():
    return pynoise.Recognizer()
