"""Arrays of samples: their scale, channels and rate."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pynoise.core.arrays import Floats
from pynoise.errors import AudioError

MIN_SAMPLE_RATE = 1_000
MAX_SAMPLE_RATE = 768_000
MAX_ARRAY_CHANNELS = 64

SURVEY_FRAMES = 2**16
"""How many frames are measured at a time to find a mix."""

# The core takes up to 1e9, and mixing channels and resampling can raise a peak.
_LARGEST_SAMPLE = 1e8
_FAINT_CHANNEL = 10 ** (-30 / 20)
_OPPOSITE_PHASE = -0.3  # correlation with the loudest channel


def as_mono(samples: ArrayLike) -> Floats:
    """Contiguous mono samples from an array of integers or floats.

    Floats have full scale 1, and integers that of their type. Channels lie along the shorter of two axes.
    Raises `AudioError` for any other type or shape, and for NaN.
    """
    try:
        array = np.asarray(samples)
    except ValueError:
        raise AudioError("the channels differ in length; pass a rectangular array of samples") from None
    if array.dtype.kind not in "iuf":
        raise AudioError(
            f"samples must be integers or floats, not {array.dtype.name}; "
            "for raw bytes, pass numpy.frombuffer(data, 'int16')"
        )
    if array.ndim not in (1, 2) or (array.ndim == 2 and min(array.shape) > MAX_ARRAY_CHANNELS):
        raise AudioError(
            f"an array of shape {array.shape} is not audio; "
            f"pass samples, or samples by at most {MAX_ARRAY_CHANNELS} channels"
        )
    if array.size == 0:
        return np.empty(0, np.float32)
    floats = to_floats(array)
    if floats.ndim == 1:
        return floats
    return mix(floats if floats.shape[0] >= floats.shape[1] else floats.T)


def to_floats(array: NDArray[Any]) -> Floats:
    """Integers or floats as contiguous float32 at full scale 1. Raises `AudioError` for NaN."""
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            floats = np.ascontiguousarray(array, np.float32)
        check_floats(floats)
        return floats
    floats, bits = array.astype(np.float32, order="C"), 8 * array.itemsize
    if bits == 64:  # Python's integers do not say how wide the samples were
        bits = 16 if np.abs(floats).max() <= 2**15 else 32
    floats *= 2.0 ** (1 - bits)
    if array.dtype.kind == "u":
        floats -= 1
    return floats


def resample(samples: Floats, from_rate: int, to_rate: int) -> Floats:
    """Mono `samples` at `from_rate` Hz, brought to `to_rate` Hz with no delay. Raises `AudioError`."""
    if from_rate == to_rate:
        return samples
    check_rate(from_rate)
    check_rate(to_rate)
    import soxr

    resampled: Floats = soxr.resample(np.ascontiguousarray(samples, np.float32), from_rate, to_rate)
    return resampled


def check_rate(rate: int) -> None:
    """Raise `AudioError` unless `rate`, in Hz, is supported."""
    if not MIN_SAMPLE_RATE <= rate <= MAX_SAMPLE_RATE:
        raise AudioError(
            f"a sample rate of {rate} Hz is not supported; use {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz"
        )


def check_bandwidth(rate: int, model_rate: int, name: str) -> None:
    """Raise `AudioError` if the audio called `name` has a lower rate than the model. Both are in Hz."""
    if rate < model_rate:
        raise AudioError(
            f"{name}: its rate of {rate} Hz lacks frequencies that the {model_rate} Hz model relies on; "
            f"train a model with --sample-rate {rate}"
        )


def check_floats(samples: Floats) -> None:
    """Raise `AudioError` for samples that are not finite, or are far beyond full scale."""
    peak = max(samples.max(initial=0), -samples.min(initial=0))
    if not np.isfinite(peak):
        raise AudioError("some samples are NaN or infinite; mend their source, or use numpy.nan_to_num")
    if peak > _LARGEST_SAMPLE:
        raise AudioError(f"float samples reach {peak:.3g}, where full scale is 1; scale them down")


def check_channel(channel: int | None, channels: int) -> None:
    """Raise `AudioError` if audio with this many `channels` lacks the chosen one."""
    if channel is not None and not 0 <= channel < channels:
        has = "only channel 0" if channels == 1 else f"channels 0 to {channels - 1}"
        raise AudioError(f"there is no channel {channel}; the audio has {has}")


def mix(frames: Floats) -> Floats:
    """Mono samples from frames × channels."""
    if frames.shape[1] == 1:
        return frames[:, 0]
    blocks = (frames[first : first + SURVEY_FRAMES] for first in range(0, len(frames), SURVEY_FRAMES))
    return frames @ channel_weights(blocks, frames.shape[1])


def channel_weights(blocks: Iterable[Floats], channels: int) -> Floats:
    """A mix in which copies of one signal, at any gain or polarity, add up to the loudest of them.

    A plain mean would halve speech that is in one channel and cancel speech in opposite phase.
    """
    covariance = np.zeros((channels, channels))
    for block in blocks:
        centred = block - block.mean(axis=0, dtype=np.float64)
        covariance += centred.T @ centred
    levels = np.sqrt(covariance.diagonal())
    loudest = levels.argmax()
    if levels[loudest] == 0:
        return np.full(channels, 1 / channels, np.float32)
    gains = levels / levels[loudest]
    gains[gains < _FAINT_CHANNEL] = 0
    gains[covariance[loudest] < _OPPOSITE_PHASE * levels * levels[loudest]] *= -1
    weights: Floats = (gains / (gains @ gains)).astype(np.float32)
    return weights
