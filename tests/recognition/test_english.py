"""The bundled English model: grammars alone, and streams."""

import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import pynoise
from pynoise import Network
from pynoise.audio import resample
from pynoise.confidence import Belief, features

RATE = 16000
SAID = "four one five nine two"
SPEECH = pynoise.read_audio(pynoise.SAMPLE)[0]
ENGLISH = pynoise.Bank.load("english")


def hear(samples, *phrases, **options):
    grammar = Network.phrases(phrases) if phrases else None
    return pynoise.Recognizer(ENGLISH, **{"grammar": grammar} | options).recognize(samples, RATE)


def hiss(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.002, round(seconds * RATE))


def span(first, last):
    """The sample's words from `first` to `last`."""
    words = hear(SPEECH).words
    return SPEECH[round(words[first].start * RATE) : round(words[last].end * RATE)]


def test_the_model_is_small_and_the_default(run):
    assert len(ENGLISH.to_bytes()) <= 6e6
    assert pynoise.Recognizer().bank.analysis.name == "encoder"
    assert pynoise.Recognizer(compensation="vts").bank.analysis.name == "mfcc"
    assert "mfcc" in run("inspect", "digits").stdout


def test_choices_that_cannot_take_effect_are_explained(caplog):
    with pytest.raises(pynoise.GrammarError, match=r"kitchen.*the default model is digits"):
        pynoise.Recognizer(compensation="vts", grammar=Network.phrases(["kitchen"]))
    pynoise.Recognizer("digits", noise=(hiss(1), RATE))
    assert not caplog.text
    pynoise.Recognizer(noise=(hiss(1), RATE))
    assert "the noise recording is not used" in caplog.text


def test_a_second_sentence_in_one_recording_points_to_split():
    result = hear(np.concatenate([SPEECH, hiss(1), SPEECH]), SAID)
    assert (result.text, ["--split" in each.reason for each in result.rejections]) == (SAID, [True])


def test_dictionary_words_need_no_recordings():
    assert (
        hear(SPEECH, "for won five nine too", "turn on the kitchen light", "for once").text
        == "for won five nine too"
    )


def test_slots_hold_the_words_of_each_tag(run, tmp_path):
    grammar = tmp_path / "code.jsgf"
    grammar.write_text(
        "#JSGF V1.0; grammar g; public <c> = (4 | 14) {floor} (<d>+) {room} 2; <d> = 1 | 5 | 9;"
    )
    row = json.loads(run("decode", "--sample", "-g", grammar, "--format", "jsonl").stdout)
    assert (row["status"], row["slots"]) == ("recognized", {"floor": "four", "room": "one five nine"})


def test_numerals_and_hyphens_mean_their_words():
    assert hear(SPEECH, "41592", "21").text == SAID
    assert hear(SPEECH, "four-one 592").text == SAID


def test_a_lexicon_adds_words(run, tmp_path):
    (tmp_path / "words.txt").write_text("forwun  four one\nfyve F AY1 V\n")
    (tmp_path / "phrases.txt").write_text("forwun fyve nine two\n")
    arguments = ("decode", "--sample", "-g", tmp_path / "phrases.txt")
    assert "forwun (near" in (stderr := run(*arguments, status=1).stderr)
    assert "fyve (near" in stderr
    assert "forwun fyve nine two" in run(*arguments, "--lexicon", tmp_path / "words.txt").stdout


@pytest.mark.parametrize("gain", [1, 0.003])
def test_any_level_bandwidth_and_offset(gain):
    narrow = soxr.resample(gain * SPEECH, RATE, 8000)
    recognizer = pynoise.Recognizer(ENGLISH)
    assert recognizer.recognize(narrow + 0.1 * gain, 8000).text == SAID
    assert recognizer.recognize(soxr.resample(narrow, 8000, 44100), 44100).text == SAID
    assert hear(np.pad(gain * SPEECH, RATE)).text == SAID


@pytest.mark.parametrize(
    "samples", [np.zeros(0), np.zeros(RATE), hiss(3), np.sin(np.arange(RATE) / 3)], ids=len
)
@pytest.mark.parametrize("phrases", [(), ("open the door",)])
def test_no_speech(samples, phrases):
    result = hear(samples, *phrases)
    assert (result.text, result.status, result.rejections) == ("", "no-speech", ())


def test_align_takes_any_english():
    recognizer = pynoise.Recognizer(ENGLISH)
    assert recognizer.align(SPEECH, "4 1 5 9 2", RATE).rejections == ()
    assert recognizer.align(SPEECH, "close the kitchen window", RATE).rejections


def finals(recognizer, samples, size, **options):
    """Each final result, and how much audio had been fed when it came."""
    session, results = recognizer.session(RATE, **options), []
    for start in range(0, len(samples), size):
        results += [(result, (start + size) / RATE) for result in session.feed(samples[start : start + size])]
    return [pair for pair in [*results, *((result, None) for result in session.finish())] if pair[0].final]


def test_a_session_is_the_same_for_any_chunking_and_prompt():
    samples = np.concatenate([SPEECH, hiss(1.5), SPEECH[::-1], hiss(1.5), SPEECH, hiss(1.5)])
    recognizer = pynoise.Recognizer(ENGLISH)
    first, *others = (list(recognizer.stream(np.array_split(samples, n), RATE)) for n in (1, 7, 1300))
    assert all(other == first for other in others)
    timed = finals(recognizer, samples, 160, partial=False)
    assert [result for result, _ in timed] == [result for result in first if result.final]
    before, *between, after = (result.status for result, _ in timed)
    assert (before, set(between), after) == ("recognized", {"rejected"}, "recognized")
    assert all(when - result.words[-1].end <= 0.6 for result, when in timed if result.words)


@pytest.mark.slow
def test_100_sessions_share_a_recogniser_and_nothing_else():
    recognizer, takes = pynoise.Recognizer(ENGLISH), [span(n, n) for n in range(5)]
    streams = [np.concatenate([hiss(n / 200, n), takes[n % 5], hiss(1 - n / 200)]) for n in range(100)]
    sessions, together = [recognizer.session(RATE) for _ in streams], [[] for _ in streams]
    with ThreadPoolExecutor(4) as pool:
        for start in range(0, 2 * RATE, 5000):
            chunks = [samples[start : start + 5000] for samples in streams]
            for results, ready in zip(
                together, pool.map(type(sessions[0]).feed, sessions, chunks), strict=True
            ):
                results += ready
    for session, samples, results in zip(sessions, streams, together, strict=True):
        results += session.finish()
        assert results == list(recognizer.stream([samples], RATE))
    assert {results[-1].text for results in together if results} >= set(SAID.split())
    with pytest.raises(pynoise.AudioError, match="has finished"):
        sessions[0].feed(SPEECH)


@pytest.mark.slow
def test_a_long_stream_keeps_true_times_in_flat_memory():
    """Each turn has speech, other speech and a pause long enough for the search to start again."""
    turn = np.concatenate([SPEECH, hiss(1), SPEECH[::-1], hiss(12.345)]).astype(np.float32)
    session, starts, held = pynoise.Recognizer(ENGLISH).session(RATE), [], []
    tracemalloc.start()
    for _ in range(30):
        results = (result for chunk in np.array_split(turn, 10) for result in session.feed(chunk))
        starts += [result.words[2].start for result in results if result.final and result.text == SAID]
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    np.testing.assert_allclose(
        starts, hear(SPEECH).words[2].start + np.arange(30) * len(turn) / RATE, atol=0.08
    )
    assert max(held[15:]) < 1.2 * max(held[:15])


def test_spot_and_split_give_a_row_for_each_sentence(run, tmp_path):
    other = SPEECH[::-1][RATE // 3 : -RATE // 5]
    soundfile.write(tmp_path / "call.wav", np.concatenate([other, span(0, 4), other, hiss(1), SPEECH]), RATE)

    def rows(option):
        done = run("decode", tmp_path / "call.wav", option, "--words", 5, "--format", "jsonl")
        return [*map(json.loads, done.stdout.splitlines())]

    spotted = rows("--spot")
    assert [(row["id"], row["text"]) for row in spotted] == [("call", SAID)] * 2
    assert spotted[0]["start"] == pytest.approx(len(other) / RATE, abs=0.15)
    *within_other_speech, alone = rows("--split")
    assert (alone["text"], alone["in_vocabulary"] > 0.9) == (SAID, True)
    doubted = 1 - 10 * (1 - alone["in_vocabulary"])  # ten times as much
    assert all(row["rejections"] and row["in_vocabulary"] < doubted for row in within_other_speech)
    with (tmp_path / "call.wav").open("rb") as audio:
        assert run("listen", "--spot", "--words", 5, stdin=audio).stdout == f"{SAID}\n" * 2


@pytest.mark.parametrize("others", [0, 3000])
def test_a_clear_phrase_is_spotted_among_few_choices_or_many(others):
    words = [word for word in ENGLISH.lexicon.dictionary if len(word) > 9 and word.isalpha()][::5][:others]
    recognizer = pynoise.Recognizer(ENGLISH, grammar=Network.phrases(["kitchen light", *words]))
    spotted = recognizer.spot(Path(__file__).parents[2] / "examples/data/lights.ogg")
    assert [result.text for result in spotted] == ["kitchen light"]


def test_coffee_orders_are_confused_with_no_digits(shared):
    recognizer = pynoise.Recognizer(ENGLISH, grammar=shared / "data/coffee/coffee.jsgf")
    assert recognizer.recognize(pynoise.SAMPLE).status == "rejected"


@pytest.fixture
def judged(monkeypatch):
    """The features of the first word of each sentence that is judged."""
    seen, of_words = [], Belief.of_words

    def spy(rule, rows, are_recorded):
        seen.extend(dict(zip(features.NAMES, row, strict=True)) for row in rows[:1])
        return of_words(rule, rows, are_recorded)

    monkeypatch.setattr(Belief, "of_words", spy)
    return seen


def test_a_spotted_sentence_is_judged_with_the_speech_around_it(judged):
    word, sentence, sides = span(0, 0), span(2, 3), []
    for other in (word, hiss(0.5)):
        samples = np.concatenate([hiss(0.5), other, sentence, other, hiss(0.5)])
        pynoise.Recognizer(ENGLISH, grammar=Network.phrases(["five nine"])).spot(samples, RATE)
        sides.append((judged[-1]["speech_before"], judged[-1]["speech_after"]))
    assert min(sides[0]) >= 0.5
    assert max(sides[1]) < 0.4


@pytest.mark.parametrize("place", [0, -1])
@pytest.mark.parametrize(("gap", "found"), [(0.3, [SAID]), (0, [])])
def test_spotting_leaves_out_a_doubtful_word_only_beyond_a_gap(monkeypatch, place, gap, found):
    def doubt_a_sixth_word(rule, rows, are_recorded):
        said = [1.0] * len(rows)
        said[place] = 0.1 if len(rows) == 6 else 1.0
        return said

    monkeypatch.setattr(Belief, "of_words", doubt_a_sixth_word)
    parts = [span(0, 4), hiss(gap), span(3, 3)]
    samples = np.concatenate([hiss(0.5), *(parts if place else parts[::-1]), hiss(0.5)])
    assert [result.text for result in pynoise.Recognizer(ENGLISH, words=(5, 6)).spot(samples, RATE)] == found


def test_a_stream_knows_of_talk_before_an_utterance_and_hears_clear_words_all_the_same(judged):
    said, frames = span(0, 4), []
    chat = resample(*pynoise.read_audio(Path(__file__).parents[2] / "examples/data/lights.ogg"), RATE)
    for earlier in (np.trim_zeros(chat * (abs(chat) > 0.003)), said):
        samples = np.concatenate([earlier, np.zeros(RATE * 4 // 5), said, np.zeros(RATE)])
        *_, last = pynoise.Recognizer(ENGLISH).stream([samples + hiss(len(samples) / RATE)], RATE)
        assert last.text == SAID
        frames.append(10 * np.sinh(judged[-1]["talk_before"]))
    assert frames[0] > 10 > frames[1]


@pytest.mark.parametrize("reject", [0, 0.5])
def test_sound_before_a_sentence_does_not_lead_the_beam_astray(reject):
    """A faint "nine two" starts the other phrase, which leads by far when the true one begins."""
    grammar = Network.phrases([SAID, "nine two seven seven"])
    samples = np.concatenate([span(3, 4) / 10, hiss(0.3), SPEECH])
    narrow, exact = (
        pynoise.Recognizer(ENGLISH.with_settings(beam=beam), grammar=grammar, reject=reject).recognize(
            samples, RATE
        )
        for beam in (ENGLISH.settings.beam, None)
    )
    assert narrow.text == exact.text == SAID


def test_the_murmur_of_a_crowd_gives_no_command():
    data, rng = Path(__file__).parents[2] / "examples/data", np.random.default_rng(0)
    voices = (resample(*pynoise.read_audio(data / name), RATE) for name in ("chat.ogg", "home.ogg"))
    talk = np.concatenate([0.02 * voice / voice.std() for voice in voices])
    recognizer = pynoise.Recognizer(ENGLISH, grammar=data / "coffee.jsgf")
    crowds = (sum(np.roll(talk, rng.integers(len(talk)))[: 4 * RATE] for _ in range(6)) for _ in range(20))
    assert [recognizer.recognize(crowd, RATE).text for crowd in crowds] == [""] * 20
