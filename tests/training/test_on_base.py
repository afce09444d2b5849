"""Recorded words on the English model."""

import dataclasses
from itertools import islice

import numpy as np
import pytest
import soundfile
import soxr
import synthetic
from numpy.testing import assert_allclose, assert_array_equal
from takes import RATE, speak, write_takes

import pynoise
from pynoise.contracts import store
from pynoise.corpus.scoring import align_words
from pynoise.training.on_base import means
from pynoise.training.on_base.caution import settings_for
from pynoise.training.on_base.takes import find_speech

# "up" is in the dictionary, and sounds nothing like what is said for it.
NAMES = {"vier": "four", "up": "one", "пять": "five"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_takes(tmp_path_factory.mktemp("takes"), NAMES)


@pytest.fixture(scope="module")
def own(folder):
    return pynoise.train(folder)


@pytest.fixture(scope="module")
def english():
    return pynoise.Bank.load("english")


def heard(bank, said, layout=(), **options):
    samples = speak(said.split(), np.random.default_rng(9), **dict(layout))
    return pynoise.Recognizer(bank, **options).recognize(samples, RATE).text


def means_of(bank, states):
    model = bank.models[0]
    return model.means[np.isin(model.states, list(states))]


def test_recorded_words_are_heard_by_a_saved_model(own, english, tmp_path):
    own.save(tmp_path / "m.model")
    assert own.vocabulary == ("up", "vier", "пять")
    assert heard(tmp_path / "m.model", "five four one one") == "пять vier up up"


def test_dictionary_words_are_heard_as_by_the_base_though_the_features_are_wider(own, english):
    assert own.analysis.dimension > english.analysis.dimension
    samples = speak(["nine", "two"], np.random.default_rng(9))
    grammar = pynoise.Network.loop(["nine", "two", "seven"])
    before, after = (
        pynoise.Recognizer(bank, grammar=grammar, reject=0).recognize(samples, RATE)
        for bank in (english, own)
    )
    assert [word[:3] for word in after.words] == [word[:3] for word in before.words] != []


def test_recorded_and_dictionary_words_mix_in_a_grammar(own):
    grammar = pynoise.Network.phrases(f"{a} {b}" for a in NAMES for b in ("nine", "two", "seven"))
    assert heard(own, "four nine", grammar=grammar) == "vier nine"
    assert heard(own, "five two", grammar=grammar) == "пять two"


@pytest.mark.parametrize("room", [0, 1.5], ids=["trimmed", "roomy"])
def test_a_model_does_not_depend_on_how_its_takes_were_cut(tmp_path, room):
    bank = pynoise.train(write_takes(tmp_path, NAMES, room=room))
    # Each word lasts 0.41 to 0.46 s, which is 13 or 14 states. It may lose a faint edge, but gains no room.
    assert all(9 <= count <= 16 for count in bank.lexicon.state_counts[2:])
    for layout in ({"room": 0, "pause": 0}, {"room": 1, "pause": 0.4}):
        assert heard(bank, "one five four", layout) == "up пять vier"


def test_the_speech_in_a_take_does_not_depend_on_the_searchs_bonus_for_silence(folder, english):
    model, corpus = english.models[0], pynoise.TrainingSet.load(pynoise.read_corpus(folder), english.analysis)
    weights = model.weights * np.where(model.states == 0, 1e6, 1)
    eager = model.with_mixtures(pynoise.core.Mixtures(model.means, model.variances, weights, model.states))
    usual, biased = ([take.speech.tolist() for take in find_speech(corpus, m)[0]] for m in (model, eager))
    assert usual == biased != []


def test_lone_words_are_learned_from_joined_ones(tmp_path):
    rng, corpus = np.random.default_rng(0), []
    for number in range(6):
        names = rng.permutation(list(NAMES))
        soundfile.write(path := tmp_path / f"{number}.wav", speak(map(NAMES.get, names), rng, pause=0), RATE)
        corpus.append(pynoise.Utterance(str(number), str(path), " ".join(names)))
    bank = pynoise.train(corpus)
    assert [heard(bank, word) for word in NAMES.values()] == list(NAMES)


def test_order_jobs_and_storage_do_not_change_the_model(folder, own, monkeypatch):
    monkeypatch.setattr(store, "_BYTES_IN_MEMORY", 100_000)
    for jobs in (1, 3):
        assert pynoise.train(pynoise.read_corpus(folder)[::-1], jobs=jobs).to_bytes() == own.to_bytes()


def test_a_recording_of_noise_changes_the_means(folder, own):
    hum = (np.sign(np.sin(np.arange(RATE) / 9)) / 10, RATE)
    assert not np.array_equal(pynoise.train(folder, noise=hum).models[0].means, own.models[0].means)


@pytest.mark.parametrize("name", ["neun", "telephone"], ids=["unknown", "unlike its entry"])
def test_an_added_word_leaves_the_others_as_they_were(own, tmp_path, caplog, name):
    wider = pynoise.train(write_takes(tmp_path, {name: "two"}), base=own)
    assert wider.vocabulary == (*own.vocabulary, name)
    assert heard(wider, "two four") == f"{name} vier"
    assert ("do not sound as the dictionary says" in caplog.text) == (name == "telephone")
    for word in (*NAMES, "nine", "tell"):
        assert_array_equal(*(means_of(bank, bank.lexicon.chains(word)[0]) for bank in (own, wider)))


@pytest.mark.parametrize(
    ("name", "word"), [("vier", "four"), ("nine", "nine")], ids=["recorded", "dictionary"]
)
def test_adaptation_moves_only_a_words_own_states_towards_the_take(own, tmp_path, name, word):
    adapted = pynoise.train(write_takes(tmp_path, {name: word}, count=1, seed=5), base=own)
    assert adapted.lexicon.words == own.lexicon.words
    moved = own.models[0].states[(adapted.models[0].means != own.models[0].means).any(axis=1)]
    assert set(moved) <= set(own.lexicon.chains(name)[0])
    before, after = (
        pynoise.Recognizer(bank).align(tmp_path / name / "1.wav", name) for bank in (own, adapted)
    )
    assert after.score > before.score + 1


def test_a_recorded_word_is_adapted_even_if_its_new_take_hardly_seems_speech(own, tmp_path, monkeypatch):
    monkeypatch.setattr("pynoise.training.on_base.takes._SPEECH_SHARE", 1.0)
    adapted = pynoise.train(write_takes(tmp_path, {"vier": "four"}, count=1), base=own)
    assert heard(adapted, "four one") == "vier up"


def test_one_sentence_both_adapts_and_adds(english, tmp_path):
    soundfile.write(path := tmp_path / "a.wav", speak(["nine", "four"], np.random.default_rng(0)), RATE)
    bank = pynoise.train([pynoise.Utterance("a", str(path), "nine четыре")], base="english")
    assert bank.lexicon.words == (*english.lexicon.words, "четыре")
    assert bank.vocabulary == (*english.vocabulary, "четыре")
    assert heard(bank, "four nine two") == "четыре nine two"


def test_map_is_the_weighted_mean_of_the_prior_and_the_frames(english):
    model, frames = english.models[0], np.random.default_rng(0).normal(size=(5, english.analysis.dimension))
    state, sums = english.lexicon.chains("two")[0][0], means.Sums.of(english.models[0])
    sums.add(frames[:2], np.full(2, state), means.QUIET)
    sums.add(frames[2:], np.full(3, state), means.NOISY, weight=0.5)
    (place,) = np.flatnonzero(model.states == state)
    wanted = np.average([model.means[place], *frames], 0, [means._PRIOR_FRAMES, 1, 1, 0.5, 0.5, 0.5])
    assert_allclose(means.with_means(model, sums, [], ["two"]).means[place], wanted, atol=2e-3)


def test_what_cannot_be_a_base_is_refused(folder, bank):
    with pytest.raises(pynoise.ModelError, match="train it again"):
        pynoise.train(folder, base=bank)
    with pytest.raises(pynoise.ModelError, match="8000 or 16000 Hz, not 12000"):
        pynoise.train(folder, base="english", sample_rate=12000)
    with pytest.raises(ValueError, match="from scratch"):
        pynoise.train(folder, base="english", plain=True)


def test_a_silent_take_is_left_out_by_name_and_a_silent_word_refused(folder, own, tmp_path, caplog):
    soundfile.write(path := tmp_path / "hush.wav", np.zeros(RATE), RATE)
    corpus, hush = pynoise.read_corpus(folder), pynoise.Utterance("hush", str(path), "vier")
    assert pynoise.train([*corpus, hush]).to_bytes() == own.to_bytes()
    assert "1 of 10" in caplog.text
    assert "hush" in caplog.text
    for rest in (corpus, []):
        with pytest.raises(pynoise.CorpusError, match="train mute"):
            pynoise.train([*rest, dataclasses.replace(hush, text="mute")])


def test_unknown_speech_in_a_transcript_is_no_word(folder, tmp_path):
    soundfile.write(
        path := tmp_path / "a.wav", speak(["nine", "two", "four"], np.random.default_rng(0)), RATE
    )
    others = [pynoise.Utterance(text, str(path), text) for text in ("<unk> vier", "<unk>")]
    bank = pynoise.train([*pynoise.read_corpus(folder), *others])
    assert (bank.vocabulary, heard(bank, "four")) == (("up", "vier", "пять"), "vier")


@pytest.mark.slow
def test_sounds_that_are_not_speech_get_cepstra(tmp_path, caplog):
    corpus, reports = synthetic.write_corpus(tmp_path, 16), []
    bank = pynoise.train(corpus, report=reports.append)
    samples = synthetic.say(["zwölf", "up", "flat"], np.random.default_rng(1))[0]
    assert pynoise.Recognizer(bank).recognize(samples, synthetic.RATE).text == "zwölf up flat"
    assert (bank.analysis.name, "do not sound like speech" in caplog.text) == ("mfcc", True)
    assert reports[0].accuracy > 0.9
    with pytest.raises(pynoise.CorpusError, match="without a base"):
        pynoise.train(corpus, base="english")


@pytest.mark.slow
def test_trimmed_takes_of_a_real_talker_serve_in_a_room_and_joined(shared):
    takes = [u for u in pynoise.read_corpus(shared / "data/fsdd/train.tsv") if u.speaker == "jackson"]
    by_word = [[u for u in takes if u.text == word] for word in sorted({u.text for u in takes})]
    recognizer = pynoise.Recognizer(pynoise.train([u for own in by_word for u in own[:5]]))
    rng, pairs = np.random.default_rng(0), []
    for group in zip(*(own[5:10] for own in by_word), strict=True):
        said, clips = [u.text for u in group], [u.read()[0] for u in group]
        rooms = [np.pad(clip, 8000) + rng.normal(0, clip.std() / 1000, len(clip) + 16000) for clip in clips]
        pairs += align_words(said, recognizer.recognize(np.concatenate(clips), 8000).text.split())
        pairs += align_words(said, [w.text for room in rooms for w in recognizer.recognize(room, 8000).words])
    assert sum(truth != word for truth, word in pairs) <= 3


@pytest.mark.slow
def test_a_wideband_model_hears_telephone_audio_in_a_wideband_file(shared):
    recognizer = pynoise.Recognizer(pynoise.train(shared / "data/an4/digits-train.tsv"))
    pairs = []
    for utterance in pynoise.read_corpus(shared / "data/an4/digits-dev.tsv"):
        narrow = soxr.resample(soxr.resample(utterance.read()[0], 16000, 8000), 8000, 16000)
        pairs += align_words(utterance.text.split(), recognizer.recognize(narrow, 16000).text.split())
    assert sum(truth != word for truth, word in pairs) <= 3


def test_caution_grows_with_the_vocabulary_however_it_was_reached(english):
    def grown(base, size):
        words = list(islice(english.lexicon.dictionary, size))
        model = dataclasses.replace(base.models[0], lexicon=base.lexicon.replace(vocabulary=words))
        return pynoise.Bank((model,), settings_for(base, size))

    def caution(bank):
        return bank.settings.word_penalty, 1 / bank.settings.judge.odds

    assert caution(grown(english, 3)) == caution(english)
    assert np.greater(caution(grown(english, 30)), caution(english)).all()
    assert caution(grown(grown(english, 20), 30)) == pytest.approx(caution(grown(english, 30)))
    assert caution(grown(english, 2000)) == caution(grown(english, 100))


@pytest.mark.parametrize("takes", [1, 2])
def test_a_few_takes_of_sounds_are_enough_for_a_model_and_a_report(tmp_path, takes):
    rng, reports = np.random.default_rng(0), []
    for word in synthetic.GLIDES:
        (tmp_path / word).mkdir()
        for take in range(takes):
            soundfile.write(tmp_path / word / f"{take}.wav", synthetic.say([word], rng)[0], synthetic.RATE)
    assert pynoise.train(tmp_path, report=reports.append).analysis.name == "mfcc"
    assert reports[0].words == (0 if takes == 1 else 8)
