import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from synthetic import RATE

from pynoise import PynoiseError, read_corpus
from pynoise.experiments import mix


@pytest.fixture(scope="module")
def noises(tmp_path_factory):
    folder = tmp_path_factory.mktemp("noise")
    soundfile.write(folder / "hiss.wav", 0.1 * np.random.default_rng(0).standard_normal(5 * RATE), 2 * RATE)
    # Shorter than any utterance, so it has to wrap.
    soundfile.write(folder / "hum.flac", 0.3 * np.sin(2 * np.pi * 200 * np.arange(RATE // 2) / RATE), RATE)
    return folder


@pytest.fixture(scope="module")
def speech(corpus):
    return read_corpus(corpus)[:3]


def samples(utterance):
    return soundfile.read(utterance.audio)[0]


def longhand_power(speech):
    size = RATE // 50
    blocks = [
        sum(x * x for x in speech[at : at + size]) / size for at in range(0, len(speech) - size + 1, size)
    ]
    active = [power for power in blocks if 10 * math.log10(max(blocks) / power) <= 30]
    return sum(active) / len(active)


def longhand_snr(speech, noise):
    return 10 * math.log10(longhand_power(speech) / (sum(x * x for x in noise) / len(noise)))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_command_writes_every_condition(run, unseen, noises, tmp_path):
    run("mix", unseen, "--noise", *noises.iterdir(), "--snr", "10,-5", "-o", tmp_path / "out", "-j", 1)
    manifest = tmp_path / "out" / "manifest.tsv"
    assert manifest.read_text("utf-8").startswith(
        "id\taudio\tspeaker\ttext\tcondition\tnoise\tsnr\tmixed_from\n"
    )
    mixed, first = read_corpus(manifest), read_corpus(unseen)[0]
    assert len(mixed) == 20 * 5
    assert [(u.id, *u.columns.values()) for u in mixed[:3]] == [
        ("u0_clean", "clean", "", "", "u0"),
        ("u0_hiss10", "hiss10", "hiss", "10", "u0"),
        ("u0_hiss-5", "hiss-5", "hiss", "-5", "u0"),
    ]
    assert {(u.speaker, u.text) for u in mixed[:5]} == {(first.speaker, first.text)}
    assert np.array_equal(samples(mixed[0]), samples(first))
    with pytest.raises(PynoiseError, match=r"manifest\.tsv"):
        read_corpus(manifest.parent)  # the conditions must not pass for words


def test_the_snr_is_as_defined(speech, noises, tmp_path):
    clean = samples(speech[0])
    mixed = read_corpus(mix(speech[:1], noises, [30, 7.5, 0], tmp_path, clean=False))
    measured = [longhand_snr(clean, samples(utterance) - clean) for utterance in mixed]
    assert measured == pytest.approx([30, 7.5, 0] * 2, abs=0.01)


def test_loud_mixtures_are_scaled_and_keep_their_snr(speech, noises, tmp_path):
    (utterance,) = read_corpus(mix(speech[:1], noises / "hum.flac", [-25], tmp_path, clean=False))
    clean, mixed = samples(speech[0]), samples(utterance)
    phase = 2 * np.pi * 200 * np.arange(len(clean)) / RATE
    parts = np.column_stack([clean, np.sin(phase), np.cos(phase)])
    gains = np.linalg.lstsq(parts, mixed)[0]
    assert gains[0] < 0.9
    assert np.abs(mixed - parts @ gains).max() < 2e-4
    assert longhand_snr(gains[0] * clean, mixed - gains[0] * clean) == pytest.approx(-25, abs=0.05)


def test_the_level_changes_within_an_utterance(speech, noises, tmp_path):
    steps, onset = read_corpus(
        mix(speech[:1], noises / "hiss.wav", ["20:5", "clean:10"], tmp_path, clean=False)
    )
    clean = samples(speech[0])
    half, noise = len(clean) // 2, samples(steps) - clean
    assert [longhand_snr(clean, part) for part in (noise[:half], noise[half:], noise)] == pytest.approx(
        [20, 5, float(steps.columns["snr"])], abs=0.06
    )
    noise = samples(onset) - clean
    assert not noise[:half].any()
    assert longhand_snr(clean, noise[half:]) == pytest.approx(10, abs=0.01)
    assert [u.columns["condition"] for u in (steps, onset)] == ["hiss20to5", "hiss_cleanto10"]


def test_the_noise_changes_within_an_utterance(speech, noises, tmp_path):
    mixed = read_corpus(mix(speech[:1], noises, [10], tmp_path, clean=False, switch=True))
    assert [utterance.columns["noise"] for utterance in mixed] == ["hiss+hum", "hum+hiss"]
    clean = samples(speech[0])
    hiss, hum = np.array_split(samples(mixed[0]) - clean, 2)
    smoothness = [np.corrcoef(part[1:], part[:-1])[0, 1] for part in (hiss, hum)]
    assert smoothness[0] < 0.3 < 0.95 < smoothness[1]
    assert [longhand_snr(clean, part) for part in (hiss, hum)] == pytest.approx([10, 10], abs=0.02)


def test_only_the_seed_changes_the_bytes(speech, noises, tmp_path):
    mix(speech, noises, [10], tmp_path / "a", jobs=1)
    mix(speech[::-1], sorted(noises.iterdir(), reverse=True), [10], tmp_path / "b", jobs=3)
    mix(speech[1:2], noises, [0, 10], tmp_path / "fewer")
    mix(speech, noises, [10], tmp_path / "seeded", seed=1)
    first, name = contents(tmp_path / "a"), Path("audio/hiss10/u1.wav")
    assert first == contents(tmp_path / "b")
    assert contents(tmp_path / "fewer")[name] == first[name] != contents(tmp_path / "seeded")[name]


def test_level_and_sample_rate(speech, noises, tmp_path):
    (levelled,) = read_corpus(mix(speech[:1], [], [], tmp_path / "level", level=-35))
    assert 10 * math.log10(longhand_power(samples(levelled))) == pytest.approx(-35, abs=0.01)
    slow = read_corpus(mix(speech[:1], noises, [10], tmp_path / "rate", sample_rate=4000))
    assert {soundfile.info(utterance.audio).samplerate for utterance in slow} == {4000}


def test_noise_that_is_mostly_digital_silence_still_gives_its_snr(speech, tmp_path):
    soundfile.write(tmp_path / "door1.wav", np.r_[np.zeros(60 * RATE), np.tile([0.1, -0.1], 2000)], RATE)
    (mixed,) = read_corpus(mix(speech[:1], tmp_path / "door1.wav", [20], tmp_path / "out", clean=False))
    assert mixed.columns["condition"] == "door1_20"
    assert longhand_snr(samples(speech[0]), samples(mixed) - samples(speech[0])) == pytest.approx(
        20, abs=0.01
    )


def test_ids_stay_text(speech, noises, tmp_path):
    ids = ["../../../escape", "=1+1", 'a\t"b', "<b>", "Take", "take", "con", "x" * 300]
    odd = [replace(speech[0], id=name, columns={"room": "hall"}) for name in ids]
    mixed = read_corpus(mix(odd, noises / "hum.flac", [10], tmp_path / "out", clean=False))
    assert {utterance.id for utterance in mixed} == {f"{name}_hum10" for name in ids}
    assert {Path(utterance.audio).parent for utterance in mixed} == {tmp_path / "out/audio/hum10"}
    assert len({utterance.audio.lower() for utterance in mixed}) == len(ids)
    assert {utterance.columns["room"] for utterance in mixed} == {"hall"}


def test_nothing_is_overwritten(run, unseen, noises):
    before = contents(unseen.parent)
    for output in (unseen.parent, unseen):
        assert "new or empty folder" in run("mix", unseen, "--noise", noises, "-o", output, status=1).stderr
    assert contents(unseen.parent) == before


@pytest.mark.parametrize(
    ("snrs", "options", "message"),
    [
        (["loud"], {}, "not an SNR"),
        (["nan"], {}, "not an SNR"),
        (["clean"], {}, "not an SNR"),
        ([1e9], {}, "not an SNR"),
        ([10, "10.0"], {}, "'hum10' comes twice"),
        ([10], {"switch": True}, "two or more"),
        ([10], {"sample_rate": 16000}, "has only 8000 Hz"),
        ([10], {"level": 6}, "level must be"),
        ([], {"clean": False}, "nothing to write"),
    ],
)
def test_refusals_leave_nothing(speech, noises, tmp_path, snrs, options, message):
    with pytest.raises(PynoiseError, match=message):
        mix(speech, noises / "hum.flac", snrs, tmp_path / "out", jobs=1, **options)
    assert not any(tmp_path.iterdir())


def test_silence_has_no_snr(speech, noises, tmp_path):
    silence = tmp_path / "silence.wav"
    soundfile.write(silence, np.zeros(RATE), RATE)
    with pytest.raises(PynoiseError, match=r"silence\.wav: the noise is silent"):
        mix(speech, silence, [10], tmp_path / "out")
    with pytest.raises(PynoiseError, match=r"silence\.wav: 'z' is silent"):
        mix([*speech, replace(speech[0], id="z", audio=str(silence))], noises, [10], tmp_path / "out")
    assert list(tmp_path.iterdir()) == [silence]
