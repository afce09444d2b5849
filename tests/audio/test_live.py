"""Pipes, microphones and `pynoise listen`."""

import io
import json
import os
import signal
import subprocess
import sys
import types
from contextlib import ExitStack

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

import pynoise
from pynoise.audio import live, read_audio

SAID = "four one five nine two"
SAMPLES, RATE = read_audio(pynoise.SAMPLE)
INTEGERS = np.rint(SAMPLES * 2**15).astype("<i2")
LISTEN = [sys.executable, "-m", "pynoise", "listen"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


class Trickle(io.BytesIO):
    """A pipe that gives a few bytes at a time."""

    name = "the pipe"

    def seekable(self):
        return False

    def read(self, count):
        return super().read(min(count, 7 if self.tell() < 200 else 1001))


def wav(samples, subtype="PCM_16", container="WAV"):
    soundfile.write(file := io.BytesIO(), samples, RATE, subtype, format=container)
    return bytearray(file.getvalue())


def heard(pipe, *arguments):
    audio = live.Pipe(pipe, *arguments)
    frames = np.concatenate(list(audio))
    assert audio.failure is None
    return pynoise.audio.as_mono(frames)


@pytest.mark.parametrize("kind", [Trickle, io.BytesIO])
@pytest.mark.parametrize(
    "subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"]
)
def test_a_piped_wav_is_read_as_a_file_is_whatever_its_length_field(kind, subtype, caplog):
    data = wav(np.stack([SAMPLES, SAMPLES], axis=1), subtype)
    expected = read_audio(io.BytesIO(data))[0]
    data[data.index(b"data") + 4 : data.index(b"data") + 8] = bytes(4)
    assert_allclose(heard(kind(data)), expected, atol=1e-7)
    assert not caplog.text


def test_alsas_24_bits_in_the_low_end_of_4_bytes():
    data = wav(INTEGERS.astype(np.int32) << 8, "PCM_32")
    data[34] = 24
    assert_array_equal(heard(Trickle(data)), SAMPLES)
    assert_array_equal(read_audio(io.BytesIO(data))[0], SAMPLES)


@pytest.mark.parametrize(
    ("container", "options"),
    [("flac", ""), ("mp3", ""), ("opus", ""), ("webm", ""), ("adts", ""), ("wav", "-c:a adpcm_ms")],
)
def test_compressed_audio_can_be_piped(ffmpeg, recognizer, caplog, container, options):
    audio = live.Pipe(Trickle(ffmpeg(options, pipe=container)))
    assert [result.text for result in recognizer.stream(audio, audio.sample_rate, partial=False)] == [SAID]
    assert (audio.failure, caplog.text) == (None, "")


def test_a_pipe_that_ends_early_is_reported(caplog):
    heard(Trickle(wav(SAMPLES)[:9000]))
    assert "the pipe: the file is cut short" in caplog.text


@pytest.mark.parametrize("kind", [Trickle, io.BytesIO])
def test_a_pipes_channel_can_be_chosen(kind):
    data = wav(np.stack([SAMPLES[::-1], SAMPLES], axis=1))
    assert_array_equal(heard(kind(data), None, 1), SAMPLES)
    with pytest.raises(pynoise.AudioError, match="no channel 2"):
        live.Pipe(kind(data), None, 2)


@pytest.mark.parametrize("data", [b"", b"RIFF", b"RIFF\0\0\0\0WAVEdata\0\0\0\0", b"fLaC...."])
def test_a_bad_pipe_is_explained(data):
    with pytest.raises(pynoise.AudioError, match=r"^the pipe: "):
        live.Pipe(Trickle(data))


def test_a_live_pipe_is_prompt_and_a_backlog_comes_at_once():
    reader, writer = os.pipe()
    with io.FileIO(reader) as pipe, io.FileIO(writer, "w") as source:
        source.write(bytes(640))
        audio = live.Pipe(pipe, RATE)
        chunks, count = iter(audio), 0
        while count < 320:  # the pipe stays open, so this would hang if it waited for more
            count += len(next(chunks))
        source.write(bytes(20 * RATE))
        source.close()
        sizes = [len(chunk) for chunk in chunks]
    assert sum(sizes) == 10 * RATE
    assert max(sizes) > 5 * RATE


def listen(data, *options):
    done = subprocess.run([*LISTEN, *options], input=data, capture_output=True, timeout=120)
    assert b"Traceback" not in done.stderr
    return done


@pytest.mark.slow
def test_listen_writes_a_line_for_each_utterance():
    twice = np.tile(np.pad(SAMPLES, RATE), 2)
    data = wav(np.stack([twice[::-1], twice], axis=1), "ULAW")
    assert listen(data, "--channel", "1").stdout.decode().splitlines() == [SAID, SAID]


def test_listen_reads_raw_samples_given_their_rate():
    output = listen(INTEGERS.tobytes(), "--rate", "16000", "--format", "jsonl").stdout
    assert [record["text"] for record in map(json.loads, output.splitlines()) if record["final"]] == [SAID]
    assert b"--rate" in listen(INTEGERS.tobytes()).stderr


def started(processes, *options, **arguments):
    """A `listen` that writes JSON, and that is ended with `processes`."""
    process = processes.enter_context(
        subprocess.Popen(
            [*LISTEN, "--format", "jsonl", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs ignore it
            **arguments,
        )
    )
    processes.callback(process.kill)
    return process


def first_final(process):
    """Wait for `process` to end, and give the text of its first final result."""
    process.wait(60)
    return next(record["text"] for record in map(json.loads, process.stdout) if record["final"])


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_first_finishes_the_pending_utterance(number):
    with ExitStack() as processes:
        process = started(processes, "--rate", "16000", "--pause", "5")
        process.stdin.write(np.pad(INTEGERS, (0, RATE)).tobytes())
        process.stdin.flush()
        while len((partial := json.loads(process.stdout.readline()))["words"]) < 5:
            assert not partial["final"]
        process.send_signal(number)
        assert first_final(process) == SAID
        assert process.returncode in (128 + number, -number)


@pytest.mark.parametrize("active", [False, True], ids=["stopped", "stalled"])
def test_a_microphone_loses_no_block_and_reports_its_end(monkeypatch, active):
    class InputStream:
        samplerate = 16000.0

        def __init__(self, rate, callback, **options):
            self.callback, self.active = callback, active

        def start(self):
            buffer = np.empty((1, 1), np.float32)  # reused, as a driver does
            for buffer[0] in SAMPLES[:500]:
                self.callback(buffer, 1, None, None)

        def close(self):
            pass

    monkeypatch.setitem(sys.modules, "sounddevice", types.SimpleNamespace(InputStream=InputStream))
    monkeypatch.setattr(live, "_DEVICE_TIMEOUT_SECONDS", 0.2)
    microphone = live.Microphone()
    assert_array_equal(np.concatenate(list(microphone)), SAMPLES[:500])
    assert "gone away" in str(microphone.failure)


@posix
@pytest.mark.slow
@pytest.mark.parametrize("ending", ["Ctrl-C", "server ends", "device goes"])
def test_a_real_microphone_finishes_its_utterance(sound_server, ending):
    server, environment = sound_server
    with ExitStack() as processes:
        process = started(processes, "--microphone", "--rate", "16000", env=environment)
        assert any(b"Listening" in line for line in process.stderr)
        player = processes.enter_context(
            subprocess.Popen(
                ["pacat", "--rate=16000", "--channels=1", "--latency-msec=100"],
                stdin=subprocess.PIPE,
                env=environment,
            )
        )
        processes.callback(player.kill)
        player.stdin.write(INTEGERS[: 2 * RATE].tobytes())
        player.stdin.flush()
        next(record for record in map(json.loads, process.stdout) if record["text"].startswith("four one"))
        if ending == "Ctrl-C":
            process.send_signal(signal.SIGINT)
        elif ending == "server ends":
            server.kill()
        else:
            subprocess.run(["pactl", "unload-module", "module-null-sink"], env=environment, check=True)
        assert first_final(process).startswith("four one")
        assert process.returncode == (130 if ending == "Ctrl-C" else 1)
        assert (b"gone away" in process.stderr.read()) == (ending != "Ctrl-C")
