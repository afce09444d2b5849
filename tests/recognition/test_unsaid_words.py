"""No word that was not said, and no loss of those that were, with each bundled model that can."""

import functools
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import pynoise
from pynoise import Network

SAID = "four one five nine two"
SPEECH, RATE = pynoise.read_audio(pynoise.SAMPLE)
load = functools.cache(pynoise.Bank.load)


@pytest.fixture(params=["english", "digits"])
def model(request):
    return load(request.param)


def hear(model, samples, *phrases, **options):
    grammar = Network.phrases(phrases) if phrases else None
    return pynoise.Recognizer(model, grammar=grammar, **options).recognize(samples, RATE)


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 0.002, round(seconds * RATE))


@pytest.fixture(scope="module")
def halves():
    """The sample, cut between "one" and "five"."""
    words = hear(load("digits"), SPEECH).words
    return np.split(SPEECH, [round((words[1].end + words[2].start) / 2 * RATE)])


def test_the_start_of_a_code_is_not_the_code(model, halves):
    result = hear(model, np.concatenate([halves[0], hiss(0.5)]), SAID, "nine one one")
    assert (result.text, result.status) == ("", "rejected")
    assert result.rejections[0].reason


def changed(place, word):
    return " ".join([*SAID.split()[:place], word, *SAID.split()[place + 1 :]])


@pytest.mark.parametrize(
    ("name", "most"), [("english", 0.1), pytest.param("digits", 0.35, marks=pytest.mark.slow)]
)
def test_few_codes_with_one_wrong_digit_are_accepted(name, most):
    codes = {changed(place, word) for place in range(5) for word in load(name).vocabulary[::2]} - {SAID}
    assert np.mean([bool(hear(load(name), SPEECH, code).words) for code in codes]) <= most


@pytest.mark.parametrize(("place", "word"), [(2, "two"), (0, "seven")])
def test_a_code_with_one_wrong_digit_is_rejected_by_that_digit(model, place, word):
    code = changed(place, word)
    result = hear(model, SPEECH, code)
    assert (result.text, result.status) == ("", "rejected")
    (rejection,) = (rejection for rejection in result.rejections if rejection.text)
    assert (rejection.text, f'"{word}"' in rejection.reason) == (code, True)
    assert hear(model, SPEECH, code, reject=0).text == code
    assert hear(model, SPEECH, code, SAID).text == SAID


@pytest.mark.parametrize("place", range(6))
def test_a_weak_word_may_be_swallowed_but_no_digit(place):
    def is_accepted(word):
        words = SAID.split()
        return bool(hear(load("english"), SPEECH, " ".join([*words[:place], word, *words[place:]])).words)

    assert [*filter(is_accepted, ["a", "three", "six", "seven", "eight"])] == ["a"]


@pytest.mark.parametrize(
    ("file", "said", "word", "contrast"),
    [
        ("lights.ogg", "turn {} the kitchen light", "on", "off"),
        (pynoise.SAMPLE, "{} one five nine two", "four", "forty"),
        (pynoise.SAMPLE, "four one five {} two", "nine", "ninety"),
    ],
)
def test_a_word_does_not_pass_for_its_contrast(file, said, word, contrast):
    def results(word):
        recognizer = pynoise.Recognizer(load("english"), grammar=Network.phrases([said.format(word)]))
        samples, rate = pynoise.read_audio(Path(__file__).parents[2] / "examples/data" / file)
        return recognizer.recognize(samples, rate), *recognizer.stream([samples], rate, partial=False)

    assert [result.text for result in results(word)] == [said.format(word)] * 2
    for result in results(contrast):
        assert (result.text, result.rejections[0].reason) == ("", f'"{contrast}" sounds more like "{word}"')


def test_a_hesitation_does_not_end_an_unfinished_number(model, halves):
    samples = np.concatenate([halves[0], np.zeros(RATE), halves[1], np.zeros(RATE)])
    samples += hiss(len(samples) / RATE)

    def texts(**options):
        return [r.text for r in pynoise.Recognizer(model, **options).stream([samples], RATE, partial=False)]

    assert texts(words=5) == texts(pause=1.5) == [SAID]
    assert texts() == ["four one", "five nine two"]


@pytest.mark.parametrize("hz", [440, 700, 1000])
def test_a_beep_is_no_word(hz):
    beep = 0.3 * np.sin(2 * np.pi * hz * np.arange(RATE // 3) / RATE)
    assert hear(load("english"), np.concatenate([beep, hiss(0.3), SPEECH])).text == SAID


@pytest.mark.parametrize("seconds", [19.9, 20.1])
def test_the_length_of_a_file_changes_nothing(model, seconds):
    samples = 5 * hiss(seconds) * (1.3 + np.sin(np.arange(round(seconds * RATE)) / RATE))
    samples[9 * RATE :][: len(SPEECH)] += SPEECH
    result = hear(model, samples)
    assert result.text == SAID
    assert result.words[2].start == pytest.approx(9 + hear(model, SPEECH).words[2].start, abs=0.1)


@pytest.mark.slow
def test_recorded_words_are_heard_in_narrow_audio_within_a_wide_file(shared):
    recognizer = pynoise.Recognizer(
        pynoise.train(pynoise.read_corpus(shared / "data/an4/digits-train.tsv")[::2])
    )
    wide = narrow = 0
    for utterance in pynoise.read_corpus(shared / "data/an4/digits-dev.tsv"):
        samples, rate = utterance.read()
        wide += recognizer.recognize(samples, rate).text == utterance.text
        narrow += (
            recognizer.recognize(soxr.resample(soxr.resample(samples, rate, 8000), 8000, rate), rate).text
            == utterance.text
        )
    assert narrow >= max(12, wide - 2)


def test_no_word_is_lost_across_a_room():
    """Half a second of reverberation, with four times the power of the direct sound."""
    tail = np.random.default_rng(0).standard_normal(RATE // 2) * 10 ** np.linspace(0, -3, RATE // 2)
    far = np.convolve(SPEECH, np.append(1, 2 * tail / np.linalg.norm(tail))) / 4
    assert hear(load("english"), far + hiss(len(far) / RATE)).text == SAID


def test_align_names_each_transcript_that_does_not_match(model, run, tmp_path):
    soundfile.write(tmp_path / "noise.wav", 10 * hiss(2), RATE)
    rows = f"right\t{pynoise.SAMPLE}\t{SAID}\nwrong\t{pynoise.SAMPLE}\tseven six\nnoise\tnoise.wav\tone two\n"
    (tmp_path / "m.tsv").write_text(f"id\taudio\ttext\n{rows}", "utf-8")
    model.save(tmp_path / "m.model")
    lines = run("align", tmp_path / "m.tsv", "-m", tmp_path / "m.model").stderr.splitlines()
    assert {line.split()[1] for line in lines if "does not match" in line} == {"wrong", "noise"}


def test_align_keeps_its_place_across_untranscribed_speech(model):
    samples = np.concatenate([SPEECH, np.tile(SPEECH[::-1], 2), SPEECH])
    result = pynoise.Recognizer(model).align(samples, f"{SAID} {SAID}", RATE)
    assert result.words[5].start == pytest.approx(result.words[0].start + 3 * len(SPEECH) / RATE, abs=0.1)
    assert [(3 < r.start < r.end < 9.3) for r in result.rejections] == [True]


@pytest.mark.slow
def test_few_clips_of_noise_and_music_give_words(model, shared):
    paths = [*sorted(shared.glob("data/noise/train/*")), shared / "data/music/train.flac"]
    recordings = (pynoise.read_audio(path)[0] for path in paths)
    clips = [
        x[start : start + 48000] for x in recordings for start in np.linspace(0, len(x) - 48000, 9, dtype=int)
    ]
    assert np.mean([bool(r.words) for r in pynoise.Recognizer(model).recognize_many(clips, 16000)]) <= 0.02
