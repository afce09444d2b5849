"""Model banks, the topologies over them, and every built-in compensation under each."""

import dataclasses
import json
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from synthetic import RATE, say

import pynoise
from pynoise.plugin_system.registry import installed

TOPOLOGIES = [name for kind, name in installed().plugins if kind == "topology"]
TRAINED = ("heq", "splice", "uncertainty")  # these run only on a model that was trained for them
COMPENSATIONS = [name for kind, name in installed().plugins if kind == "compensation" and name not in TRAINED]
CONDITIONS = {"clean": ("", ""), "hiss20": ("hiss", "20"), "hiss5": ("hiss", "5"), "hum5": ("hum", "5")}
WORDS = ["up", "flat", "flat", "down"]


def noise(condition, length, rng):
    kind, snr = CONDITIONS[condition]
    samples = rng.standard_normal(length)
    if kind == "hum":
        samples = np.convolve(samples, np.ones(8) / np.sqrt(8), "same")
    return samples * 0.07 * 10 ** (-float(snr or "inf") / 20)


def heard_in(*conditions):
    """The test sentence, with an equal share of its time in each condition."""
    rng = np.random.default_rng(7)
    parts = np.array_split(say(WORDS, rng)[0], len(conditions))
    return np.concatenate(
        [part + noise(name, len(part), rng) for part, name in zip(parts, conditions, strict=True)]
    )


def recorded(folder, name, samples, condition, **fields):
    soundfile.write(folder / f"{name}.wav", samples, RATE)
    columns = dict(zip(("condition", "noise", "snr"), (condition, *CONDITIONS[condition]), strict=True))
    return pynoise.Utterance(name, str(folder / f"{name}.wav"), columns=columns, **fields)


@pytest.fixture(scope="module")
def conditions(corpus, tmp_path_factory):
    folder, rng, utterances = tmp_path_factory.mktemp("conditions"), np.random.default_rng(0), []
    for source in pynoise.read_corpus(corpus):
        samples, _ = pynoise.read_audio(source.audio)
        for name in CONDITIONS:
            mixed = samples + noise(name, len(samples), rng)
            utterances.append(
                recorded(folder, source.id + name, mixed, name, text=source.text, speaker=source.speaker)
            )
    return utterances


@pytest.fixture(scope="module")
def members(conditions):
    return pynoise.train(conditions, plain=True, bank_by="Condition", gaussians=2)


def recognise(bank, samples, **options):
    return pynoise.Recognizer(bank, **options).recognize(samples, RATE)


def test_a_bank_keeps_its_conditions_in_one_file(members, tmp_path):
    members.save(tmp_path / "bank.model")
    found = [
        dataclasses.astuple(condition) for condition in pynoise.Bank.load(tmp_path / "bank.model").conditions
    ]
    assert found == [("clean", None, None), ("hiss20", "hiss", 20), ("hiss5", "hiss", 5), ("hum5", "hum", 5)]


def test_a_bank_may_hold_several_sizes_or_choose_them(conditions):
    several = pynoise.train(conditions, plain=True, bank_by="noise", gaussians=[1, 3])
    sizes = [(model.condition.name, np.bincount(model.states).max()) for model in several.models]
    assert sizes == [(name, size) for name in ("clean", "hiss", "hum") for size in (1, 3)]
    chosen = pynoise.train(conditions, plain=True, bank_by="noise")
    assert all(1 < np.bincount(model.states).max() <= 16 for model in chosen.models)


def test_a_missing_column_is_refused(conditions):
    with pytest.raises(pynoise.CorpusError, match=r"no column 'room'.*condition, noise"):
        pynoise.train(conditions, bank_by="room", plain=True)


@pytest.mark.parametrize("compensation", ["none", "select:keep=1"])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_the_true_condition_is_found(members, condition, compensation):
    result = recognise(members, heard_in(condition), compensation=compensation)
    assert [(word.text, word.condition) for word in result.words] == [(word, condition) for word in WORDS]


def test_the_per_utterance_score_is_the_best_members_and_at_most_the_per_word_score(members):
    samples = heard_in("clean", "hum5")
    best = max(recognise(members.with_models([model]), samples).score for model in members.models)
    assert recognise(members, samples).score == pytest.approx(best, abs=0.05)
    assert recognise(members, samples, topology="per-word:switch_cost=1e6").score == pytest.approx(
        best, abs=0.05
    )
    relaxed = recognise(members, samples, topology="per-word:switch_cost=0")
    assert relaxed.score > best
    assert (relaxed.words[0].condition, relaxed.words[-1].condition) == ("clean", "hum5")


def test_with_one_model_all_topologies_agree(bank):
    first, *others = (recognise(bank, heard_in("hiss20"), topology=topology) for topology in TOPOLOGIES)
    assert others
    assert all((other.words, other.score) == (first.words, pytest.approx(first.score)) for other in others)


@pytest.mark.parametrize(("snr", "expected"), [("20", "hiss20"), ("0", "hiss5"), ("14,5 dB", "hiss20")])
def test_matched_takes_the_nearest_trained_snr(members, tmp_path, snr, expected):
    utterance = recorded(tmp_path, "u", heard_in("clean"), "clean")
    utterance = dataclasses.replace(utterance, columns={"noise": "hiss", "snr": snr})
    result = pynoise.Recognizer(members, compensation="matched", oracle=True, words=4).recognize(utterance)
    assert {word.condition for word in result.words} == {expected}


def test_matched_is_refused_without_the_oracle(members, tmp_path):
    with pytest.raises(pynoise.PluginError, match="--oracle"):
        pynoise.Recognizer(members, compensation="matched").recognize(
            recorded(tmp_path, "u", heard_in("clean"), "clean")
        )


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize(
    "chain", [*COMPENSATIONS, "spectral-subtraction pmc", "pmc-bank select", "select pmc:snr=20"]
)
@pytest.mark.parametrize("given", [False, True])
def test_every_compensation_runs_under_every_topology(members, tmp_path, chain, topology, given):
    recording = (noise("hiss20", RATE, np.random.default_rng(1)), RATE) if given else None
    recognizer = pynoise.Recognizer(
        members, compensation=chain.split(), topology=topology, noise=recording, oracle=True
    )
    assert recognizer.recognize(recorded(tmp_path, "u", heard_in("hiss20"), "hiss20")).text.split() == WORDS


@pytest.mark.parametrize("name", TRAINED)
def test_a_trained_compensation_runs_under_every_topology_and_in_a_stream(corpus, name):
    bank = pynoise.train(pynoise.read_corpus(corpus)[:16], plain=True, gaussians=1, compensation=name)
    samples = say(["up", "flat", "down"], np.random.default_rng(0), edge=0.3)[0]
    for topology in TOPOLOGIES:
        recognizer = pynoise.Recognizer(bank, topology=topology)
        assert recognizer.recognize(samples, RATE).text == "up flat down"
    assert [result.text for result in recognizer.stream([samples], RATE, partial=False)] == ["up flat down"]


@pytest.mark.parametrize("compensation", ["pmc", "pmc-bank", "pmc:snr=5,quadrature=9"])
def test_pmc_rescues_a_clean_model(bank, compensation):
    assert recognise(bank, heard_in("hiss5")).text.split() != WORDS
    assert recognise(bank, heard_in("hiss5"), compensation=compensation).text.split() == WORDS


def test_pmc_bank_reports_the_noise_and_snr(run, model_file, tmp_path):
    for name in ("hiss", "hum"):
        soundfile.write(tmp_path / f"{name}.wav", noise(f"{name}5", RATE, np.random.default_rng(1)), RATE)
    soundfile.write(tmp_path / "u.wav", heard_in("hum5") / 10, RATE)
    options = ["-c", "pmc-bank:snrs=5/20", "--noise", "hiss.wav", "--noise", "hum.wav", "--format", "jsonl"]
    words = json.loads(run("decode", "u.wav", "-m", model_file, *options, cwd=tmp_path).stdout)["words"]
    assert {word["condition"] for word in words} == {"hum5"}


@pytest.mark.parametrize("compensation", ["pmc", "pmc-bank"])
def test_a_front_end_with_no_map_to_the_spectrum_is_refused(corpus, compensation):
    bank = pynoise.train(corpus, plain=True, gaussians=1, front_end="mfcc:cmn=true")
    with pytest.raises(pynoise.PluginError, match=rf"{compensation} needs.*mfcc.*cmn=true"):
        pynoise.Recognizer(bank, compensation=compensation)


def test_spectral_subtraction_removes_noise_and_nothing_else(bank):
    samples = heard_in("hiss5").astype(np.float32)
    scene = pynoise.Scene(samples, bank.analysis.extract(samples), bank.models)
    idle, active = (
        installed().create("compensation", f"spectral-subtraction:factor={factor}") for factor in (0, 2)
    )
    np.testing.assert_allclose(idle.compensate(scene, None).samples, samples, atol=1e-6)
    cleaned = active.compensate(scene, None)
    assert cleaned.noise.level < scene.noise.level - 6
    assert cleaned.speech_level == pytest.approx(scene.speech_level, abs=1.5)


@pytest.mark.parametrize(("words", "count"), [(4, 4), (2, 2), ((5, 7), 5), ((1, 9), 4)])
def test_the_number_of_words_holds(bank, words, count):
    assert len(recognise(bank, heard_in("clean"), words=words).words) == count


def test_the_host_names_no_plugin_outside_its_defaults():
    names = "|".join(re.escape(name) for _, name in installed().plugins if name != "none")
    host = Path(pynoise.__file__).parent
    sources = [
        path
        for path in host.rglob("*.py")
        if path.name != "defaults.py" and host / "plugins" not in path.parents
    ]
    assert len(sources) > 20
    assert [
        path.name
        for path in sources
        if re.search(rf"\"({names})[\":]|pynoise\.plugins\.\w", path.read_text("utf-8"))
    ] == []
