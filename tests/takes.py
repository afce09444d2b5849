"""Takes of real speech without any corpus: the bundled sample's words, at other speeds and in other rooms."""

import functools

import numpy as np
import soundfile
import soxr

import pynoise

RATE = 16000


@functools.cache
def _words():
    samples, rate = pynoise.read_audio(pynoise.SAMPLE)
    samples = soxr.resample(samples, rate, RATE)
    found = pynoise.Recognizer("digits").align(pynoise.SAMPLE, "four one five nine two")
    return {word.text: samples[round(word.start * RATE) : round(word.end * RATE)] for word in found.words}


def speak(words, rng, room=0.3, pause=0.2):
    """Some of four, one, five, nine and two, with so many seconds around and between them."""
    pieces = []
    for word in words:
        pieces += [
            soxr.resample(_words()[word], RATE * rng.uniform(0.95, 1.05), RATE),
            np.zeros(int(pause * RATE)),
        ]
    samples = np.pad(np.concatenate(pieces[:-1]), int(room * RATE))
    return (samples + rng.normal(0, 3e-4, len(samples))).astype(np.float32)


def write_takes(folder, names, count=3, seed=0, **layout):
    """`folder/NAME/N.wav`. `names` maps each name to the sample's word that is said for it."""
    rng = np.random.default_rng(seed)
    for name, word in names.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number in range(1, count + 1):
            soundfile.write(folder / name / f"{number}.wav", speak([word], rng, **layout), RATE)
    return folder
