import itertools
import subprocess
import sys
import threading
from dataclasses import dataclass, replace

import numpy as np
import pytest
from encoders import random_arrays

import pynoise
from pynoise import Arc, Network, PluginError, testing
from pynoise.plugin_system.registry import installed, package_of
from pynoise.plugins.front_ends.mel import Mfcc

CHECKS = {
    "front end": testing.check_front_end,
    "compensation": testing.check_compensation,
    "topology": testing.check_topology,
}
BUILT_IN = [key for key, plugin in installed().plugins.items() if package_of(plugin.source) == "pynoise-asr"]
VARIANTS = [
    ("front end", "mfcc:cmn=true"),
    ("compensation", "pmc:snr=10"),
    ("compensation", "select:keep=1"),
    ("compensation", "pmc:snr=10,gaussians=3"),
]


@pytest.mark.parametrize(("kind", "spec"), BUILT_IN + VARIANTS)
def test_every_built_in_conforms(kind, spec):
    options = {"arrays": random_arrays(32, 64, 8, 3, (1, 0))} if spec == "encoder" else {}
    assert CHECKS[kind](spec, **options) is None


def test_the_synthetic_scene_is_hard_only_in_noise_and_without_compensation():
    noisy = testing.synthetic_scene(0)
    assert testing.decode(testing.synthetic_scene(None)).text == testing.TEXT
    assert testing.decode(noisy).text != testing.TEXT
    pmc = installed().create("compensation", "pmc")
    assert testing.decode(pmc.compensate(noisy, testing.decode)).text == testing.TEXT


def test_the_synthetic_bank_serves_a_recogniser():
    scene = testing.synthetic_scene(10)
    result = pynoise.Recognizer(testing.synthetic_bank()).recognize(scene.samples, scene.sample_rate)
    assert [(word.text, word.condition) for word in result.words] == [
        (word, "white10") for word in testing.TEXT.split()
    ]


def test_the_helpers_need_no_pytest_and_load_only_on_request():
    code = (
        "import sys, pynoise; early = 'pynoise.testing' in sys.modules\n"
        "import pynoise.testing; print(early, 'pytest' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "False"]


class Faulty:
    """A plugin of any kind whose work is a function. It pickles by reference, as lambdas cannot."""

    made = []  # noqa: RUF012

    def __init__(self, work, cepstra=None):
        self.extract = self.compensate = self.connect = work
        self.cepstra = cepstra
        self.made.append(self)

    def __reduce__(self):
        return recall, (self.made.index(self),)


def recall(number):
    return Faulty.made[number]


class Unpicklable(Faulty):
    def __reduce__(self):
        return object, (threading.Lock(),)


class Forgetful(Faulty):
    def __reduce__(self):
        return Faulty, (shifted,)


def shifted(scene, decode, by=1):
    return scene.with_features(scene.features + by, None)


def overwriting(scene, decode):
    scene.features[0] = 0
    return scene


def on_a_worker():
    return threading.current_thread() is not threading.main_thread()


def idle(scene, decode):
    return scene


mfcc = Mfcc().extract
counter = itertools.count()


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        (Faulty(lambda x, rate: mfcc(x, rate).tolist()), "must return an array, not list"),
        (Faulty(lambda x, rate: mfcc(x, rate).ravel()), r"shape must be \(frames, dimension\)"),
        (Faulty(lambda x, rate: mfcc(x, rate) + (0 if x.any() else np.inf)), "digital silence.*finite"),
        (Faulty(lambda x, rate: mfcc(x, rate) + x[1]), "on one sample at 8000 Hz: IndexError"),
        (Faulty(lambda x, rate: mfcc(x, rate).T), "dimension must not depend"),
        (Faulty(lambda x, rate: mfcc(x, rate)[:50]), "frame rate must be steady"),
        (Faulty(lambda x, rate: mfcc(np.negative(x, out=x), rate)), "changed its input"),
        (Faulty(lambda x, rate: mfcc(x, rate) + next(counter)), "when called again"),
        (Faulty(lambda x, rate: mfcc(x, rate) + on_a_worker()), "on threads"),
        (Unpicklable(mfcc), "when pickled"),
        (Faulty(mfcc, np.eye(15)), "a Cepstra or None"),
        (Faulty(mfcc, pynoise.Cepstra(np.eye(23))), "45 features must be 23 cepstra"),
        (Faulty(lambda x, rate: mfcc(x, rate) / 2, Mfcc().cepstra), "natural logs of powers"),
    ],
)
def test_a_faulty_front_end_is_caught(plugin, message):
    with pytest.raises(PluginError, match=f"^the front end .*{message}"):
        testing.check_front_end(plugin)


@dataclass(frozen=True)
class Unprepared:
    def prepare(self, models, noise):
        return None


@dataclass(frozen=True)
class Stale:
    known: tuple = ()

    def prepare(self, models, noise):
        return Stale(tuple(models))

    def compensate(self, scene, decode):
        return scene.with_models(self.known[self.known.index(model)] for model in scene.models)


def fitting(fit):
    plugin = Faulty(idle)
    plugin.fit = fit
    return plugin


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        (Faulty(lambda scene, decode: scene.models), "must return a Scene, not tuple"),
        (Faulty(lambda scene, decode: replace(scene, features=scene.features[1:])), "must have the shape"),
        (Faulty(lambda scene, decode: replace(scene, samples=scene.samples * np.nan)), "finite"),
        (Faulty(lambda scene, decode: shifted(scene, decode, scene.features[10])), "on three frames"),
        (Faulty(lambda scene, decode: replace(scene, speaker=None)), "lost the speaker"),
        (Faulty(lambda scene, decode: {None: scene, "s0": scene}[scene.speaker]), "new speaker: KeyError"),
        (Faulty(lambda scene, decode: replace(scene, features=scene.features + 1)), "it kept scores"),
        (Faulty(lambda scene, decode: replace(scene, scores=scene.features)), "scores must be finite and"),
        (Faulty(overwriting), "changed its input"),
        (Faulty(lambda scene, decode: shifted(scene, decode, next(counter))), "when called again"),
        (Faulty(lambda scene, decode: shifted(scene, decode, on_a_worker())), "on threads"),
        (Unpicklable(idle), "when pickled"),
        (Forgetful(idle), "after pickling"),
        (Unprepared(), "prepare must return a compensation"),
        (Stale(), "an earlier step changed"),
        (fitting(lambda bank, corpus: bank.models), "in fit: it must return a Bank"),
        (fitting(lambda bank, corpus: corpus.examples[0].features.fill(0) or bank), "in fit: it changed"),
        (fitting(lambda bank, corpus: bank.with_settings(word_penalty=next(counter))), "another bank"),
    ],
)
def test_a_faulty_compensation_is_caught(plugin, message):
    with pytest.raises(PluginError, match=f"^the compensation .*{message}"):
        testing.check_compensation(plugin)


def with_arcs(grammar, **changes):
    return Network([arc._replace(**changes) for arc in grammar.arcs], grammar.starts, grammar.finals)


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        (Faulty(lambda grammar, _: grammar.arcs), "must return a Network"),
        (Faulty(lambda grammar, _: with_arcs(grammar, model=1)), "with one model: it named a model beyond"),
        (Faulty(lambda grammar, _: with_arcs(grammar, word="left")), "lacks these words: left"),
        (Faulty(lambda grammar, _: with_arcs(grammar, tag=None)), r"lost the sentence.*\['first'\]"),
        (Faulty(lambda g, _: Network([*g.arcs, Arc(2, 2, "up")], g.starts, g.finals)), "added the sentence"),
        (Faulty(lambda grammar, _: grammar.starts.update({1: 0.0}) or grammar), "changed its input"),
        (Faulty(lambda grammar, _: with_arcs(grammar, weight=-next(counter))), "when called again"),
        (Faulty(lambda grammar, _: with_arcs(grammar, weight=-on_a_worker())), "on threads"),
        (Unpicklable(lambda grammar, _: grammar), "when pickled"),
    ],
)
def test_a_faulty_topology_is_caught(plugin, message):
    with pytest.raises(PluginError, match=f"^the topology .*{message}"):
        testing.check_topology(plugin)
