"""Noise and music, made from random numbers, the training speech and any recordings that were given."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pynoise.contracts.examples import TrainingSet
from pynoise.core.arrays import Floats

Reals = NDArray[np.floating]
Kind = Callable[[int, Generator], Floats]


class NoiseMaker:
    """Draws mono noise of many kinds. Lengths are in samples, and levels in dB of full scale."""

    def __init__(self, sample_rate: int, voices: Sequence[Floats], recordings: Sequence[Floats]) -> None:
        """`voices` are utterances at one level, from which babble is summed."""
        self._rate, self._voices, self._recordings = sample_rate, voices, recordings

    @classmethod
    def of(cls, corpus: TrainingSet, recordings: Sequence[Floats]) -> "NoiseMaker":
        """With the corpus's own voices, played backwards so that they say no word."""
        voices = [e.samples[::-1] / np.float32(10 ** (e.speech_level / 20)) for e in corpus.thinned(60_000)]
        return cls(corpus.analysis.sample_rate, voices, recordings)

    def background(self, length: int, level: float, rng: Generator) -> Floats:
        """Noise to put behind speech, at `level` dB of full scale."""
        return self._draw({self._coloured: 0.45, self._clatter: 0.2, self._babble: 0.35}, length, level, rng)

    def distraction(self, length: int, level: float, rng: Generator) -> Floats:
        """Sound that might be mistaken for speech."""
        kinds: dict[Kind, float] = {
            self._surges: 0.17,
            self._clatter: 0.13,
            self._crowd: 0.35,
            self._music: 0.15,
            self._change: 0.1,
            self._lone_stray: 0.1,
        }
        return self._draw(kinds, length, level, rng)

    def stray(self, level: float, rng: Generator) -> Floats:
        """A knock, a breath or a scrap of someone's speech, with a pause to either side."""
        length = int(rng.uniform(0.04, 0.25) * self._rate)
        if rng.random() < 0.5:
            sound = self._coloured(length, rng) * np.exp(np.linspace(0, -rng.uniform(0, 6), length))
        else:
            voice = self._voices[int(rng.integers(len(self._voices)))]
            sound = voice.take(np.arange(length) + np.abs(voice).argmax() - rng.integers(length), mode="wrap")
        return np.pad(
            _unit(sound) * np.float32(10 ** (level / 20)), rng.integers(self._rate // 20, self._rate // 4, 2)
        )

    def _draw(self, kinds: dict[Kind, float], length: int, level: float, rng: Generator) -> Floats:
        kind = list(kinds)[rng.choice(len(kinds), p=list(kinds.values()))]
        noise = (self._recorded if self._recordings and rng.random() < 0.4 else kind)(length, rng)
        return _unit(noise) * np.float32(10 ** (level / 20))

    def _recorded(self, length: int, rng: Generator) -> Floats:
        recording = self._recordings[int(rng.integers(len(self._recordings)))]
        return recording.take(np.arange(length) + rng.integers(len(recording)), mode="wrap")

    def _coloured(self, length: int, rng: Generator, swell_db: float = 3) -> Floats:
        """Gaussian noise with a random smooth spectrum, whose level wanders."""
        size = 1 << max(8, (length - 1).bit_length())
        octaves = _octaves(size, self._rate)
        knots = np.linspace(0, octaves[-1], 8)
        shape = _amplitude(
            np.interp(octaves, knots, rng.uniform(-7, 1) * knots + rng.normal(0, 3, len(knots)))
        )
        spectrum = rng.standard_normal(2 * len(shape), np.float32).view(np.complex64) * shape
        swell = rng.normal(0, rng.uniform(0, swell_db), 2 + int(length / self._rate * rng.uniform(0.5, 6)))
        envelope = _amplitude(np.interp(np.arange(length), np.linspace(0, length, len(swell)), swell))
        return _unit(np.fft.irfft(spectrum)[:length] * envelope)

    def _change(self, length: int, rng: Generator) -> Floats:
        """One background gives way to another."""
        first = int(length * rng.uniform(0.15, 0.85))
        return np.concatenate(
            [self.background(size, rng.normal(0, 6), rng) for size in (first, length - first)]
        )

    def _lone_stray(self, length: int, rng: Generator) -> Floats:
        noise, stray = self.background(length, -rng.uniform(0, 25), rng), self.stray(0, rng)[:length]
        noise[rng.integers(length - len(stray) + 1) :][: len(stray)] += stray
        return noise

    def _surges(self, length: int, rng: Generator) -> Floats:
        return self._coloured(length, rng) + self._coloured(length, rng, 12) * np.float32(
            rng.lognormal(0.5, 1)
        )

    def _clatter(self, length: int, rng: Generator) -> Floats:
        """Knocks and rings over a steady background."""
        noise, time = self._coloured(length, rng), np.arange(self._rate // 3, dtype=np.float32) / self._rate
        force = rng.normal(0.8, 0.5)
        for start in rng.integers(0, length, rng.poisson(2 * length / self._rate)):
            ring = _tones(rng.uniform(0.02, 0.48, 4) * self._rate, rng.uniform(0, 1, 4), time)
            decay = np.exp(-time / rng.uniform(0.005, 0.06)) * rng.lognormal(force, 0.6)
            noise[start : start + len(time)] += ((ring + self._coloured(len(time), rng)) * decay)[
                : length - start
            ]
        return noise

    def _crowd(self, length: int, rng: Generator) -> Floats:
        """Babble played forwards, which is more like words, over some other noise."""
        return _unit(self._babble(length, rng)[::-1]) + self._clatter(length, rng) * np.float32(
            10 ** rng.uniform(-2, -0.3)
        )

    def _babble(self, length: int, rng: Generator) -> Floats:
        """Many talkers at once, played backwards so that they say no word."""
        noise = np.zeros(length, np.float32)
        for _ in range(rng.integers(6, 22)):
            start = -int(rng.integers(len(self._voices[0])))
            while start < length:
                voice = self._voices[int(rng.integers(len(self._voices)))]
                part = voice[max(0, -start) : length - start]
                noise[max(0, start) :][: len(part)] += part
                start += len(voice)
        return noise

    def _music(self, length: int, rng: Generator) -> Floats:
        """A few instruments, each with its own overtones and decay, playing random notes."""
        music = self._coloured(length, rng) * np.float32(10 ** rng.uniform(-2.5, -0.5))
        for _ in range(rng.integers(1, 4)):
            overtones = np.arange(1, 13)
            timbre = overtones ** -rng.uniform(0.3, 2.5) * rng.lognormal(0, 0.6, len(overtones))
            register, beat = 70 * 2 ** rng.uniform(0, 4), int(self._rate * rng.uniform(0.1, 0.7))
            time = np.arange(2 * beat, dtype=np.float32) / self._rate
            envelope = (
                -np.expm1(-time / rng.uniform(0.002, 0.08))
                * np.exp(-time / rng.uniform(0.08, 1))
                * (1 - time / time[-1])
            )
            for start in range(0, length, beat):
                hz = register * 2 ** (rng.integers(12) / 12) * overtones
                note = _tones(hz, timbre * (hz < self._rate / 2), time) * envelope * (rng.random() < 0.8)
                music[start : start + len(time)] += note[: length - start]
        return music


@lru_cache(maxsize=8)
def _octaves(size: int, rate: int) -> Reals:
    """How far each bin of a real FFT lies above 100 Hz."""
    return np.asarray(np.log2(np.maximum(np.fft.rfftfreq(size, 1 / rate), 100) / 100))


def _tones(hz: Reals, amplitudes: Reals, time: Reals) -> Floats:
    waves = np.sin(np.outer(2 * np.pi * hz, time).astype(np.float32))
    return np.asarray((amplitudes[:, None].astype(np.float32) * waves).sum(axis=0), np.float32)


def _amplitude(decibels: Reals) -> Floats:
    return np.asarray(np.exp(decibels * (np.log(10) / 20), dtype=np.float32))


def _unit(samples: Reals) -> Floats:
    return np.asarray(samples / (np.sqrt(np.mean(np.square(samples))) + 1e-20), np.float32)
