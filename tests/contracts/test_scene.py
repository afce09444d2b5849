from dataclasses import dataclass, replace

import numpy as np
import pytest
import soundfile

import pynoise
from pynoise import Noise, core, testing


@dataclass(frozen=True)
class Step:
    change: object

    def compensate(self, scene, decode):
        return self.change(scene, decode)


def recognize(*changes):
    recognizer = pynoise.Recognizer(testing.synthetic_bank(), compensation=[Step(c) for c in changes])
    return recognizer.recognize(testing.synthetic_scene(20).samples, 8000)


def own_scores(scene):
    return core.score([model.mixtures for model in scene.models], scene.features)


def without_flat(scene, decode):
    scores = own_scores(scene).reshape(len(scene.features), len(scene.models), -1)
    scores[:, :, scene.models[0].lexicon.states_of("flat")] = -np.inf
    return scene.with_scores(scores.reshape(len(scores), -1))


def test_the_search_uses_given_scores_until_the_scene_changes():
    plain = recognize()
    assert plain.text == testing.TEXT
    assert recognize(lambda scene, _: scene.with_scores(own_scores(scene))) == plain
    assert "flat" not in recognize(without_flat).text
    assert recognize(without_flat, lambda scene, _: scene.with_models(scene.models)) == plain
    assert recognize(without_flat, lambda scene, _: scene.with_features(scene.features, None)) == plain
    assert recognize(without_flat, lambda scene, _: scene.with_audio(scene.samples, None)) == plain


def test_a_step_that_drops_scores_is_named(caplog):
    recognize(lambda scene, _: scene.with_models(scene.models), without_flat)
    assert not caplog.text
    recognize(without_flat, lambda scene, _: scene.with_models(scene.models))
    assert "drops the scores" in caplog.text


@pytest.mark.parametrize("spoil", [lambda s: s[1:], lambda s: s[:, 1:], lambda s: s * np.nan])
def test_bad_scores_are_refused(spoil):
    scene = testing.synthetic_scene()
    with pytest.raises(ValueError, match="scores must be finite and have the shape"):
        scene.with_scores(spoil(own_scores(scene)))


def test_a_rough_scene_halves_only_its_own_passes():
    scene = testing.synthetic_scene(None)
    full, rough = testing.decode(scene).score, testing.decode(scene.roughly()).score
    assert full != rough == testing.decode(scene, frame_step=2).score
    scores = []

    def later(scene, decode):
        scores.append(decode(scene).score)
        return scene

    assert recognize(lambda scene, _: scene.roughly(), later) == recognize(later)
    assert scores[0] == scores[1]


def test_words_force_the_alignment():
    scene = testing.synthetic_scene(None)
    free = testing.decode(scene)
    same, other = testing.decode(scene, words=free.text), testing.decode(scene, words=["down", "up"])
    assert same.words == free.words
    assert other.text == "down up"
    assert other.score < same.score
    assert testing.decode(scene, words=[]).words == ()
    with pytest.raises(pynoise.GrammarError, match="lacks these words: left"):
        testing.decode(scene, words="left")


@pytest.mark.parametrize("repeats", [1, 12])
def test_the_speaker_reaches_every_step(tmp_path, repeats):
    samples = np.concatenate([testing.synthetic_scene(None).samples] * repeats)
    soundfile.write(tmp_path / "a.wav", samples, 8000)
    speakers = set()

    def note(scene, decode):
        speakers.add(scene.speaker)
        return scene.with_audio(scene.samples, None).with_models(scene.models)

    recognizer = pynoise.Recognizer(testing.synthetic_bank(), compensation=[Step(note), Step(note)])
    recognizer.recognize(pynoise.Utterance("a", str(tmp_path / "a.wav"), speaker="s1"))
    assert speakers == {"s1"}


def test_the_level_is_the_power_of_what_the_gaussian_describes():
    """So a noise's level, less what its c0 says, is the same however it was measured."""
    scene = testing.synthetic_scene(10, models=testing.synthetic_bank().models[1:], known_noise=True)
    swell = 10 ** (np.linspace(-0.5, 0.5, len(scene.samples)))
    swelling = scene.with_audio(np.random.default_rng(0).normal(0, 0.01, len(swell)) * swell, None)
    pauses = scene.noise_in_pauses(testing.decode(scene))
    noises = [scene.noise, replace(scene, known_noise=None).noise, pauses, swelling.noise]
    offsets = [noise.level - noise.mean[0] / scene.cepstra.gain(1)[0] for noise in noises]
    assert offsets == pytest.approx([offsets[0]] * 4, abs=0.6)
    assert pauses.level == pytest.approx(20 * np.log10(0.05) - 10, abs=0.6)
    louder = Noise.from_recording(3 * scene.noise.samples, scene.analysis)
    pooled = Noise.pooled([scene.noise, louder])
    assert pooled.level == pytest.approx(10 * np.log10(np.mean(pooled.samples**2)), abs=1e-3)


def test_too_few_pauses_give_no_noise():
    scene = testing.synthetic_scene(None)
    word = replace(scene, samples=scene.samples[2400:4800], features=scene.features[30:58])
    assert word.noise_in_pauses(testing.decode(word)) is None
