"""Whether a sound is like a voice. Mel features smooth the pitch away, so this reads the samples."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pynoise.core.arrays import Floats

STEP_SECONDS = 0.025
"""Windows overlap by half."""
_BAND_HZ = (80, 2000)  # the harmonics that stand clearest of noise
_PERIODS = np.arange(18, 115) / 8000  # pitches from 70 to 444 Hz
_ENVELOPE_HZ = 250
_REACH = 3  # steadiness compares windows this many steps apart


def voicing(samples: Floats, rate: int) -> tuple[Floats, Floats]:
    """For each step, the periodicity and its steadiness.

    Periodicity is the highest autocorrelation at a voice's period, from about 0 to 1. Steadiness is the
    cosine between autocorrelations 75 ms apart: notes hold their pitch, and speech glides.
    """
    window, size, band, taper, smoothing, cosines = _tables(rate)
    step = len(window) // 2
    frames = sliding_window_view(np.pad(samples, (step // 2, len(window))), len(window))[::step]
    magnitudes = np.abs(np.fft.rfft(frames * window, size)[:, band])
    # Flatten the usual spectrum's envelope and its peaks, so that a hum is no voice.
    usual = magnitudes.mean(axis=0)
    whitened = magnitudes * (taper / (np.maximum(usual, smoothing @ usual) + 1e-20))
    correlations = whitened @ cosines
    shapes = correlations / (np.linalg.norm(correlations, axis=1, keepdims=True) + 1e-10)
    steadiness = np.zeros(len(shapes), np.float32)
    cosine = (shapes[_REACH:] * shapes[:-_REACH]).sum(axis=1)
    steadiness[_REACH - _REACH // 2 :][: len(cosine)] = cosine
    return correlations.max(axis=1) / (whitened.sum(axis=1) + 1e-10), steadiness


@functools.cache
def _tables(rate: int) -> tuple[Floats, int, slice, Floats, Floats, Floats]:
    length = 2 * round(STEP_SECONDS * rate)
    size = 1 << (length * 5 // 4).bit_length()
    all_hz = np.fft.rfftfreq(size, 1 / rate)
    hz = all_hz[band := slice(*np.searchsorted(all_hz, _BAND_HZ))]
    near = np.abs(hz[:, None] - hz) <= _ENVELOPE_HZ / 2
    window, taper, smoothing, cosines = (
        table.astype(np.float32)
        for table in (
            np.hanning(length),
            np.cos(np.pi / 2 * hz / _BAND_HZ[1]),
            near / near.sum(axis=1, keepdims=True),
            np.cos(2 * np.pi * np.outer(hz, _PERIODS)),
        )
    )
    return window, size, band, taper, smoothing, cosines
