"""Live and long audio, with cepstral models."""

import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from synthetic import RATE, say

import pynoise

SAID = "four one five nine two"
SENTENCES = [["up", "down"], ["flat"], ["zwölf", "up", "up"]]


def monologue(sentences, edge=0.6):
    rng, pieces, starts = np.random.default_rng(3), [], []
    for words in sentences:
        samples, times = say(words, rng, pause=0.05, edge=edge)
        starts += [start + sum(map(len, pieces)) / RATE for start, _ in times]
        pieces.append(samples)
    return np.concatenate(pieces), starts


def in_chunks(samples, size):
    return (samples[start : start + size] for start in range(0, len(samples), size))


@pytest.fixture(scope="module")
def tones(bank):
    return pynoise.Recognizer(bank)


@pytest.fixture(scope="module")
def twice():
    """The sample said twice, in noise."""
    samples, _ = pynoise.read_audio(pynoise.SAMPLE)
    samples = np.tile(np.pad(samples, 16000), 2)
    return (samples + 0.02 * np.random.default_rng(0).standard_normal(len(samples))).astype(np.float32)


@pytest.mark.parametrize("ending", [0, int(0.62 * RATE)], ids=["with silence", "without"])
def test_any_chunking_gives_each_word_once(tones, ending):
    samples, starts = monologue(SENTENCES)
    samples = soxr.resample(samples[: len(samples) - ending], RATE, 11025)
    first, *others = (
        list(tones.stream(in_chunks(samples, size), 11025)) for size in (len(samples), 1, 333, 5000)
    )
    assert all(other == first for other in others)
    finals = [result for result in first if result.final]
    assert [result.text.split() for result in finals] == SENTENCES
    np.testing.assert_allclose([word.start for result in finals for word in result.words], starts, atol=0.06)


def test_partial_results_lead_to_a_prompt_final_one(twice):
    heard = 0

    def microphone():
        nonlocal heard
        buffer = np.empty(160, np.float32)  # reused, as a driver does
        for chunk in in_chunks(twice[: len(twice) // 160 * 160], 160):
            buffer[:], heard = chunk, heard + 0.01
            yield buffer

    results = [(result, heard) for result in pynoise.Recognizer("digits").stream(microphone(), 16000)]
    assert not results[0][0].final
    assert [result.text for result, _ in results if result.final] == [SAID, SAID]
    assert all(when - result.words[-1].end <= 0.8 for result, when in results if result.final)


@pytest.mark.parametrize("spot", [False, True])
def test_any_chunking_gives_the_same_results_under_compensation(twice, spot):
    recognizer = pynoise.Recognizer("digits", words=5)
    first, *others = (list(recognizer.stream(in_chunks(twice, n), 16000, spot=spot)) for n in (10**6, 777))
    assert others == [first]
    assert [result.text for result in first if result.final] == [SAID, SAID]


def test_a_grammar_applies_to_each_utterance(twice):
    finals = pynoise.Recognizer("digits", words=5).stream([twice], 16000, partial=False)
    assert [result.text for result in finals] == [SAID, SAID]


def test_speech_with_no_pause_is_cut_between_words(tones):
    words = ["up", "flat", "down"] * 30
    results = list(tones.stream([monologue([words])[0]], RATE, partial=False))
    assert len(results) > 1
    assert " ".join(result.text for result in results).split() == words


@pytest.mark.slow
@pytest.mark.parametrize("jobs, megabytes", [(1, 10), (2, 40)])  # the hour's samples take 115
def test_an_hour_keeps_true_times_in_flat_memory(tones, tmp_path, jobs, megabytes):
    samples, starts = monologue(SENTENCES, edge=1.9)
    repeats = int(np.ceil(3600 * RATE / len(samples)))
    with soundfile.SoundFile(tmp_path / "hour.wav", "w", RATE, 1) as file:
        for _ in range(repeats):
            file.write(samples)
    tracemalloc.start()
    result = tones.recognize(tmp_path / "hour.wav", jobs=jobs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    expected = np.add.outer(np.arange(repeats) * len(samples) / RATE, starts).ravel()
    np.testing.assert_allclose([word.start for word in result.words], expected, atol=0.06)
    assert peak < megabytes * 1e6


def test_a_long_recording_has_alternatives_for_the_whole(bank):
    result = pynoise.Recognizer(bank, nbest=4).recognize(monologue(SENTENCES * 4)[0], RATE)
    assert result.alternatives[0] == (result.text, pytest.approx(result.score))
    assert len({alternative.text for alternative in result.alternatives}) == 4


def test_a_length_spans_a_long_file_up_to_a_limit(bank):
    recognizer = pynoise.Recognizer(bank, words=23)
    assert len(recognizer.recognize(monologue(SENTENCES * 4)[0], RATE).words) == 23
    with pytest.raises(pynoise.AudioError, match="at most 600 s"):
        recognizer.recognize(np.zeros(601 * RATE, np.int16), RATE)


@pytest.mark.parametrize("size", [2, 3, 32, 53, 333])
def test_stereo_chunks_of_any_size_and_either_layout(tones, size):
    samples = monologue(SENTENCES[:1])[0]
    stereo = np.stack([samples, -samples], axis=1)
    expected = list(tones.stream([stereo], RATE))
    assert expected[-1].text == "up down"
    assert list(tones.stream(in_chunks(stereo, size), RATE)) == expected
    if size > 2:  # a square chunk is samples by channels
        assert list(tones.stream((chunk.T for chunk in in_chunks(stereo, size)), RATE)) == expected


def test_a_stream_that_changes_its_channels_is_refused(tones):
    with pytest.raises(pynoise.AudioError, match="same layout"):
        list(tones.stream([np.zeros((100, 2)), np.zeros(100)], RATE))


def test_the_noise_of_the_pauses_reaches_the_scene(bank):
    noises = []

    class Spy:
        def compensate(self, scene, decode):
            noises.append(scene.noise)
            return scene

    list(pynoise.Recognizer(bank, compensation=Spy()).stream([monologue(SENTENCES)[0]], RATE, partial=False))
    levels = [noise.level for noise in noises if noise.source == "tracked"]
    assert len(levels) >= len(SENTENCES)
    assert levels == pytest.approx([-60] * len(levels), abs=3)


def test_with_rejection_off_a_stream_keeps_doubtful_words(twice):
    backwards = twice[::-1]
    kept, doubtful = (
        [word for result in recognizer.stream([backwards], 16000, partial=False) for word in result.words]
        for recognizer in (pynoise.Recognizer("digits"), pynoise.Recognizer("digits", reject=0))
    )
    assert len(doubtful) >= len(kept) + 6
    assert min(word.confidence for word in doubtful) < 0.2


def test_partial_results_do_not_change_the_final_ones(twice):
    noisy = twice + np.random.default_rng(0).normal(0, 0.02, len(twice))
    with_partials, without = (
        [
            result
            for result in pynoise.Recognizer("digits").stream([noisy], 16000, partial=partial)
            if result.final
        ]
        for partial in (True, False)
    )
    assert with_partials == without != []
