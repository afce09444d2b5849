"""Cuts live audio into sounds by loudness alone, so that it suits a clap as well as a word."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from pynoise.core.arrays import Floats

_BLOCK_SECONDS = 0.02
# The lengths below are in blocks.
_MEMORY = 100  # over which the noise is measured
_FIRST = 20  # that only measure it
_LEAST_LOUD = 3  # a key's click is shorter
_PAUSE = 35  # that ends a sound
_MARGIN = 20  # of quiet, kept to either side
_LONGEST = 500
_QUIETEST_DBFS = -70
_START_DB, _END_DB = 12, 6  # above the noise
_RANGE_DB = 35  # below its peak, a sound has ended however quiet the room is


def sounds_in(chunks: Iterable[Floats], sample_rate: int) -> Iterator[Floats | None]:
    """None once the noise has been measured, and then each sound with 0.4 s of quiet on either side.

    A sound that lasts over 10 s is taken for a new noise, which is measured in its turn. One that the end
    of `chunks` cuts short is dropped.
    """
    blocks = _blocks(chunks, round(_BLOCK_SECONDS * sample_rate))
    past: deque[Floats] = deque(maxlen=_MARGIN)
    powers: deque[float] = deque(maxlen=_MEMORY)
    for block, power in blocks:
        if len(powers) >= _FIRST and power > (noise := _noise(powers)) * 10 ** (_START_DB / 10):
            rest, loud = _rest_of_sound(blocks, power, noise)
            if rest is None:
                powers.clear()
            elif loud >= _LEAST_LOUD:
                yield np.concatenate([*past, block, *rest[: _MARGIN - _PAUSE]])
            past.extend(rest or ())
            continue
        past.append(block)
        powers.append(power)
        if len(powers) == _FIRST:
            yield None


def _rest_of_sound(
    blocks: Iterator[tuple[Floats, float]], peak: float, noise: float
) -> tuple[list[Floats] | None, int]:
    """The blocks to the end of the next pause, or None if there is none; and how many were loud."""
    rest, loud, quiet = [], 1, 0
    for block, power in blocks:
        rest.append(block)
        peak = max(peak, power)
        loud += power > noise * 10 ** (_START_DB / 10)
        quiet = 0 if power > max(noise * 10 ** (_END_DB / 10), peak / 10 ** (_RANGE_DB / 10)) else quiet + 1
        if quiet == _PAUSE:
            return rest, loud
        if len(rest) > _LONGEST + _PAUSE:
            break
    return None, loud


def _noise(powers: Iterable[float]) -> float:
    return max(float(np.median(list(powers))), 10 ** (_QUIETEST_DBFS / 10))


def _blocks(chunks: Iterable[Floats], size: int) -> Iterator[tuple[Floats, float]]:
    """Each block, and its power without any DC offset."""
    waiting = np.empty(0, np.float32)
    for chunk in chunks:
        waiting = np.concatenate([waiting, chunk])
        whole, waiting = np.split(waiting, [len(waiting) // size * size])
        blocks = whole.reshape(-1, size)
        yield from zip(blocks, blocks.var(axis=1).tolist(), strict=True)
