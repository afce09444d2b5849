"""The sounds of a home, which the recorded noises lack: dishes, doors, taps and beeps."""

import numpy as np
from numpy.random import Generator
from scipy import signal
from speech import RATE

from pynoise import Floats
from pynoise.training.noises import NoiseMaker


def chores(length: int, maker: NoiseMaker, rng: Generator) -> Floats:
    """Sounds that come and go, far above a faint background."""
    sounds = maker.background(length, -rng.uniform(8, 30), rng)
    for start in rng.integers(length, size=2 + rng.poisson(rng.uniform(0.3, 4) * length / RATE)):
        sound = (_impact, _rush, _squeak)[rng.choice(3, p=[0.8, 0.13, 0.07])](rng)[: length - start]
        sounds[start:][: len(sound)] += sound * rng.lognormal(0, 0.7)
    return sounds


def beeps(length: int, rng: Generator) -> Floats:
    """A few beeps of one or two tones."""
    sounds, hz = np.zeros(length, np.float32), 250 * 2 ** rng.uniform(0, 3.5, (rng.integers(1, 3), 1))
    tone = np.sin(2 * np.pi * hz * _time(rng.uniform(0.06, 0.7))).mean(axis=0)
    for start in rng.integers(length, size=rng.integers(1, 3)) * (rng.random() < 0.7):
        sounds[start:][: len(tone)] = tone[: length - start]
    return sounds


def _impact(rng: Generator) -> np.ndarray:
    """A body rings in a few modes, each time that it bounces. Wood dies away at once, and china slowly."""
    time, modes, lowest = _time(0.5), rng.integers(3, 14), 80 * 2 ** rng.uniform(0, 5)
    hz = lowest * (7500 / lowest) ** rng.random((modes, 1))
    lives = 0.003 * 2 ** rng.uniform(0, 5.5) * rng.lognormal(0, 0.4, (modes, 1))
    ring = (rng.lognormal(0, 0.7, (modes, 1)) * np.sin(2 * np.pi * hz * time) * np.exp(-time / lives)).sum(0)
    ring += rng.uniform(0, 3) * _hiss(len(time), rng) * np.exp(-time / rng.uniform(0.002, 0.04))
    gaps = 1 + rng.exponential(rng.uniform(0.01, 0.1) * RATE, rng.geometric(0.35)).astype(int)
    blows = np.zeros(gaps.sum() + 1)
    blows[np.cumsum(gaps)] = rng.lognormal(0, 0.6, len(gaps))
    sound = signal.oaconvolve(blows, ring)
    return np.asarray(4 * sound / np.abs(sound).max())


def _rush(rng: Generator) -> np.ndarray:
    """Running water, a drawer or a bag."""
    length = int(rng.uniform(0.2, 3) * RATE)
    flutter = rng.lognormal(0, rng.uniform(0.1, 0.8), 3 + int(length / RATE * rng.uniform(5, 80)))
    envelope = np.interp(np.arange(length), np.linspace(0, length, len(flutter)), flutter)
    return np.asarray(0.4 * _hiss(length, rng) * envelope * signal.windows.tukey(length, rng.random()))


def _squeak(rng: Generator) -> np.ndarray:
    """A hinge or a chair: a gliding tone with overtones."""
    time = _time(rng.uniform(0.08, 0.6))
    hz = 300 * 2 ** (rng.uniform(0, 3) + np.interp(time, np.linspace(0, time[-1], 4), rng.normal(0, 0.2, 4)))
    overtones = np.arange(1, max(2, 7500 / hz.max()))[:, None]
    waves = np.sin(2 * np.pi / RATE * overtones * np.cumsum(hz)) * rng.random(overtones.shape) / overtones
    return np.asarray(waves.sum(axis=0) * signal.windows.tukey(len(time)))


def _hiss(length: int, rng: Generator) -> np.ndarray:
    """Noise of unit power in some band."""
    low = 80 * 2 ** rng.uniform(0, 5.3)
    band = signal.butter(1, [low, min(7900, low * 2 ** rng.uniform(1, 5))], "band", fs=RATE)
    noise = signal.lfilter(*band, rng.standard_normal(length))
    return np.asarray(noise / noise.std())


def _time(seconds: float) -> np.ndarray:
    return np.arange(int(seconds * RATE)) / RATE
