import io
import os
import struct
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import wavfile

from pynoise.audio import AudioFile, as_mono, read_audio, resample, write_audio
from pynoise.errors import AudioError

RATE = 8000
INTEGERS = np.rint(12000 * np.sin(np.arange(2 * RATE) * 0.3) * np.hanning(2 * RATE)).astype(np.int16)
SIGNAL = INTEGERS / np.float32(32768)
HISS = np.random.default_rng(0).normal(0, 1e-3, len(SIGNAL)).astype(np.float32)


def encode(samples=SIGNAL, subtype="PCM_16", format="WAV"):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, subtype, format=format)
    return file.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "A.WAV").write_bytes(data)
        return tmp_path / "A.WAV"

    return save


@pytest.fixture
def piped(tmp_path):
    if not hasattr(os, "mkfifo"):
        pytest.skip("needs named pipes")
    with ThreadPoolExecutor(1) as pool:

        def pipe(data):
            os.mkfifo(tmp_path / "pipe")
            pool.submit((tmp_path / "pipe").write_bytes, data)
            return tmp_path / "pipe"

        yield pipe


@pytest.mark.parametrize("via", ["saved", "piped"])
@pytest.mark.parametrize(
    ("format", "subtype", "tolerance"),
    [
        ("WAV", "PCM_16", 0),
        ("WAVEX", "PCM_16", 0),
        ("WAV", "PCM_24", 0),
        ("WAV", "FLOAT", 0),
        ("WAV", "PCM_U8", 0.01),
        ("WAV", "ULAW", 0.01),
        ("NIST", "PCM_16", 0),
        ("FLAC", "PCM_16", 0),
        ("OGG", "VORBIS", 0.03),
        ("MP3", "MPEG_LAYER_III", 0.03),
    ],
)
def test_formats_are_known_by_content(request, via, format, subtype, tolerance):
    with AudioFile(request.getfixturevalue(via)(encode(SIGNAL, subtype, format))) as audio:
        samples = audio.read()
        assert (audio.sample_rate, audio.duration) == (RATE, len(samples) / RATE)
        assert_array_equal(np.concatenate(list(audio.blocks(0.13))), samples)
    assert samples.dtype == np.float32
    padding = len(samples) - len(SIGNAL)
    assert padding <= (128 if format == "OGG" else 0)  # FFmpeg keeps the last window of a one-page Vorbis
    assert_allclose(samples, np.pad(SIGNAL, (0, padding)), atol=tolerance)


@pytest.mark.parametrize("via", ["saved", "piped"])
@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT"])
@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_a_placeholder_length_is_read_to_the_end(request, via, subtype, length):
    data = bytearray(encode(SIGNAL, subtype))
    for offset in (4, data.index(b"data") + 4):
        struct.pack_into("<I", data, offset, length)
    assert_array_equal(read_audio(request.getfixturevalue(via)(data))[0], SIGNAL)


def test_a_flac_of_unstated_length_is_read_to_the_end(saved):
    data = bytearray(encode(format="FLAC"))
    data[22:26] = bytes(4)
    assert_array_equal(read_audio(saved(data))[0], SIGNAL)


@pytest.mark.parametrize("length", [0, 100])
def test_tags_after_the_samples_are_not_audio(saved, length):
    data = encode(SIGNAL[:length]) + b"LIST\4\0\0\0INFO"
    assert_array_equal(read_audio(saved(data))[0], SIGNAL[:length])


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_real_wav_files_agree_with_scipy(shared):
    paths = sorted((shared / "formats/wav").glob("*/*.wav"))
    assert len(paths) > 30
    for path in paths:
        if "24bit-4byte" in path.name:
            rate, expected = 48000, np.array([[-96, 23052], [8388607, -8360672]]) / 2**23
        elif "ulaw" in path.name:
            data = path.read_bytes()
            codes = 255 - np.frombuffer(data, np.uint8, 9, data.index(b"data") + 8).astype(int)
            magnitudes = (((codes & 15) * 8 + 132) << (codes >> 4 & 7)) - 132
            rate, expected = 8000, np.where(codes & 128, -magnitudes, magnitudes) / 2**15
        else:
            rate, expected = wavfile.read(path)
        if expected.dtype == np.int64:
            with pytest.raises(AudioError, match=f"{path.name}.*wider than 32 bits"):
                read_audio(path)
            continue
        if expected.dtype.kind != "f":
            expected = expected / 2 ** (8 * expected.itemsize - 1) - (expected.dtype.kind == "u")
        frames = expected[:, None] if expected.ndim == 1 else expected
        # Repeating the frames keeps the mix and puts the channels on the shorter axis.
        mono = as_mono(np.tile(frames, (8, 1)))[: len(frames)]
        samples, sample_rate = read_audio(path)
        assert sample_rate == rate
        assert_allclose(samples, mono, atol=1e-6, err_msg=path.name)


@pytest.mark.parametrize("name", ["pocketsphinx/chan3", "lhotse/stereo"])
def test_real_sphere_files_equal_their_wav(shared, name):
    sphere, wav = (read_audio(shared / f"formats/sphere/{name}.{suffix}") for suffix in ("sph", "wav"))
    assert sphere[1] == wav[1]
    assert_array_equal(sphere[0], wav[0])


@pytest.mark.parametrize("shift", [8, 16])
def test_24_bits_in_4_bytes_are_read_with_either_padding(saved, shift):
    data = bytearray(encode((INTEGERS.astype(np.int32) << shift) + (1 << shift - 8), "PCM_32", "WAVEX"))
    struct.pack_into("<H", data, 38, 24)
    assert_allclose(read_audio(saved(data))[0], SIGNAL, atol=1e-6)


@pytest.mark.parametrize(
    "channels",
    [(SIGNAL, SIGNAL), (SIGNAL, 0 * SIGNAL), (HISS, SIGNAL), (SIGNAL, -SIGNAL), (HISS + 0.5, SIGNAL, SIGNAL)],
)
def test_channels_mix_to_the_mono_signal(saved, channels):
    with AudioFile(saved(encode(np.stack(channels, axis=1), "FLOAT"))) as audio:
        assert_allclose(audio.read(), SIGNAL, atol=1e-6)
        assert_allclose(np.concatenate(list(audio.blocks(0.05))), SIGNAL, atol=1e-6)
    assert_allclose(as_mono(np.stack(channels)), SIGNAL, atol=1e-6)


def test_talkers_on_separate_channels_are_both_kept():
    first, second = np.r_[SIGNAL, 0 * SIGNAL], np.r_[0 * SIGNAL, SIGNAL]
    assert_allclose(as_mono([first, second]), (first + second) / 2, atol=1e-6)


@pytest.mark.parametrize("format", ["WAV", "FLAC"])
def test_spans_are_cut_at_the_end_of_the_audio(saved, format, caplog):
    path = saved(encode(format=format))
    assert_array_equal(read_audio(path, 0.5, 0.75)[0], SIGNAL[4000:6000])
    assert_array_equal(read_audio(path, 1.5, 15)[0], SIGNAL[12000:])
    assert len(read_audio(path, 3, 4)[0]) == 0
    assert "starts at 3 s but the audio lasts 2 s" in caplog.text
    with pytest.raises(AudioError, match="impossible"):
        read_audio(path, 1, 0.5)


def test_blocks_keep_memory_flat(saved):
    path = saved(encode(np.zeros((300 * RATE, 2), np.int16)))
    tracemalloc.start()
    with AudioFile(path) as audio:
        length = sum(map(len, audio.blocks(1)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 300 * RATE
    assert peak < path.stat().st_size / 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"some notes, not audio", "convert it"),
        (encode()[:30], "convert it"),
        (encode(format="FLAC")[:2000], "damaged"),
        (encode(SIGNAL * np.nan, "FLOAT"), "NaN"),
    ],
    ids=range(5),
)
def test_broken_files_are_refused_by_name(saved, data, cause):
    with pytest.raises(AudioError, match=rf"A\.WAV: .*{cause}"):
        read_audio(saved(data))


@given(
    st.sampled_from(["PCM_16", "PCM_24"]),
    st.dictionaries(st.integers(0, 43), st.integers(0, 255), max_size=4),
)
def test_a_damaged_header_gives_samples_or_a_refusal(tmp_path_factory, subtype, damage):
    data = bytearray(encode(SIGNAL[:200], subtype))
    for offset, byte in damage.items():
        data[offset] = byte
    path = tmp_path_factory.getbasetemp() / "damaged.wav"
    path.write_bytes(data)
    try:
        assert np.isfinite(read_audio(path)[0]).all()
    except AudioError as error:
        assert "damaged.wav" in str(error)


@pytest.mark.parametrize(
    "samples",
    [
        INTEGERS,
        INTEGERS.astype(">i2"),
        INTEGERS.astype(np.int32) << 16,
        INTEGERS.tolist(),
        SIGNAL.tolist(),
        SIGNAL.astype(np.float64),
        SIGNAL.repeat(2)[::2],
        SIGNAL[None],
        SIGNAL[:, None],
    ],
    ids=range(9),
)
def test_arrays_of_each_kind_give_the_same_samples(samples):
    mono = as_mono(samples)
    assert mono.dtype == np.float32
    assert mono.flags.c_contiguous
    assert_array_equal(mono, SIGNAL)


def test_unsigned_samples_are_centred():
    assert as_mono(np.array([0, 128, 192], np.uint8)).tolist() == [-1, 0, 0.5]


@pytest.mark.parametrize(
    "samples", [[0, np.nan], [np.inf], [1e300], b"ab", 0.5, [[1], [1, 2]], [1j], np.zeros((99, 99))]
)
def test_arrays_that_are_not_audio_are_refused(samples):
    with pytest.raises(AudioError):
        as_mono(samples)


def test_resampling_keeps_a_tone_in_place():
    def tone(rate):
        return np.sin(2 * np.pi * 440 * np.arange(rate) / rate).astype(np.float32)

    assert_allclose(resample(tone(44100), 44100, RATE)[200:-200], tone(RATE)[200:-200], atol=1e-3)
    assert len(resample(SIGNAL[:0], RATE, 16000)) == 0


def test_written_audio_is_16_bit_and_clipped(tmp_path):
    write_audio(tmp_path / "a.wav", np.r_[SIGNAL, 2, -2], RATE)
    rate, samples = wavfile.read(tmp_path / "a.wav")
    assert rate == RATE
    assert_array_equal(samples, np.r_[INTEGERS, 32767, -32768])
    write_audio(tmp_path / "a.flac", SIGNAL, RATE)
    assert (tmp_path / "a.flac").read_bytes()[:4] == b"fLaC"


@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT"])
def test_a_truncated_wav_is_read_with_a_warning(saved, caplog, subtype):
    data = encode(subtype=subtype)
    read_audio(saved(data))
    length = data.index(b"data") + 4
    read_audio(saved(data[:length] + b"\xff" * 4 + data[length + 4 :]))
    assert not caplog.text
    assert 0 < len(read_audio(saved(data[:9000]))[0]) < len(SIGNAL)
    assert "A.WAV: the file is cut short" in caplog.text


def test_floats_at_the_scale_of_int32_are_refused(saved):
    with pytest.raises(AudioError, match=r"A\.WAV.*scale them down"):
        read_audio(saved(encode(SIGNAL * 2.0**32, "FLOAT")))
    with pytest.raises(AudioError, match="scale them down"):
        as_mono([0.0, -2e9])
