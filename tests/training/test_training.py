import dataclasses
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from synthetic import RATE, say
from threadpoolctl import threadpool_info, threadpool_limits

import pynoise
from pynoise.contracts import store
from pynoise.training import baum_welch, from_scratch


def utterance(folder, name, text, samples, rate=RATE):
    soundfile.write(folder / f"{name}.wav", samples, rate)
    return pynoise.Utterance(name, str(folder / f"{name}.wav"), text)


def test_a_model_recognises_unseen_speech(bank, unseen):
    utterances = pynoise.read_corpus(unseen)
    assert [result.text for result in pynoise.Recognizer(bank).recognize_many(utterances)] == [
        u.text for u in utterances
    ]


def test_unsmoothed_baum_welch_never_lowers_the_likelihood(corpus):
    data = pynoise.TrainingSet.load(pynoise.read_corpus(corpus), pynoise.Analysis("mfcc", RATE))
    model, data = from_scratch.first_word_models(data, 5, pynoise.Recipe.plain())
    model = baum_welch.grow(baum_welch.reestimate(model, data), data, 2).model
    likelihoods = []
    for _ in range(12):
        model, _, likelihood = baum_welch.reestimate(model, data, smoothing=0)
        likelihoods.append(likelihood)
    assert all(later >= earlier for earlier, later in pairwise(likelihoods))
    assert likelihoods[-1] > likelihoods[0] + 100


@pytest.mark.parametrize("plain", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_order_and_jobs_do_not_change_the_model(corpus, plain):
    utterances = pynoise.read_corpus(corpus)[:20]
    first = pynoise.train(utterances, plain=plain, jobs=1)
    assert pynoise.train(utterances[::-1], plain=plain, jobs=3).to_bytes() == first.to_bytes()


def test_sizes_are_as_asked(corpus):
    bank = pynoise.train(corpus, plain=True, states=5, gaussians=3)
    sizes = np.bincount(bank.models[0].states)
    assert [sizes[bank.lexicon.states_of(word)].tolist() for word in bank.vocabulary] == [[3] * 5] * 4


def test_a_short_utterance_is_named_and_counted(corpus, tmp_path, caplog):
    short = utterance(tmp_path, "hasty", "up down up", say(["up"], np.random.default_rng(0))[0][:800])
    pynoise.train([*pynoise.read_corpus(corpus), short], plain=True)
    assert "1 of 41" in caplog.text
    assert "hasty" in caplog.text


@pytest.mark.parametrize("plain", [True, False])
@pytest.mark.parametrize("takes", [1, 3])
def test_a_starved_word_gets_a_smaller_finite_model(tmp_path, caplog, takes, plain):
    rng = np.random.default_rng(0)
    samples = {word: say([word], rng)[0] for word in ("up", "down")}
    corpus = [
        utterance(tmp_path, f"{word}{n}", word, samples[word]) for word in samples for n in range(takes)
    ]
    bank = pynoise.train(corpus, gaussians=16, plain=plain)
    assert np.bincount(bank.models[0].states)[bank.lexicon.states_of("up")].max() < 16
    assert "down, up" in caplog.text
    assert pynoise.Recognizer(bank).recognize(samples["up"], RATE).text == "up"


def test_a_word_with_only_silent_takes_is_refused(corpus, tmp_path):
    mute = utterance(tmp_path, "mute", "hush", np.zeros(RATE))
    with pytest.raises(pynoise.CorpusError, match="hush"):
        pynoise.train([*pynoise.read_corpus(corpus), mute])


def test_the_sample_rate_is_the_lowest_and_at_most_16_khz(tmp_path):
    samples = np.repeat(say(["up"], np.random.default_rng(0))[0], 6)
    high, low = (
        utterance(tmp_path, "high", "up", samples, 48000),
        utterance(tmp_path, "low", "up", samples[::4], 12000),
    )
    assert pynoise.train([high], plain=True).sample_rate == 16000
    assert pynoise.train([high, low], plain=True).sample_rate == 12000
    with pytest.raises(pynoise.CorpusError, match=r"low\.wav has only 12000 Hz"):
        pynoise.train([high, low], sample_rate=16000)


def test_spellings_of_a_word_are_one_word(corpus):
    utterances = pynoise.read_corpus(corpus)
    shouted = [dataclasses.replace(u, text=u.text.upper().replace("Ö", "O\u0308")) for u in utterances[::2]]
    assert pynoise.train(shouted + utterances[1::2], plain=True).vocabulary == ("down", "flat", "up", "zwölf")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"compensation": "matched"}, "cannot be trained for matched.*pynoise decode"),
        ({"compensation": "pmc", "front_end": "mfcc:cmn=true"}, "pmc needs features"),
        ({"compensation": "vts", "front_end": "mfcc:cmn=true"}, "vts needs features"),
    ],
)
def test_an_unusable_compensation_is_refused_before_the_work(corpus, options, cause):
    stages = []
    with pytest.raises(pynoise.PluginError, match=cause):
        pynoise.train(corpus, progress=lambda stage, done: stages.append(stage), **options)
    assert not stages


@pytest.mark.parametrize("options", [{"compensation": "pmc"}, {"front_end": "fbank"}], ids=str)
def test_a_model_keeps_and_uses_the_plugins_it_was_trained_with(corpus, options):
    bank = pynoise.train(corpus, plain=True, gaussians=1, **options)
    specs = (*bank.settings.compensation, bank.analysis.spec)
    assert set(options.values()) <= {spec.partition(":")[0] for spec in specs}
    samples = say(["up", "flat"], np.random.default_rng(1))[0]
    assert pynoise.Recognizer(bank).recognize(samples, RATE).text == "up flat"


@pytest.mark.slow
def test_a_recording_of_noise_takes_part_in_training(corpus, tmp_path):
    hum = 0.1 * np.sign(np.sin(np.arange(RATE) / 9)) + np.random.default_rng(0).normal(0, 1e-3, RATE)
    utterances = pynoise.read_corpus(corpus)[:12]
    without, with_hum = (
        pynoise.train(utterances, gaussians=1, noise=noise)
        for noise in ((), utterance(tmp_path, "hum", "", hum).audio)
    )
    assert not np.array_equal(without.models[0].means, with_hum.models[0].means)
    samples = say(["up", "flat"], np.random.default_rng(1))[0]
    assert (
        pynoise.Recognizer(with_hum).recognize(samples + np.resize(hum, len(samples)) / 4, RATE).text
        == "up flat"
    )


def test_a_corpus_on_disk_gives_the_same_model(corpus, bank, monkeypatch):
    monkeypatch.setattr(store, "_BYTES_IN_MEMORY", 100_000)
    assert pynoise.train(corpus, plain=True, gaussians=2, jobs=2).to_bytes() == bank.to_bytes()


def test_a_loaded_corpus_takes_little_memory(corpus, monkeypatch):
    monkeypatch.setattr(store, "_BYTES_IN_MEMORY", 0)
    utterances, analysis = pynoise.read_corpus(corpus), pynoise.Analysis("mfcc", RATE)
    tracemalloc.start()
    data = pynoise.TrainingSet.load(utterances, analysis)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < sum(example.samples.nbytes for example in data) / 5


def test_training_holds_blas_to_one_thread(corpus):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen = set()
    with threadpool_limits(2, "blas"):
        if threads() != {2}:
            pytest.skip("this NumPy's BLAS has no threads to set")
        pynoise.train(pynoise.read_corpus(corpus)[:3], plain=True, progress=lambda *_: seen.update(threads()))
        assert (seen, threads()) == ({1}, {2})
