"""Batches of distorted speech as the network takes them. Each depends only on its number."""

import multiprocessing
from collections.abc import Iterator

import network
import numpy as np
from numpy.random import Generator
from places import Places, through_channel
from speech import FRAME
from talk import Labels, Talk

from pynoise import Floats

SIZE, STEPS = 64, 96
"""Examples in a batch, and steps of 40 ms in each."""
_MEL_FRAMES = network.STRIDE * STEPS
_BATCHES_A_POOL = 500
_WITHOUT_SPEECH = 0.05


class Batches:
    def __init__(self, talk: Talk, places: Places, seed: int) -> None:
        self.talk, self._places, self._seed = talk, places, seed
        self._pool = -1

    def __getitem__(self, number: int) -> tuple[Floats, Labels]:
        """The inputs (examples, steps, 400), and the labels (examples, 2 × steps, 4)."""
        self._renew(number // _BATCHES_A_POOL)
        rng = np.random.default_rng([self._seed, 1, number])
        inputs, labels = zip(*(self._example(rng) for _ in range(SIZE)), strict=True)
        return np.stack(inputs), np.stack(labels)

    def ahead(self, numbers: range) -> Iterator[tuple[Floats, Labels]]:
        """These batches in turn. Another process makes each while the one before is in use."""
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)

        def make() -> None:
            for number in numbers:
                sender.send(self[number])

        context.Process(target=make, daemon=True).start()
        sender.close()
        return (receiver.recv() for _ in numbers)

    def pair(self, number: int) -> tuple[Floats, Labels]:
        """The inputs (2, steps, 400) for the same talk in a quiet place and in any, and its labels."""
        self._renew(0)
        rng = np.random.default_rng([self._seed, 2, number])
        samples, labels = self.talk.draw(_length(FRAME), rng)
        both = [self._places.distort(samples, rng, gentle=gentle) for gentle in (True, False)]
        inputs = [_heard(each, FRAME, rng.uniform(0.94, 1.06), rng) for each in both]
        return np.stack(inputs), _of_features(labels, FRAME)

    def _renew(self, pool: int) -> None:
        if pool != self._pool:
            self._places.renew(np.random.default_rng([self._seed, 0, pool]))
            self._pool = pool

    def _example(self, rng: Generator) -> tuple[Floats, Labels]:
        # Commands are spoken more slowly than books are read, and children have short vocal tracts.
        tempo = rng.uniform(0.5, 0.8) if rng.random() < 0.17 else rng.uniform(0.8, 1.25)
        warp = rng.uniform(1.1, 1.28) if rng.random() < 0.1 else rng.uniform(0.88, 1.12)
        step = 8 * round(tempo * FRAME / 8)
        silent = rng.random() < _WITHOUT_SPEECH
        samples, labels = self.talk.silence(_length(step)) if silent else self.talk.draw(_length(step), rng)
        return _heard(self._places.distort(samples, rng), step, warp, rng), _of_features(labels, step)


def _length(step: int) -> int:
    """The frames of talk that fill an example, if its mel frames are `step` samples apart."""
    return (_MEL_FRAMES * step + network.WINDOW) // FRAME


def _heard(samples: Floats, step: int, warp: float, rng: Generator) -> Floats:
    powers = network.mel_powers(samples, step, round(warp * 50) / 50)
    return network.inputs(through_channel(powers[:_MEL_FRAMES], rng))


def _of_features(labels: Labels, step: int) -> Labels:
    """The label at the centre of each frame of features."""
    centres = (np.arange(0.5, _MEL_FRAMES, 2) * step + network.WINDOW / 2) // FRAME
    return np.asarray(labels[centres.astype(int)], np.int8)
