"""What is wrong with a take, as far as its samples show."""

import numpy as np

from pynoise.core.arrays import Floats

SILENT = "silent"

_BLOCK_SECONDS = 0.02
_SILENT_DBFS = -70
_CLIPPED_SECONDS = 0.002
# A sound is cut off if an end of its take is this near to its peak, and this far above its quiet parts.
_NEAR_PEAK_DB, _ABOVE_QUIET_DB = 6, 15


def block_powers(samples: Floats, block: int) -> Floats:
    """The power of each whole block of so many samples, without any DC offset."""
    powers: Floats = samples[: len(samples) // block * block].reshape(-1, block).var(axis=1)
    return powers


def flaws_of(samples: Floats, sample_rate: int) -> list[str]:
    """Whether mono `samples`, as they were recorded, are silent, clipped or cut off."""
    powers = block_powers(samples, round(_BLOCK_SECONDS * sample_rate))
    if powers.max(initial=0) < 10 ** (_SILENT_DBFS / 10):
        return [SILENT]
    heights = np.abs(samples)
    # Clipping leaves flat tops at any later gain. A lossy codec ripples them, but keeps them at full scale.
    is_flat = (samples[1:] == samples[:-1]) & (heights[1:] >= 0.98 * heights.max())
    at_limit = np.count_nonzero(is_flat | (heights[1:] >= 0.999))
    loud = max(powers.max() / 10 ** (_NEAR_PEAK_DB / 10), powers.min() * 10 ** (_ABOVE_QUIET_DB / 10))
    found = {
        "clipped": at_limit > _CLIPPED_SECONDS * sample_rate,
        "cut off at the start": powers[0] > loud,
        "cut off at the end": powers[-1] > loud,
    }
    return [flaw for flaw, holds in found.items() if holds]
