"""`pynoise record`, and the cutting of live audio into takes."""

import os
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from takes import RATE, speak

import pynoise
from pynoise.audio.cutting import sounds_in


def burst(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.float32)


@pytest.mark.parametrize("chunk", [77, 10**6])
@pytest.mark.parametrize("room", [0, 0.003])
def test_each_sound_is_cut_with_its_margins_and_a_click_is_not(chunk, room):
    word = [burst(0.3, 0.1), burst(0.2, room), burst(0.1, 0.1)]
    parts = [burst(1, room), burst(0.02, 0.3), burst(1, room), *word, burst(1, room), *word, burst(1, room)]
    audio = np.concatenate([*parts, burst(0.2, 0.1)])
    ready, first, second = sounds_in(np.split(audio, range(chunk, len(audio), chunk)), RATE)
    assert ready is None
    assert_array_equal(first, audio[round(1.62 * RATE) : round(3.02 * RATE)])
    assert_array_equal(second, audio[round(3.22 * RATE) : round(4.62 * RATE)])


def test_a_fan_that_starts_is_no_take():
    parts = [burst(1, 0.001), burst(13, 0.02), burst(0.4, 0.3), burst(1, 0.02)]
    assert [None if s is None else len(s) / RATE for s in sounds_in(parts, RATE)] == [None, None, 1.2]


@pytest.mark.parametrize("word", ["a/b", "?", ""])
def test_a_word_that_is_no_folder_name_is_refused(run, tmp_path, word):
    assert "cannot name a folder" in run("record", tmp_path / "takes", "up", word, status=2).stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs PulseAudio")
@pytest.mark.slow
def test_takes_from_a_real_microphone_train_a_model_and_replace_nothing(sound_server, tmp_path):
    server, environment = sound_server
    (tmp_path / "vier").mkdir()
    (older := tmp_path / "vier/1.wav").write_bytes(b"an older take")
    command = [sys.executable, "-m", "pynoise", "record", tmp_path, "Vier", "zwo", "--takes", "3"]
    rng, prompts = np.random.default_rng(0), []
    with ExitStack() as processes:

        def start(command, **pipes):
            process = processes.enter_context(subprocess.Popen(command, env=environment, **pipes))
            processes.callback(process.kill)
            return process

        player = start(["pacat", "--rate=16000", "--channels=1", "--latency-msec=100"], stdin=subprocess.PIPE)
        recorder = start(command, stderr=subprocess.PIPE, text=True)
        for line in filter(lambda line: line.startswith("Say"), recorder.stderr):
            if len(prompts) == 4:
                server.kill()
                break
            prompts.append(line.strip())
            samples = speak(["four" if "vier" in line else "two"], rng)
            player.stdin.write(np.rint(samples * 2**15).astype("<i2").tobytes())
            player.stdin.flush()
        assert "gone away" in recorder.stderr.read()
        assert recorder.wait() == 1
    assert prompts == [f'Say "{word}" ({take} of 3).' for take in (1, 2) for word in ("vier", "zwo")]
    assert older.read_bytes() == b"an older take"
    older.unlink()
    assert [u.id for u in pynoise.read_corpus(tmp_path)] == ["vier/2", "vier/3", "zwo/1", "zwo/2"]
    recognizer = pynoise.Recognizer(pynoise.train(tmp_path))
    assert recognizer.recognize(speak(["two", "four"], rng), RATE).text == "zwo vier"


@pytest.mark.skipif(os.name != "posix", reason="needs PulseAudio")
@pytest.mark.slow
def test_recording_ends_after_the_last_take(sound_server, tmp_path):
    _, environment = sound_server
    command = [sys.executable, "-m", "pynoise", "record", tmp_path, "clap", "--takes", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as recorder:
        try:
            assert any(line.startswith("Say") for line in recorder.stderr)
            clap = np.pad(burst(0.15, 3000), 4000).astype("<i2").tobytes()
            subprocess.run(["pacat", "--rate=16000", "--channels=1"], input=clap, env=environment, check=True)
            assert recorder.wait(timeout=30) == 0
        finally:
            recorder.kill()
        assert recorder.stdout.read() == f"{tmp_path / 'clap/1.wav'}\n"
        assert "pynoise train" in recorder.stderr.read()
