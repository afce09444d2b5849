"""A take in other surroundings, so that a word depends neither on its room nor on how it was trimmed.

The encoder hears what lies around a word. Each copy therefore has, to each side, a pause of some length or
another take, and then a room, a speed, a bandwidth and some noise. Its frames keep the take's states.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pynoise.audio import resample
from pynoise.contracts.examples import TrainingSet
from pynoise.core.arrays import Floats, Indices
from pynoise.training.noises import NoiseMaker
from pynoise.training.on_base.alignment import Alignment
from pynoise.training.on_base.means import NOISY, QUIET
from pynoise.training.on_base.takes import Take

_SNRS = (60, 0, 20, -5, 10, 0, 30, -5, 5, -2)  # in dB, taken in turn
_QUIET_SNR = 10
_SPEEDS = (0.9, 0.95, 1.0, 1.0, 1.05, 1.1)
_JOINED_SHARE = 0.25  # of the sides
_ROOM_SHARE = 0.3
_REVERBERATION_SECONDS, _DIRECT_DB = (0.15, 0.7), (-3, 10)
_NARROW_SHARE = 0.2  # of the copies, which are heard at the encoder's lowest rate
_LONGEST_SIDE_FRAMES = 25
_NOISES, _NOISE_SECONDS = 32, 2
_LEVEL = 0.05
_FFT_BLOCK = 4096  # a multiple of this has small factors, and so is fast


class Copy(NamedTuple):
    """The frames of a take's words: their features, (frames, dimension), their states and level of noise."""

    features: Floats
    states: Indices
    level: int


class Copier:
    """Makes copies of the `aligned` takes of `corpus`, in synthetic noise and in `recordings` of noise."""

    def __init__(
        self, aligned: Sequence[tuple[Take, Alignment]], corpus: TrainingSet, recordings: Sequence[Floats]
    ) -> None:
        self._aligned, self._analysis = aligned, corpus.analysis
        self._narrow = corpus.analysis.at_rate(corpus.analysis.sample_rates[0])
        # Making noise costs more than encoding it, so all copies share a few stretches.
        maker, rng = NoiseMaker.of(corpus, recordings), np.random.default_rng(0)
        length = _NOISE_SECONDS * corpus.analysis.sample_rate
        self._noises = [maker.background(length, 0, rng) for _ in range(_NOISES)]

    def copies(self, take: int, count: int) -> list[Copy]:
        """`count` copies of the take with that number. They depend on nothing else."""
        rng = np.random.default_rng(take)
        return [self._copy(take, _SNRS[(take * count + n) % len(_SNRS)], rng) for n in range(count)]

    def _copy(self, take: int, snr: float, rng: Generator) -> Copy:
        lead, words, tail = self._parts(take)
        before, after = self._side(lead, rng, is_before=True), self._side(tail, rng, is_before=False)
        samples = np.concatenate([before, words, after]).ravel()
        if rng.random() < _ROOM_SHARE:
            samples = _in_room(samples, self._analysis.sample_rate, rng)
        noise = self._noises[rng.integers(_NOISES)]
        noise = np.resize(np.roll(noise, rng.integers(len(noise))), len(samples))
        samples = np.asarray(_LEVEL * (samples + noise * 10 ** (-snr / 20)), np.float32)
        speed = _SPEEDS[rng.integers(len(_SPEEDS))]
        analysis = self._narrow if rng.random() < _NARROW_SHARE else self._analysis
        features = analysis.extract(
            resample(samples, round(self._analysis.sample_rate * speed), analysis.sample_rate)
        )
        sources = ((np.arange(len(features)) + 0.5) * speed).astype(int) - len(before)
        is_own = (sources >= 0) & (sources < len(words))
        states = self._aligned[take][1].states[len(lead) + sources[is_own]]
        return Copy(features[is_own], states, NOISY if snr < _QUIET_SNR else QUIET)

    def _parts(self, number: int) -> list[Floats]:
        """A take's samples before, in and after its words, a row a frame, with the speech at unit power."""
        take, (spans, _) = self._aligned[number]
        frames = take.padded.samples.reshape(-1, self._analysis.frame_samples)
        return np.split(
            frames * np.float32(10 ** (-take.padded.speech_level / 20)), [spans[0][0], spans[-1][1]]
        )

    def _side(self, own: Floats, rng: Generator, *, is_before: bool) -> Floats:
        """The near end of another take's words, or of the take's `own` pause, lengthened with silence."""
        if rng.random() < _JOINED_SHARE:
            side, length = self._parts(int(rng.integers(len(self._aligned))))[1], _LONGEST_SIDE_FRAMES
        else:
            length = int(rng.integers(1, _LONGEST_SIDE_FRAMES))
            silence = np.zeros((length, own.shape[1]), np.float32)
            side = np.concatenate([silence, own] if is_before else [own, silence])
        return side[-length:] if is_before else side[:length]


def _in_room(samples: Floats, rate: int, rng: Generator) -> Floats:
    """Polack's model of a room: the direct sound, and then noise that falls by 60 dB."""
    length = int(rng.uniform(*_REVERBERATION_SECONDS) * rate)
    response = rng.standard_normal(length, np.float32) * np.logspace(0, -3, length, dtype=np.float32)
    response[0] = np.linalg.norm(response) * 10 ** (rng.uniform(*_DIRECT_DB) / 20)
    size = -(-(len(samples) + length) // _FFT_BLOCK) * _FFT_BLOCK
    spectrum = np.fft.rfft(samples, size) * np.fft.rfft(response / np.linalg.norm(response), size)
    return np.asarray(np.fft.irfft(spectrum)[: len(samples)], np.float32)
