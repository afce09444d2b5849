"""Guards on real speech. They use development data, and their bounds are loose."""

import numpy as np
import pytest

import pynoise
from pynoise.corpus.scoring import score
from pynoise.experiments import mix


def wer(recognizer, utterances):
    heard = {
        u.id: result.text for u, result in zip(utterances, recognizer.recognize_many(utterances), strict=True)
    }
    return score({u.id: u.text for u in utterances}, heard).wer


@pytest.fixture(scope="module")
def digits(shared):
    return shared / "data/an4/digits-train.tsv"


@pytest.fixture(scope="module")
def clean(shared):
    return pynoise.read_corpus(shared / "data/an4/digits-dev.tsv")


@pytest.fixture(scope="module")
def noisy(shared, clean, tmp_path_factory):
    folder = tmp_path_factory.mktemp("noisy") / "set"
    mix(clean, sorted((shared / "data/noise/train").iterdir()), [5], folder)
    return [u for u in pynoise.read_corpus(folder / "manifest.tsv") if u.columns["noise"]]


def test_each_step_up_makes_fewer_errors_in_noise(digits, clean, noisy):
    plain, default = (
        pynoise.train(digits, sample_rate=8000, **how) for how in ({"plain": True}, {"compensation": "vts"})
    )
    assert wer(pynoise.Recognizer(plain), clean) <= 5
    assert wer(pynoise.Recognizer(default), clean) <= 5
    none, pmc = (wer(pynoise.Recognizer(plain, compensation=name), noisy) for name in ("none", "pmc"))
    assert wer(pynoise.Recognizer(default), noisy) < min(pmc, 20)
    assert pmc < 0.7 * none


@pytest.mark.parametrize("model", ["english", "digits"])
def test_a_bundled_model_hears_strangers_in_noise(model, clean, noisy):
    assert wer(pynoise.Recognizer(model), clean) <= 4
    assert wer(pynoise.Recognizer(model), noisy) <= 18


@pytest.mark.parametrize("model", ["english", "digits"])
def test_a_bundled_model_rejects_other_words(model, shared):
    others = pynoise.read_corpus(shared / "data/an4/other-words-dev.tsv")
    assert np.mean([not result.words for result in pynoise.Recognizer(model).recognize_many(others)]) >= 0.7


def test_trimmed_words_are_not_rejected_for_their_lack_of_pauses(shared):
    takes = pynoise.read_corpus(shared / "data/fsdd/train.tsv")[1::3]  # the model has not heard these
    assert np.mean([not result.words for result in pynoise.Recognizer().recognize_many(takes)]) <= 0.025


def test_a_few_takes_make_a_recogniser_for_one_talker(shared):
    takes = [u for u in pynoise.read_corpus(shared / "data/fsdd/train.tsv") if u.speaker == "jackson"]
    few = [u for u in takes if u.id.endswith(("_10", "_11", "_12", "_13"))]
    recognizer, others = (
        pynoise.Recognizer(pynoise.train(few, compensation="vts")),
        [u for u in takes if u not in few],
    )
    assert wer(recognizer, others) <= 10

    # Lone, tightly trimmed takes must also serve for several words, in a quiet room.
    rng, right = np.random.default_rng(0), 0
    for _ in range(20):
        phrase = [others[n] for n in rng.integers(len(others), size=3)]
        samples = np.concatenate([np.pad(pynoise.read_audio(u.audio)[0], 3000) for u in phrase])
        heard = recognizer.recognize(samples + rng.normal(0, 5e-4, len(samples)), 8000)
        right += heard.text.split() == [u.text for u in phrase]
    assert right >= 14
