"""The measures of a sound that the judge sees, on sounds whose nature is known."""

import numpy as np
import pytest

from pynoise import core

PERIODICITY, STEADINESS, LEVEL = range(3)


def harmonics(hz, rate):
    return sum(np.sin(2 * np.pi * k * np.cumsum(hz) / rate) / k for k in range(1, 12))


@pytest.mark.parametrize("rate", [8000, 11025, 16000])
def test_it_tells_a_gliding_voice_from_notes_and_noise(rate):
    time = np.arange(2 * rate) / rate
    sounds = (
        harmonics(150 + 50 * np.sin(12 * time), rate),
        harmonics(np.array([110, 150, 200, 130])[(2 * time).astype(int)], rate),
        np.random.default_rng(0).standard_normal(len(time)),
    )
    voice, notes, noise = (core.Voicing(rate).measure(sound).mean(axis=0) for sound in sounds)
    assert noise[PERIODICITY] < 0.15 < 0.45 < min(voice[PERIODICITY], notes[PERIODICITY])
    assert max(voice[STEADINESS], noise[STEADINESS]) < 0.3 < 0.7 < notes[STEADINESS]


def test_a_gain_moves_the_level_and_nothing_else():
    samples, voicing = np.random.default_rng(0).standard_normal(8000), core.Voicing(8000)
    loud, faint = voicing.measure(samples), voicing.measure(samples / 100)
    assert loud.shape == (40, 3)
    np.testing.assert_allclose(loud - faint, np.tile([0, 0, 40], (40, 1)), atol=1e-3)


@pytest.mark.parametrize("length", [0, 1, 399, 5000])
def test_silence_and_scraps_are_finite(length):
    measures = core.Voicing(8000).measure(np.zeros(length))
    assert len(measures) and np.isfinite(measures).all()
