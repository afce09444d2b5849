"""Files as other programs write them: read whole, or else reported."""

import io
import os
import socket
import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import pynoise
from pynoise import AudioError
from pynoise.audio import AudioFile, is_recording, open_audio, read_audio, unpacking
from pynoise.cli import cli

SAID = "four one five nine two"
SAMPLES, RATE = read_audio(pynoise.SAMPLE)
SECONDS = len(SAMPLES) / RATE
PCM = np.rint(SAMPLES * 2**15).astype("<i2").tobytes()
VIDEO = "-f lavfi -i color=s=32x32:r=5:d=4"
FRAGMENTS = "-movflags frag_keyframe+empty_moov"


@pytest.fixture
def saved(tmp_path):
    def save(data, name="recording"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize("to_pipe", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize(
    ("suffix", "container", "options"),
    [
        ("wav", "wav", ""),
        ("wav", "wav", "-c:a pcm_alaw"),
        ("wav", "wav", "-c:a adpcm_ima_wav"),
        ("wav", "wav", "-c:a libmp3lame"),
        ("flac", "flac", ""),
        ("aiff", "aiff", ""),
        ("au", "au", ""),
        ("mp3", "mp3", "-ar 44100 -q:a 2"),
        ("mp3", "mp3", "-id3v2_version 0"),
        ("ogg", "ogg", "-c:a libvorbis"),
        ("opus", "opus", ""),
        ("aac", "adts", ""),
        ("m4a", "ipod", "-ac 2"),
        ("m4a", "ipod", "-metadata title=caf\udce9"),  # Latin-1, where UTF-8 is due
        ("webm", "webm", ""),
        ("mp4", "mp4", f"{VIDEO} -c:v mpeg4"),
        ("wma", "asf", "-c:a wmav2"),
        ("ts", "mpegts", "-c:a aac"),
    ],
)
def test_ffmpegs_output_gives_the_words(
    ffmpeg, recognizer, saved, caplog, suffix, container, options, to_pipe
):
    if to_pipe:
        data = ffmpeg(f"{options} {FRAGMENTS if container in ('ipod', 'mp4') else ''}", pipe=container)
    else:
        data = ffmpeg(options, suffix=suffix)
    path = saved(data)
    assert is_recording(path)
    assert recognizer.recognize(path).text == SAID
    assert recognizer.recognize(io.BytesIO(data)).text == SAID
    assert not caplog.text


@pytest.mark.parametrize(
    ("suffix", "container", "rate"),
    [("ulaw", "mulaw", 8000), ("ALAW", "alaw", 8000), ("sln16", "s16le", 16000), ("g722", "g722", 16000)],
)
def test_headerless_audio_is_known_by_its_suffix(ffmpeg, recognizer, saved, suffix, container, rate):
    path = saved(ffmpeg(f"-ar {rate}", pipe=container), f"call.{suffix}")
    assert is_recording(path)
    assert recognizer.recognize(path).text == SAID


def test_a_suffix_outranks_samples_that_look_like_mp3(saved):
    assert len(read_audio(saved(b"\xff\xfb" * 400, "quiet.ulaw"))[0]) == 800


@pytest.mark.parametrize(("name", "container"), [("a.WAV", "WAV"), ("a.gsm", "RAW")])
def test_a_span_of_gsm(tmp_path, recognizer, name, container):
    path = tmp_path / name
    soundfile.write(path, pynoise.audio.resample(SAMPLES, RATE, 8000), 8000, "GSM610", format=container)
    assert recognizer.recognize(pynoise.Utterance("a", str(path), start=1.25, end=3)).text == "five nine two"
    assert_array_equal(read_audio(path, 1.25, 3)[0], read_audio(path)[0][10000:24000])


@pytest.mark.parametrize(
    "data", [b"", b"id\ttext\n", "﻿text".encode("utf-16-le"), b"\0\0\0\x18ftypheic", b"GIF89a", b"ID3 tags"]
)
def test_other_files_are_not_recordings(saved, data):
    assert not is_recording(saved(data))
    assert is_recording(saved(data, "broken.Wav"))


@pytest.mark.parametrize(
    "parts",
    [
        [("mp3", ""), ("mp3", "")],
        [("mp3", ""), ("mp3", "-ar 44100 -ac 2")],
        [("opus", ""), ("opus", ""), ("opus", "")],
        [("ogg", ""), ("ogg", "-ar 44100 -ac 2"), ("opus", "")],
        [("webm", ""), ("webm", "")],
    ],
    ids=str,
)
def test_chained_files_are_read_whole(ffmpeg, recognizer, saved, caplog, parts):
    path = saved(b"".join(ffmpeg(options, suffix=suffix) for suffix, options in parts))
    assert recognizer.recognize(path).text == " ".join([SAID] * len(parts))
    assert not caplog.text


@pytest.mark.parametrize("suffix", ["wav", "flac", "au", "m4a"])
def test_an_appended_file_is_not_passed_over(ffmpeg, saved, suffix):
    with pytest.raises(AudioError, match="recording: audio is left over"):
        read_audio(saved(2 * ffmpeg(suffix=suffix)))


def test_samples_past_a_wavs_stated_length_are_reported(saved, caplog):
    data = bytearray(pynoise.SAMPLE.read_bytes())
    for harmless in (b"LIST" + struct.pack("<I", 2000) + b"x" * 2000, bytes(4000), b"ID3\3\0" + b"x" * 4000):
        assert_array_equal(read_audio(saved(data + harmless))[0], SAMPLES)
    assert not caplog.text
    struct.pack_into("<I", data, data.index(b"data") + 4, 20000)
    read_audio(saved(data))
    assert "left over" in caplog.text


@pytest.mark.parametrize("suffix", ["sph", "aiff", "au", "w64", "ogg", "opus", "mp3", "webm", "m4a"])
def test_a_file_that_is_cut_short_is_read_with_a_warning(ffmpeg, saved, caplog, suffix):
    if suffix == "sph":
        soundfile.write(file := io.BytesIO(), SAMPLES, RATE, format="NIST")
    data = file.getvalue() if suffix == "sph" else ffmpeg("-movflags faststart", suffix=suffix)
    read_audio(saved(data))
    assert not caplog.text
    samples, rate = read_audio(saved(data[: len(data) * 2 // 3]))
    assert 0 < len(samples) / rate < 0.8 * SECONDS
    assert "recording: the file is cut short" in caplog.text


def test_damage_within_a_file_is_reported(ffmpeg, saved, caplog):
    data = bytearray(ffmpeg(suffix="mp3"))
    data[3000:6000] = bytes(3000)
    read_audio(saved(data))
    assert "words may be missing" in caplog.text


def test_tracks_that_are_missing_or_passed_over_are_reported(ffmpeg, saved, caplog):
    read_audio(saved(ffmpeg("-map 0 -map 0", suffix="mka")))
    assert "first of its 2 audio tracks" in caplog.text
    with pytest.raises(AudioError, match="no audio track"):
        read_audio(saved(ffmpeg(f"{VIDEO} -an -c:v mpeg4", suffix="mp4")))


@pytest.mark.parametrize("name", ["list", "list.m3u8", "list.mp3"])
@pytest.mark.parametrize("tag", [b"", b"ID3\4\0\0\0\0\0\0"], ids=["bare", "tagged"])
def test_a_playlist_opens_nothing_else(saved, monkeypatch, name, tag):
    monkeypatch.chdir(saved(pynoise.SAMPLE.read_bytes(), "other.wav").parent)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        for text in (
            "ffconcat version 1.0\nfile other.wav\n",
            f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{url}\n#EXT-X-ENDLIST\n",
        ):
            with pytest.raises(AudioError, match=r"not audio|no audio"):
                read_audio(saved(tag + text.encode(), name))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("suffix", ["flac", "ogg", "m4a", "webm", "mp3"])
def test_damaged_bytes_give_samples_or_a_refusal(ffmpeg, suffix):
    whole = ffmpeg("-t 0.3", suffix=suffix)

    @settings(max_examples=25, deadline=None)
    @given(st.dictionaries(st.integers(4, len(whole) - 1), st.integers(0, 255), max_size=8))
    def check(damage):
        data = bytearray(whole)
        for offset, byte in damage.items():
            data[offset] = byte
        try:
            assert np.isfinite(read_audio(io.BytesIO(data))[0]).all()
        except AudioError as error:
            assert str(error).startswith("the audio: ")

    check()


def test_the_spans_of_a_compressed_file_decode_it_once(ffmpeg, saved, monkeypatch):
    path, made, make = saved(ffmpeg(suffix="mp3")), [], unpacking.Unpacked
    whole = read_audio(path)[0]
    monkeypatch.setattr(unpacking, "Unpacked", lambda blocks: made.append(1) or make(blocks))
    for second in (2, 0, 1):
        assert_array_equal(read_audio(path, second, second + 1)[0], whole[second * RATE :][:RATE])
    assert len(made) == 1
    saved(ffmpeg("-t 1", suffix="mp3"))
    assert len(read_audio(path, 0, 3)[0]) == RATE


def test_audio_that_unpacks_to_too_much_is_refused(ffmpeg, saved, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(AudioError, match="unpacks to over"):
        read_audio(saved(ffmpeg(suffix="mp3")))


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs a list of descriptors")  # noqa: PTH112
@pytest.mark.parametrize("suffix", ["flac", "mp3"])
def test_no_descriptor_is_left_open(ffmpeg, saved, monkeypatch, suffix):
    monkeypatch.setattr(unpacking, "_BYTES_IN_MEMORY", 1)
    path = saved(ffmpeg(suffix=suffix))
    before = set(os.listdir("/dev/fd"))  # noqa: PTH208
    with AudioFile(path) as audio:
        audio.read()
    assert len(os.listdir("/dev/fd")) <= len(before)  # noqa: PTH208


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdin")
def test_junk_on_a_pipe_fails_alone():
    command = [sys.executable, "-m", "pynoise", "decode", "/dev/stdin", "--sample"]
    done = subprocess.run(command, input=b"junk" * 100, capture_output=True, timeout=120)
    assert (done.returncode, SAID.encode() in done.stdout) == (1, True)
    assert b"/dev/stdin: not audio" in done.stderr


def test_a_plain_wav_imports_no_decoding_library():
    script = (
        "import sys, pynoise; pynoise.read_audio(pynoise.SAMPLE); print({'av', 'soundfile'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, lambda data: memoryview(data).cast("h")])
def test_bytes_with_a_rate_are_16_bit_samples(recognizer, kind):
    assert_array_equal(open_audio(kind(PCM), RATE).read(), SAMPLES)
    assert [result.text for result in recognizer.recognize_many([kind(PCM)] * 2, RATE, jobs=2)] == [SAID] * 2


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [
        (PCM, None, "needs its rate"),
        (PCM[1:], RATE, "no whole number"),
        (pynoise.SAMPLE.read_bytes(), RATE, "io.BytesIO"),
        (io.StringIO("text"), None, "mode 'rb'"),
    ],
    ids=range(4),
)
def test_doubtful_bytes_are_refused(audio, rate, cause):
    with pytest.raises(AudioError, match=cause):
        open_audio(audio, rate)


def test_a_file_object_is_read_from_its_start_and_left_open(recognizer):
    soundfile.write(file := io.BytesIO(), SAMPLES, RATE, format="FLAC")
    assert [recognizer.recognize(file).text for _ in range(2)] == [SAID] * 2

    def opened():
        for _ in range(3):
            with pynoise.SAMPLE.open("rb") as file:
                yield file

    assert [result.text for result in recognizer.recognize_many(opened(), jobs=2)] == [SAID] * 3


@pytest.fixture
def call(tmp_path):
    """The sample on channel 1, and backwards on channel 0."""
    soundfile.write(tmp_path / "call.flac", np.stack([SAMPLES[::-1], SAMPLES], axis=1), RATE)
    (tmp_path / "call.txt").write_text(SAID)
    return tmp_path / "call.flac"


def test_a_channel_is_chosen_from_0(call):
    assert_allclose(read_audio(call, channel=0)[0], SAMPLES[::-1])
    with pynoise.Utterance("a", str(call), start=1, channel=1).open() as audio:
        assert_allclose(np.concatenate(list(audio.blocks(0.3))), SAMPLES[RATE:])
    for channel in (-1, 2):
        with pytest.raises(AudioError, match=f"call.flac: there is no channel {channel}.*0 to 1"):
            read_audio(call, channel=channel)


def test_decode_takes_a_channel(call):
    said = [SAID in CliRunner().invoke(cli, ["decode", str(call), "--channel", n]).stdout for n in "01"]
    assert said == [False, True]


@pytest.mark.parametrize("command", ["align", "evaluate", "train"])
def test_each_command_passes_on_its_channel(call, command):
    output = ["-o", str(call.with_name("a.model"))] if command == "train" else []
    result = CliRunner().invoke(cli, [command, str(call), "--channel", "2", *output])
    assert "there is no channel 2" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_reading_leaves_no_thread_for_a_forked_process_to_wait_on(ffmpeg, saved):
    script = (
        "import gc, os, sys, av, pynoise; gc.disable(); before = os.listdir('/proc/self/task');"
        "pynoise.read_audio(sys.argv[1]); sys.exit(os.listdir('/proc/self/task') != before)"
    )
    subprocess.run([sys.executable, "-c", script, saved(ffmpeg(suffix="mp3"))], check=True)
