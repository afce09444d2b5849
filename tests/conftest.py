import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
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


@pytest.fixture
def sound_server():
    """A private PulseAudio whose only source repeats what is played, and the environment that reaches it."""
    if not (shutil.which("pulseaudio") and find_spec("sounddevice")):
        pytest.skip("needs PulseAudio and sounddevice")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        address = Path(folder, "socket")
        Path(folder, "alsa.conf").write_text("pcm.default { type pulse }\nctl.default { type pulse }\n")
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("DBUS", "PULSE"))
        }
        environment.pop("DISPLAY", None)
        environment |= dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), folder)
        environment |= {
            "PULSE_SERVER": f"unix:{address}",
            "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/none",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/none",
            "JACK_NO_START_SERVER": "1",
            "JACK_DEFAULT_SERVER": Path(folder).name,
        }
        modules = [
            "module-null-sink rate=16000",
            f"module-native-protocol-unix auth-anonymous=1 socket={address}",
        ]
        command = [
            "pulseaudio",
            "-n",
            "--use-pid-file=no",
            "--exit-idle-time=-1",
            "--realtime=no",
            "--high-priority=no",
        ]
        command += [f"--load={module}" for module in modules]
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
            while not address.exists():
                assert server.poll() is None
                time.sleep(0.05)
            yield server, environment
            server.kill()
