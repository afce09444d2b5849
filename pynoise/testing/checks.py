"""The plugin contracts as checks. Each raises a `PluginError` that names the rule and the case."""

import dataclasses
import functools
import pickle
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from pynoise import core, defaults
from pynoise.contracts import Compensation, Preparable, Topology, Trainable
from pynoise.contracts.scene import Scene
from pynoise.core.arrays import Floats
from pynoise.errors import PluginError
from pynoise.grammar.network import Arc, Network
from pynoise.model import SILENCE, Analysis, Bank, Condition, Lexicon
from pynoise.model.front_end import Arrays, FrontEnd
from pynoise.plugin_system import registry
from pynoise.testing.synthetic import decode, speak, synthetic_bank, synthetic_corpus, synthetic_scene

_THREADS = 4
_LONGEST_SENTENCE = 4  # in words and pauses, when two networks are compared

_Calls = Mapping[str, "_Call"]


class _Call(NamedTuple):
    method: Callable[..., Any]
    arguments: tuple[Any, ...]

    def run(self) -> Any:
        return self.method(*self.arguments)


def check_front_end(
    front_end: FrontEnd | str, *, sample_rates: Sequence[int] = (8000, 16000), arrays: Arrays | None = None
) -> None:
    """Try a front end on speech, digital silence, and audio too short for a frame.

    Args:
        front_end: a spec or an instance.
        sample_rates: those to try, in Hz.
        arrays: what it has learned, if it has `with_arrays`.

    Raises:
        PluginError: at the first rule that is broken.
    """
    name, plugin = registry.resolve("front end", front_end)
    for rate in sample_rates:
        _check_at_rate(f"the front end {name}", plugin, rate, arrays or {})


def check_compensation(
    compensation: Compensation | Preparable | str, *, front_end: str = defaults.FRONT_END
) -> None:
    """Try a compensation on one model and on a bank, with and without a recording of the noise.

    `fit` and `prepare` are tried too, and scenes with a speaker and with an earlier step's scores.

    Args:
        compensation: a spec or an instance.
        front_end: the spec of the front end that the toy models use.

    Raises:
        PluginError: at the first rule that is broken.
    """
    name, plugin = registry.resolve("compensation", compensation)
    subject, bank = f"the compensation {name}", synthetic_bank(front_end)
    if isinstance(plugin, Trainable):
        with _blaming(subject, "in fit"):
            bank = _fitted(plugin, bank, front_end)

    def calls(plugin: Any) -> _Calls:
        clean, noisy = (_writable(synthetic_scene(snr, models=bank.models[:1])) for snr in (None, 5))
        recorded = _writable(synthetic_scene(models=bank.models, known_noise=True))
        brief = dataclasses.replace(noisy, samples=noisy.samples[:400], features=noisy.features[:3])
        changed = recorded.with_models(m.with_gaussians(m.means, 2 * m.variances) for m in bank.models)
        known, stranger = (dataclasses.replace(noisy, speaker=speaker) for speaker in ("s0", "stranger"))
        scored = noisy.with_scores(core.score([bank.models[0].mixtures], noisy.features) / 2)
        alone, in_bank = _prepared(plugin, clean), _prepared(plugin, recorded)
        return {
            "on clean speech": _Call(alone.compensate, (clean, decode)),
            "on noisy speech": _Call(alone.compensate, (noisy, decode)),
            "on three frames": _Call(alone.compensate, (brief, decode)),
            "on a speaker of the training set": _Call(alone.compensate, (known, decode)),
            "on a new speaker": _Call(alone.compensate, (stranger, decode)),
            "on scores that an earlier step gave": _Call(alone.compensate, (scored, decode)),
            "on a bank with a noise recording": _Call(in_bank.compensate, (recorded, decode)),
            "on models that an earlier step changed": _Call(in_bank.compensate, (changed, decode)),
        }

    _check(subject, plugin, calls, _check_scene)


def check_topology(topology: Topology | str) -> None:
    """Try a topology on banks of one and three models. It must keep the grammar's sentences and tags.

    Args:
        topology: a spec or an instance.

    Raises:
        PluginError: at the first rule that is broken.
    """
    name, plugin = registry.resolve("topology", topology)
    conditions = [Condition("clean"), Condition("white10", "white", 10.0), Condition("car0", "car", 0.0)]
    arcs = [Arc(0, 1, "up", -1.0, tag="first"), Arc(0, 1, None), Arc(1, 1, "flat"), Arc(1, 2, "down")]

    def calls(plugin: Any) -> _Calls:
        grammar = Network(arcs, [0], [2]).with_pauses(SILENCE)
        return {
            "with one model": _Call(plugin.connect, (grammar, conditions[:1])),
            "with three models": _Call(plugin.connect, (grammar, conditions[:])),
        }

    _check(f"the topology {name}", plugin, calls, _check_network)


def _check(
    subject: str, plugin: Any, calls_of: Callable[[Any], _Calls], check_result: Callable[..., None]
) -> None:
    """The rules that every kind of plugin shares."""
    with _blaming(subject, "before its first call"):
        calls = calls_of(plugin)
    expected = {}
    for case, call in calls.items():
        with _blaming(subject, case):
            before, result = _contents(call.arguments), call.run()
            _require(_contents(call.arguments) == before, "it changed its input; work on a copy")
            check_result(result, *call.arguments)
            expected[case] = _contents(result)

    def compare(calls: _Calls, advice: str, case: str) -> None:
        with _blaming(subject, case):
            _require(_contents(calls[case].run()) == expected[case], f"it gave another result {advice}")

    for case in reversed(list(calls)):
        compare(calls, "when called again; keep no state, and seed random numbers in each call", case)
    on_thread = functools.partial(compare, calls, "on threads; share no buffer between calls")
    with _eager_switching(), ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(on_thread, list(calls) * _THREADS))
    with _blaming(subject, "when pickled, as it is for other processes"):
        revived = calls_of(pickle.loads(pickle.dumps(plugin)))
    for case in revived:
        compare(revived, "after pickling; keep all that it needs in its fields", case)


def _check_at_rate(subject: str, plugin: FrontEnd, rate: int, arrays: Arrays) -> None:
    speech = speak(rate=rate)
    audio = {
        "speech": speech,
        "digital silence": np.zeros(rate, np.float32),
        "one sample": speech[:1],
        "no samples": speech[:0],
    }

    def loaded(plugin: FrontEnd) -> FrontEnd:
        return plugin.with_arrays(arrays) if hasattr(plugin, "with_arrays") else plugin

    def calls(plugin: FrontEnd) -> _Calls:
        extract = loaded(plugin).extract
        return {f"on {case} at {rate} Hz": _Call(extract, (audio[case].copy(), rate)) for case in audio}

    _check(subject, plugin, calls, _check_features)
    with _blaming(subject, f"at {rate} Hz"):
        widths = {call.run().shape[1] for call in calls(plugin).values()}
        _require(len(widths) == 1, f"its dimension must not depend on the audio, but is {sorted(widths)}")
        plugin = loaded(plugin)
        one, two, three = (len(plugin.extract(np.resize(speech, n * rate), rate)) for n in (1, 2, 3))
        _require(
            one < two and abs(three - 2 * two + one) <= 1,
            f"its frame rate must be steady, but 1, 2 and 3 s gave {one}, {two} and {three} frames",
        )
        if plugin.cepstra is not None:
            _check_cepstra(plugin.cepstra, plugin.extract(speech, rate), plugin.extract(2 * speech, rate))


def _check_features(features: Any, samples: Floats, rate: int) -> None:
    _require(isinstance(features, np.ndarray), f"it must return an array, not {type(features).__name__}")
    _require(features.ndim == 2, f"its shape must be (frames, dimension), not {features.shape}")
    _require(np.isfinite(features).all(), "its features must be finite; floor powers before the logarithm")


def _check_cepstra(cepstra: Any, features: Floats, doubled: Floats) -> None:
    _require(isinstance(cepstra, core.Cepstra), "cepstra must be a Cepstra or None")
    count, dimension = cepstra.count, features.shape[1]
    _require(dimension % count == 0, f"its {dimension} features must be {count} cepstra and their deltas")
    shift, promised = np.median(doubled - features, axis=0)[:count], cepstra.gain(20 * np.log10(2))
    _require(
        np.linalg.norm(shift - promised) <= 0.05 * np.linalg.norm(promised),
        "its cepstra must map natural logs of powers to its features, but a gain moves those otherwise; "
        "if there is no such map, make cepstra None",
    )


def _fitted(plugin: Trainable, bank: Bank, front_end: str) -> Bank:
    corpus = synthetic_corpus(front_end)
    corpus = corpus.with_examples(e.with_scene(_writable(e.scene(bank.models))) for e in corpus)
    bank = bank.with_models(dataclasses.replace(model, learned={}) for model in bank.models)
    before, fitted = _contents((bank, corpus)), plugin.fit(bank, corpus)
    _require(isinstance(fitted, Bank), f"it must return a Bank, not {type(fitted).__name__}")
    _require(_contents((bank, corpus)) == before, "it changed its input; work on a copy")
    _require(
        fitted.to_bytes() == plugin.fit(bank, corpus).to_bytes(), "it gave another bank when called again"
    )
    return fitted


def _prepared(plugin: Any, scene: Scene) -> Any:
    if not isinstance(plugin, Preparable):
        return plugin
    before, prepared = _contents(scene), plugin.prepare(scene.models, scene.known_noise)
    _require(hasattr(prepared, "compensate"), "prepare must return a compensation")
    _require(_contents(scene) == before, "prepare changed its input; work on a copy")
    return prepared


def _check_scene(result: Any, given: Scene, _decode: object) -> None:
    _require(isinstance(result, Scene), f"it must return a Scene, not {type(result).__name__}")
    noise, (_, dimension) = result.noise, given.features.shape
    for name, values, shape in (
        ("samples", result.samples, given.samples.shape),
        ("features", result.features, given.features.shape),
        ("noise mean", noise.mean, (dimension,)),
        ("noise variance", noise.variance, (dimension,)),
    ):
        _require(values.shape == shape, f"the {name} must have the shape {shape}, not {values.shape}")
        _require(np.isfinite(values).all(), f"the {name} must be finite")
    _require(result.speaker == given.speaker, "it lost the speaker; make the scene with the with_ methods")
    rebuilt = given.with_models(result.models).with_features(result.features, noise)
    if result.scores is not None:
        is_unchanged = result.features is given.features and result.models == given.models
        _require(
            result.scores is not given.scores or is_unchanged,
            "it kept scores that belong to other features or models; make the scene with the with_ methods",
        )
        rebuilt = rebuilt.with_scores(result.scores)
    decode(rebuilt)


def _check_network(network: Any, grammar: Network, conditions: Sequence[Condition]) -> None:
    _require(isinstance(network, Network), f"it must return a Network, not {type(network).__name__}")
    _require(
        all(arc.model < len(conditions) for arc in network.arcs),
        f"it named a model beyond the {len(conditions)} that it was given",
    )
    synthetic_bank().lexicon.compile(network)
    wanted, allowed = _sentences(grammar), _sentences(network)
    for verb, odd in (("lost", wanted - allowed), ("added", allowed - wanted)):
        if odd:
            words, tags = min(odd)
            raise PluginError(f"it {verb} the sentence {' '.join(words)!r} with the tags {sorted(tags)}")


def _sentences(network: Network) -> set[tuple[tuple[str, ...], frozenset[str]]]:
    """The short sentences, with their pauses and tags."""
    waiting: list[tuple[int, tuple[str, ...], frozenset[str]]] = [
        (n, (), frozenset()) for n in network.starts
    ]
    reached = set()
    while waiting:
        node, words, tags = place = waiting.pop()
        if place not in reached and len(words) <= _LONGEST_SENTENCE:
            reached.add(place)
            waiting += [
                (arc.target, (*words, arc.word) if arc.word else words, tags | {arc.tag} if arc.tag else tags)
                for arc in network.arcs
                if arc.source == node and arc.weight > -np.inf
            ]
    return {(words, tags) for node, words, tags in reached if node in network.finals}


def _writable(scene: Scene) -> Scene:
    """With its own arrays, so that a write shows as a change and not as NumPy's error."""
    return dataclasses.replace(scene, samples=scene.samples.copy(), features=scene.features.copy())


def _contents(value: Any) -> Any:
    """A snapshot that compares by value, bit for bit."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, core.Mixtures):
        return _contents(value.__getnewargs__())
    if isinstance(value, Analysis | Lexicon):
        return _contents(value.__reduce__())
    if isinstance(value, Mapping):
        return {key: _contents(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_contents(item) for item in value]
    if dataclasses.is_dataclass(value):
        return [_contents(getattr(value, field.name)) for field in dataclasses.fields(value)]
    return value


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise PluginError(rule)


@contextmanager
def _blaming(subject: str, case: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = "" if isinstance(error, PluginError) else f"{type(error).__name__}: "
        raise PluginError(f"{subject}, {case}: {cause}{error}") from error


@contextmanager
def _eager_switching() -> Iterator[None]:
    """Short calls would otherwise end before another thread had its turn."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
