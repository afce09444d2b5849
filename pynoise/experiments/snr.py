"""What an SNR means: the power of the active speech over the power of the noise that is added to it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pynoise.core.arrays import Doubles, Floats
from pynoise.experiments.errors import ExperimentError

MAX_SNR = 100
CLEAN = "clean"

_BLOCK_SECONDS = 0.02
_ACTIVE_DB = 30
_FADE_SECONDS = 0.01


def active_power(samples: Floats, sample_rate: int) -> float:
    """The mean power of the 20 ms blocks within 30 dB of the loudest, so that pauses do not count."""
    size = min(round(_BLOCK_SECONDS * sample_rate), len(samples))
    if not size:
        return 0.0
    blocks = samples[: len(samples) // size * size].reshape(-1, size)
    powers = np.square(blocks, dtype=np.float64).mean(axis=1)
    return float(powers[powers >= powers.max() * 10 ** (-_ACTIVE_DB / 10)].mean())


@dataclass(frozen=True)
class Snr:
    """The SNR in dB of each equal part of an utterance. Infinity is no noise."""

    steps: tuple[float, ...]

    @classmethod
    def parse(cls, value: float | str) -> "Snr":
        """From a number, or from steps like `20:0` or `clean:10`."""
        try:
            steps = [math.inf if step.strip() == CLEAN else float(step) for step in str(value).split(":")]
        except ValueError:
            steps = [math.nan]
        if min(steps) == math.inf or not all(abs(step) <= MAX_SNR or step == math.inf for step in steps):
            raise ExperimentError(
                f"{value!r} is not an SNR; write dB from -{MAX_SNR} to {MAX_SNR}, like 10, "
                f"or steps like 20:0 or {CLEAN}:10"
            )
        return cls(tuple(step + 0.0 for step in steps))  # -0 becomes 0

    @property
    def name(self) -> str:
        return "to".join(CLEAN if step == math.inf else f"{step:g}" for step in self.steps)

    @property
    def overall(self) -> float:
        """The SNR of the whole utterance."""
        if len(self.steps) == 1:
            return self.steps[0]
        return round(-10 * math.log10(sum(10 ** (-step / 10) for step in self.steps) / len(self.steps)), 1)


def noise_track(
    recordings: Sequence[Floats], snr: Snr, length: int, sample_rate: int, random: np.random.Generator
) -> Doubles:
    """Noise for speech of power 1. The recordings take equal turns, and so do the SNR's steps."""
    parts = math.lcm(len(recordings), len(snr.steps))
    starts = [int(random.integers(len(recording))) for recording in recordings]
    track = np.zeros(length)
    for part in range(parts):
        first, last = part * length // parts, (part + 1) * length // parts
        if first == last:
            continue
        turn = part * len(recordings) // parts
        excerpt = _excerpt(recordings[turn], starts[turn] + first, last - first)
        excerpt *= _fades(len(excerpt), round(_FADE_SECONDS * sample_rate), part > 0, part < parts - 1)
        power = 10 ** (-snr.steps[part * len(snr.steps) // parts] / 10)
        track[first:last] = excerpt * math.sqrt(power / np.mean(excerpt**2))
    return track


def _excerpt(recording: Floats, start: int, length: int) -> Doubles:
    """It wraps round at the end. No gain can raise digital silence, so that is passed over."""
    excerpt = recording[(start + np.arange(length)) % len(recording)]
    if not excerpt.any():
        return _excerpt(recording, int(np.argmax(recording != 0)), length)
    return excerpt.astype(np.float64)


def _fades(length: int, fade: int, rising: bool, falling: bool) -> Doubles:
    """Gains that keep a change of noise from clicking."""
    ramp = np.minimum(np.arange(1, length + 1) / fade, 1)
    gains: Doubles = np.where(rising, ramp, 1) * np.where(falling, ramp[::-1], 1)
    return gains
