"""A language of three gliding tones. Its timing is known, so its models need no training."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from pynoise import core, defaults
from pynoise.contracts.examples import Example, TrainingSet
from pynoise.contracts.hypothesis import Hypothesis
from pynoise.contracts.noise import Noise
from pynoise.contracts.scene import Scene
from pynoise.core.arrays import Doubles, Floats, frozen
from pynoise.corpus import Utterance
from pynoise.grammar.network import Network
from pynoise.model import SILENCE, Analysis, Bank, Condition, Lexicon, Model
from pynoise.recognition.search import Search

TEXT = "up flat down"
"""What every synthetic recording says."""

_RATE = 8000
_GLIDES_HZ = {"up": (500, 1500), "flat": (900, 900), "down": (2600, 1700)}
_SECONDS = 0.3  # of each word, and of each pause
_SPEECH_RMS = 0.05
_FLOOR_SNR = 40.0
_COPY_SNRS = (10.0, 0.0)
_STATES = 5
_PITCHES = (0.96, 0.98, 1.0, 1.0, 1.02, 1.04)
_GAUSSIANS = 2
_CONDITIONS = (Condition("clean"), Condition("white10", "white", 10.0))


def speak(snr: float | None = None, seed: int = 0, pitch: float = 1.0, rate: int = _RATE) -> Floats:
    """`TEXT`, with a pause around each word, in white noise."""
    length = round(_SECONDS * rate)
    pieces = [np.zeros(length)]
    for word in TEXT.split():
        phase = 2 * np.pi * np.cumsum(pitch * np.linspace(*_GLIDES_HZ[word], length)) / rate
        tone = (np.sin(phase) + 0.5 * np.sin(phase / 2)) * np.hanning(length) ** 0.3
        pieces += [_SPEECH_RMS * tone / tone.std(), np.zeros(length)]
    return frozen(np.concatenate(pieces) + _white(snr, len(pieces) * length, seed))


@functools.cache
def synthetic_corpus(front_end: str = defaults.FRONT_END) -> TrainingSet:
    """Six takes of `TEXT` for each member of the synthetic bank, with noisy copies at 10 and 0 dB.

    The speakers are `s0` to `s5`, and `front_end` is a spec.
    """
    analysis = Analysis(front_end, _RATE)
    examples = tuple(
        Example.analyse(
            Utterance(f"{condition.name}-{take}", "", TEXT, speaker=f"s{take}"),
            speak(condition.snr, 1000 + take, pitch),
            analysis,
            condition.name,
        )
        for condition in _CONDITIONS
        for take, pitch in enumerate(_PITCHES)
    )

    def noisy_copies() -> list[Example]:
        return [
            example.with_noise(frozen(_white(snr, len(example.samples), 2000 + number)), analysis)
            for number, (example, snr) in enumerate(itertools.product(examples, _COPY_SNRS))
        ]

    return TrainingSet(examples, analysis, make_noisy_copies=noisy_copies)


@functools.cache
def synthetic_bank(front_end: str = defaults.FRONT_END) -> Bank:
    """Two models at 8 kHz: `clean`, and `white10` for white noise at 10 dB. `front_end` is a spec."""
    corpus, words = synthetic_corpus(front_end), TEXT.split()
    counts = [1] + [_STATES] * len(words)
    lexicon = Lexicon([SILENCE, *words], counts, [(0.8, 0.2, 0.0)] * sum(counts))
    return Bank(tuple(_model(corpus.of(condition), lexicon, condition) for condition in _CONDITIONS))


def synthetic_scene(
    snr: float | None = 10.0,
    *,
    models: Sequence[Model] | None = None,
    known_noise: bool = False,
    seed: int = 0,
) -> Scene:
    """`TEXT` in white noise at `snr` dB, or clean at None. It meets `models`, or else the clean model.

    `known_noise` gives it a recording of the noise, and `seed` picks the noise.
    """
    models = tuple(models or synthetic_bank().models[:1])
    analysis, samples = models[0].analysis, speak(snr, seed)
    noise = Noise.from_recording(frozen(_white(snr, _RATE, seed + 1)), analysis) if known_noise else None
    condition = Condition("clean") if snr is None else Condition(f"white{snr:g}", "white", snr)
    return Scene(samples, analysis.extract(samples), models, noise, condition)


def decode(
    scene: Scene, /, *, words: str | Sequence[str] | None = None, frame_step: int | None = None
) -> Hypothesis:
    """The best string of any words: the `decode` to hand to a compensation."""
    bank = Bank(scene.models)
    search = Search(bank, Network.loop(bank.vocabulary), defaults.TOPOLOGY)
    return search.decode(scene, words=words, frame_step=frame_step)


def _white(snr: float | None, length: int, seed: int) -> Doubles:
    rms = _SPEECH_RMS * 10 ** (-(_FLOOR_SNR if snr is None else snr) / 20)
    return np.random.default_rng(seed).normal(0, rms, length)


def _model(corpus: TrainingSet, lexicon: Lexicon, condition: Condition) -> Model:
    """The states share each word's frames evenly, and a state's Gaussians share the takes."""
    analysis, takes = corpus.analysis, np.array([example.features for example in corpus])
    times = analysis.lead_seconds + (np.arange(takes.shape[1]) + 0.5) * analysis.frame_seconds
    piece, part = np.divmod((times / _SECONDS * _STATES).astype(int), _STATES)
    aligned = np.where(piece % 2, 1 + piece // 2 * _STATES + part, 0)
    states = np.repeat(np.arange(lexicon.state_count), _GAUSSIANS)
    frames = [
        np.concatenate(group[:, aligned == state])
        for state in range(lexicon.state_count)
        for group in np.split(takes, _GAUSSIANS)
    ]
    floor = 0.05 * takes.var(axis=(0, 1)) + 1e-6
    means, variances = [f.mean(axis=0) for f in frames], [f.var(axis=0) + floor for f in frames]
    mixtures = core.Mixtures(means, variances, np.full(len(states), 1 / _GAUSSIANS), states)
    return Model(analysis, lexicon, mixtures, corpus.speech_level or 0.0, condition)
