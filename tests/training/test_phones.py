"""Phones, on a language whose phones are the gliding tones and whose words are runs of them."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from synthetic import RATE, say

import pynoise
from pynoise import Network, Recipe
from pynoise.model.phones import Context
from pynoise.training.from_scratch.phones import frequent_contexts

SPOKEN = {
    "hill": [["up", "down"]],
    "mesa": [["up", "flat", "down"]],
    "dip": [["down", "up"]],
    "step": [["flat", "up"], ["flat", "zwölf"]],
    "höhe": [["zwölf", "down"]],
}
UNSPOKEN = {"cliff": [["flat", "down", "zwölf"]], "hiss": [["ess"]]}
RECIPE = replace(Recipe.plain(), gaussians=2, context_frames=40)


@pytest.fixture(scope="module")
def lexicon(tmp_path_factory):
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.txt"
    lines = (f"{word} {' '.join(way)}\n" for word, ways in (SPOKEN | UNSPOKEN).items() for way in ways)
    path.write_text("".join(lines), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def utterances(tmp_path_factory):
    folder, rng, made = tmp_path_factory.mktemp("phones"), np.random.default_rng(0), []
    for number in range(30):
        words = rng.choice(list(SPOKEN), 1 + number % 2)
        phones = [phone for word in words for phone in SPOKEN[word][rng.integers(len(SPOKEN[word]))]]
        soundfile.write(path := folder / f"{number}.wav", say(phones, rng, pause=0)[0], RATE)
        made.append(pynoise.Utterance(str(number), str(path), " ".join(words), f"s{number % 2}"))
    return made


@pytest.fixture(scope="module")
def phone_bank(utterances, lexicon):
    return pynoise.train(utterances, lexicon=lexicon, recipe=RECIPE)


def heard(bank, phones, noise=0.0, **options):
    rng = np.random.default_rng(1)
    samples = say(phones, rng, pause=0)[0]
    samples += rng.normal(0, noise, len(samples)).astype(np.float32)
    grammar = Network.phrases([*SPOKEN, "cliff"])
    return pynoise.Recognizer(bank, grammar=grammar, reject=0, **options).recognize(samples, RATE).text


def test_every_variant_is_heard_and_so_is_a_word_that_nobody_said(phone_bank, tmp_path):
    phone_bank.save(tmp_path / "phones.model")
    bank = pynoise.Bank.load(tmp_path / "phones.model")
    assert bank.vocabulary == tuple(sorted(SPOKEN))
    for word, ways in (SPOKEN | {"cliff": UNSPOKEN["cliff"]}).items():
        assert [heard(bank, way) for way in ways] == [word] * len(ways)


def test_only_the_outer_states_depend_on_a_neighbour(phone_bank):
    contexts = phone_bank.lexicon.phones.contexts
    assert {context.position for context in contexts if context.neighbour is not None} == {0, 2}


def test_the_context_free_state_keeps_enough_frames():
    counts = {"a": 500, "b": 120, "c": 110, "d": 30}
    frames = {Context("x", 0, name): count for name, count in counts.items()} | {Context("x", 2, "a"): 900}
    assert frequent_contexts(frames, 100) == [Context("x", 0, "a"), Context("x", 0, "b")]


def test_missing_words_are_all_listed_before_the_work(utterances, lexicon):
    corpus = [replace(utterances[0], text="hill vale <unk>"), replace(utterances[1], text="crag")]
    with pytest.raises(pynoise.CorpusError, match="lacks 2 of the corpus's 3 words: crag, vale;"):
        pynoise.train(corpus, lexicon=lexicon, progress=lambda *_: pytest.fail("the work began"))


def test_a_bank_of_phones_names_the_phones_that_it_could_not_learn(utterances, lexicon, caplog):
    bank = pynoise.train(utterances, lexicon=lexicon, recipe=RECIPE, gaussians=1, bank_by="speaker")
    assert "1 of the lexicon's 7 words, since no transcript has their phones: ess" in caplog.text
    assert not bank.lexicon.knows("hiss")
    assert (len(bank.models), heard(bank, SPOKEN["mesa"][0])) == (2, "mesa")


@pytest.mark.parametrize("compensation", ["pmc", "vts"])
def test_compensations_apply_to_phones(phone_bank, compensation):
    said = {
        word: heard(phone_bank, ways[0], 0.05, compensation=compensation) for word, ways in SPOKEN.items()
    }
    assert list(said.values()) == list(SPOKEN)


@pytest.mark.slow
def test_the_command_trains_phones_adaptively_in_noise(utterances, lexicon, run, tmp_path):
    rows = "".join(f"{utterance.audio}\t{utterance.text}\n" for utterance in utterances)
    (tmp_path / "corpus.tsv").write_text(f"audio\ttext\n{rows}", encoding="utf-8")
    run("train", "corpus.tsv", "--lexicon", lexicon, "--gaussians", 2, "-o", "m.model", cwd=tmp_path)
    assert heard(pynoise.Bank.load(tmp_path / "m.model"), UNSPOKEN["cliff"][0], 0.05) == "cliff"
