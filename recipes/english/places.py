"""What lies between a talker and the encoder: rooms, noise, other talkers, and poor equipment."""

import functools
import io
from pathlib import Path

import household
import numpy as np
import soundfile
import soxr
from network import BANDS, HIGH_HZ, LOW_HZ
from numpy.random import Generator
from scipy import fft, signal
from speech import FRAME, RATE, load
from talk import Talk

from pynoise import Floats
from pynoise.training.noises import NoiseMaker

_CLIPS, _CLIP_LENGTH = 900, 6 * RATE
_AUDIO = (".ogg", ".mp3", ".flac", ".wav")


class Places:
    """Speech comes in at a power of 1. Each number beside `rng.random()` is the chance of that mishap."""

    def __init__(self, corpora: Path, data: Path, talk: Talk) -> None:
        self._talk = talk
        self._outdoors = _recordings(corpora / "noise")
        self._crowds_and_machines = _recordings(data / "noise/train")
        self._music = [*_recordings(corpora / "music"), load(data / "music/train.flac")]
        self._rooms = [_from_direct_sound(response) for response in _recordings(corpora / "rooms/train")]
        self._clips: list[Floats] = []

    def renew(self, rng: Generator) -> None:
        """Make a new pool of noise. Drawing from a pool is far cheaper than making noise for each example."""
        voices = [self._talk.draw(_CLIP_LENGTH // FRAME, rng)[0] for _ in range(400)]
        maker = NoiseMaker(RATE, voices, [])
        self._clips = [self._clip(maker, voices, rng) for _ in range(_CLIPS)]

    def distort(self, speech: Floats, rng: Generator, *, gentle: bool = False) -> Floats:
        """If `gentle`, only light noise is added."""
        if gentle:
            return speech + self._noise(len(speech), rng) * _amplitude(-rng.uniform(20, 50))
        samples = speech
        if rng.random() < 0.13 and speech.any():
            samples = samples + self._talk.draw(len(speech) // FRAME, rng)[0] * _amplitude(
                -rng.uniform(6, 20)
            )
        if rng.random() < 0.33:
            samples = self._in_room(samples, rng)
        if rng.random() < 0.08:
            samples = samples + household.beeps(len(samples), rng) * _amplitude(rng.uniform(-8, 20))
        snr = rng.uniform(*rng.choice([(-4, 6), (4, 20), (20, 50), (90, 90)], p=[0.38, 0.36, 0.20, 0.06]))
        if snr < 90:
            samples = samples + self._noise(len(samples), rng) * _amplitude(-snr)
        if rng.random() < 0.07 and snr > 2:
            samples = _suppressed(samples, rng)
        if rng.random() < 0.09 and snr > 2:
            limit = np.abs(samples).max() * _amplitude(-rng.uniform(6, 28))
            samples = samples.clip(-limit, limit)
        return _through_codec(samples, rng) if rng.random() < 0.02 else samples

    def _clip(self, maker: NoiseMaker, voices: list[Floats], rng: Generator) -> Floats:
        kind = rng.choice(7, p=[0.19, 0.18, 0.10, 0.17, 0.14, 0.13, 0.09])
        if kind < 3:
            recordings = (self._outdoors, self._crowds_and_machines, self._music)[kind]
            # Long recordings count for more, but must not drown the many short ones.
            weights = np.sqrt([len(recording) for recording in recordings])
            recording = recordings[rng.choice(len(recordings), p=weights / weights.sum())]
            rate = RATE * 2 ** rng.uniform(-0.35, 0.35)
            clip = soxr.resample(_excerpt(recording, 2 * _CLIP_LENGTH, rng), rate, RATE, "LQ")[:_CLIP_LENGTH]
        elif kind == 3:
            chosen = rng.integers(len(voices), size=rng.integers(5, 25))
            clip = np.sum([_excerpt(voices[n], _CLIP_LENGTH, rng) for n in chosen], axis=0)
        elif kind == 4:
            clip = household.chores(_CLIP_LENGTH, maker, rng)
        else:
            clip = (maker.background if kind == 5 else maker.distraction)(_CLIP_LENGTH, 0, rng)
        if rng.random() < 0.35:
            clip = self._in_room(clip, rng)
        if rng.random() < 0.7:
            octaves = np.log2(np.maximum(fft.rfftfreq(len(clip), 1 / RATE), 62.5) / 62.5)
            gains = np.interp(octaves, np.arange(8), rng.normal(0, 4, 8) + rng.normal(0, 1.5) * np.arange(8))
            clip = fft.irfft(fft.rfft(clip) * 10 ** (gains / 20).astype(np.float32))
        # Rumble that the encoder cannot hear must not count towards the SNR.
        clip = signal.lfilter([1, -1], [1, -0.96], clip)
        return np.asarray(clip / (clip.std() + 1e-9), np.float32)

    def _noise(self, length: int, rng: Generator) -> Floats:
        noise, other = (_excerpt(self._clips[n], length, rng) for n in rng.integers(_CLIPS, size=2))
        chance = rng.random()
        if chance < 0.25:
            return (noise + other * _amplitude(-rng.uniform(0, 15))) * np.float32(0.87)
        if chance < 0.37:  # one noise gives way to another, or starts, or stops
            change = int(rng.integers(length))
            part = slice(change) if rng.random() < 0.5 else slice(change, None)
            noise[part] = other[part] * _amplitude(-rng.choice([0, 10, 30, 200]))
        return noise

    def _in_room(self, samples: Floats, rng: Generator) -> Floats:
        response = self._rooms[rng.integers(len(self._rooms))].copy()
        response[RATE // 250 :] *= _amplitude(rng.uniform(-4, 9))  # nearer or farther
        distant = signal.oaconvolve(samples, response)[: len(samples)]
        return np.asarray(distant * (samples.std() / (distant.std() + 1e-9)), np.float32)


def through_channel(powers: Floats, rng: Generator) -> Floats:
    """Mel powers as some microphone and line leave them. Nearly half are narrow-band."""
    hz, triangles = _triangles()
    place = np.linspace(0, 1, BANDS)
    decibels = np.interp(place, np.linspace(0, 1, 7), rng.normal(0, rng.uniform(0, 5), 7))
    decibels += rng.normal(0, 6) * place
    if rng.random() < 0.15:
        decibels[rng.integers(BANDS) :][: rng.integers(1, 5)] -= rng.uniform(5, 25)
    top = rng.choice(
        [rng.uniform(3750, 3950), rng.uniform(3300, 3750), rng.uniform(4000, 7000), 2e4],
        p=[0.35, 0.08, 0.05, 0.52],
    )
    bottom = rng.choice([1, rng.uniform(80, 350)], p=[0.7, 0.3])
    response = 1 / (1 + (hz / top) ** rng.choice([200, 50], p=[0.8, 0.2])) / (1 + (bottom / hz) ** 6)
    powers = powers * (triangles @ response * 10 ** (decibels / 10)).astype(np.float32)
    if rng.random() < 0.3:  # rounding noise, which fills the empty bands too
        hiss = np.geomspace(0.3, 3, BANDS) * powers[:, 4:29].mean() * 10 ** -rng.uniform(3, 6)
        powers += (hiss * rng.standard_gamma(4, powers.shape, np.float32) / 4).astype(np.float32)
    return np.asarray(np.maximum(powers, 1e-14), np.float32)


@functools.cache
def _triangles() -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and each band's weights on them, which sum to 1."""
    hz = np.linspace(LOW_HZ, HIGH_HZ, 400)
    mel = np.log1p(hz / 700)
    places = (mel - mel[0]) / (mel[-1] - mel[0]) * (BANDS + 1)
    weights = np.maximum(0, 1 - np.abs(places - np.arange(1, BANDS + 1)[:, None]))
    return hz, weights / weights.sum(axis=1, keepdims=True)


def _recordings(folder: Path) -> list[Floats]:
    return [load(path) for path in sorted(folder.rglob("*")) if path.suffix in _AUDIO]


def _from_direct_sound(response: Floats) -> Floats:
    """Without the delay, which would shift the labels."""
    return response[max(0, int(np.abs(response).argmax()) - 16) :][: RATE * 6 // 10]


def _excerpt(recording: Floats, length: int, rng: Generator) -> Floats:
    start = int(rng.integers(len(recording)))
    parts = [recording[start : start + length]]
    while (missing := length - sum(map(len, parts))) > 0:
        parts.append(recording[:missing])
    return np.concatenate(parts)


def _amplitude(decibels: float) -> np.float32:
    return np.float32(10 ** (decibels / 20))


def _suppressed(samples: Floats, rng: Generator) -> Floats:
    """Spectral subtraction, with its holes and musical noise."""
    size = int(rng.choice([256, 512]))
    spectra = signal.stft(samples, nperseg=size)[2]
    powers = np.abs(spectra) ** 2 + 1e-20
    noise = np.quantile(powers[:, ::3], rng.uniform(0.15, 0.45), axis=1, keepdims=True)
    gains = np.sqrt(np.maximum(1 - rng.uniform(2, 10) * noise / powers, 10 ** -rng.uniform(1, 3.5)))
    return np.asarray(signal.istft(spectra * gains, nperseg=size)[1][: len(samples)], np.float32)


def _through_codec(samples: Floats, rng: Generator) -> Floats:
    narrow, file = soxr.resample(samples, RATE, 8000), io.BytesIO()
    narrow *= _amplitude(-rng.uniform(1, 25)) / (np.abs(narrow).max() + 1e-9)
    soundfile.write(file, narrow, 8000, str(rng.choice(["GSM610", "ULAW", "IMA_ADPCM"])), format="WAV")
    file.seek(0)
    decoded = soundfile.read(file, len(narrow), dtype="float32")[0]
    return np.asarray(soxr.resample(decoded, 8000, RATE), np.float32)
