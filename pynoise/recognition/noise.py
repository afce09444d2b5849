"""Users' recordings of noise, measured as a model hears them."""

import os
from numbers import Real
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from pynoise.audio import AudioFile, as_mono, check_bandwidth, resample
from pynoise.contracts.noise import Noise
from pynoise.errors import AudioError
from pynoise.files import StrPath
from pynoise.model import Analysis

Recording = StrPath | tuple[ArrayLike, int]
"""A file, or samples with their rate."""

_NOISE_SECONDS = (0.1, 600)


def load_noise(noise: Any, analysis: Analysis) -> Noise | None:
    """One Gaussian for a recording, or for a list of them."""
    is_pair = isinstance(noise, tuple) and len(noise) == 2 and isinstance(noise[1], Real)
    recordings = (
        [] if noise is None else noise if isinstance(noise, list | tuple) and not is_pair else [noise]
    )
    return Noise.pooled([_measure(recording, analysis) for recording in recordings]) if recordings else None


def _measure(recording: Recording, analysis: Analysis) -> Noise:
    shortest, longest = _NOISE_SECONDS
    if isinstance(recording, str | os.PathLike):
        with AudioFile(recording, 0, longest) as file:
            name, samples, rate = os.fspath(recording), file.read(), file.sample_rate
    elif isinstance(recording, tuple) and len(recording) == 2:
        name, samples, rate = "noise", as_mono(recording[0]), recording[1]
    else:
        raise AudioError("noise must be a file, or a pair (samples, sample_rate)")
    check_bandwidth(rate, analysis.sample_rate, name)
    samples, _ = analysis.clean(resample(samples, rate, analysis.sample_rate))
    if len(samples) < shortest * analysis.sample_rate or not len(
        analysis.extract(samples[: analysis.sample_rate])
    ):
        raise AudioError(f"{name}: it holds under {shortest} s of sound; record the noise for longer")
    return Noise.from_recording(samples, analysis, Path(name).stem)
