"""Users' audio, brought to a model's sample rate."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pynoise.audio import MAX_SAMPLE_RATE, as_mono
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError

_MOST_USUAL_CHANNELS = 8


def check_rate(rate: int, model_rate: int, name: str) -> None:
    if rate > MAX_SAMPLE_RATE:
        raise AudioError(f"{name}: a rate of {rate} Hz is not supported; use at most {MAX_SAMPLE_RATE} Hz")
    if rate < model_rate:
        raise AudioError(
            f"{name}: its rate of {rate} Hz lacks frequencies that the {model_rate} Hz model relies on; "
            f"train a model with --sample-rate {rate}"
        )


def even_blocks(chunks: Iterable[ArrayLike], rate: int, model_rate: int, seconds: float) -> Iterator[Floats]:
    """Mono blocks at the model's rate that are the same however the input was divided."""
    blocks = map(as_mono, _regrouped(chunks, round(seconds * rate)))
    if rate == model_rate:
        yield from blocks
        return
    import soxr

    resampler = soxr.ResampleStream(rate, model_rate, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def _regrouped(chunks: Iterable[ArrayLike], size: int) -> Iterator[NDArray[Any]]:
    waiting: list[NDArray[Any]] = []
    count = 0
    for rest in _by_samples(chunks):
        while count + len(rest) >= size:
            yield np.concatenate([*waiting, rest[: size - count]])
            rest, waiting, count = rest[size - count :], [], 0
        if len(rest):
            waiting.append(rest.copy())  # a microphone's driver reuses its buffer
            count += len(rest)
    # Fewer samples than channels would be taken for channels first.
    if waiting and count >= waiting[0][0].size:
        yield np.concatenate(waiting)


def _by_samples(chunks: Iterable[ArrayLike]) -> Iterator[NDArray[Any]]:
    """Chunks with time along the first axis. A short chunk does not show its layout, so the first decides."""
    first: NDArray[Any] | None = None
    transposed = False
    for chunk in chunks:
        if isinstance(chunk, bytes | bytearray) or np.ndim(chunk) not in (1, 2):
            raise AudioError(
                "a stream takes a sequence of arrays; for raw bytes, use numpy.frombuffer(data, 'int16')"
            )
        given = np.asarray(chunk)
        if first is None:
            transposed = given.ndim == 2 and _is_channels_first(*given.shape)
        array = given.T if transposed else given
        if first is None:
            first = array
        if array.size and array.shape[1:] != first.shape[1:]:
            raise AudioError(
                f"the stream: a chunk of shape {given.shape} does not have the channels of the first; "
                "give every chunk the same layout, and the first more samples than channels"
            )
        yield array


def _is_channels_first(rows: int, columns: int) -> bool:
    """The shorter axis holds the channels, unless the chunk is empty or looks like one sample of each."""
    return columns == 0 or 1 < rows < columns or (rows == 1 and columns > _MOST_USUAL_CHANNELS)
