"""Live audio, brought to one channel and one rate as it arrives."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pynoise.audio.reading import Samples, is_raw
from pynoise.audio.samples import as_mono, check_rate
from pynoise.core.arrays import Floats
from pynoise.errors import AudioError

_BLOCK_SECONDS = 0.05
_MOST_USUAL_CHANNELS = 8


class StreamConverter:
    """Turns chunks at `from_rate` Hz into mono float32 samples at `to_rate` Hz.

    Joined, the outputs are the same to the bit however the input was divided, but any one may be empty.
    Raises `AudioError` for a rate that is not supported.
    """

    def __init__(self, from_rate: int, to_rate: int) -> None:
        check_rate(from_rate)
        check_rate(to_rate)
        self._block = round(_BLOCK_SECONDS * from_rate)
        self._half_sample = b""
        self._channels: tuple[int, ...] | None = None
        self._channels_first = False
        self._waiting: list[NDArray[Any]] = []
        self._count = 0
        self._resampler = None
        if from_rate != to_rate:
            import soxr

            self._resampler = soxr.ResampleStream(from_rate, to_rate, 1)

    def feed(self, chunk: Samples) -> Floats:
        """The samples that are ready after `chunk`, in an array of their own.

        A chunk is an array as `as_mono` takes it, in the layout of the first chunk, or any number of bytes
        of signed 16-bit little-endian mono samples. Raises `AudioError` if it is neither.
        """
        frames = self._frames(chunk)
        if not frames.size:
            return np.empty(0, np.float32)
        # The mix of channels and the width of Python's integers depend on the samples, so they are found
        # for blocks of a fixed size. Anything else converts sample by sample, and need not wait.
        needs_blocks = frames.shape[1:] > (1,) or (frames.dtype.kind != "f" and frames.itemsize == 8)
        self._waiting.append(frames.copy())  # a microphone's driver reuses its buffer
        self._count += len(frames)
        return self._convert(self._block if needs_blocks else self._count, last=False)

    def finish(self) -> Floats:
        """The samples that were held back. Call it once, after the last chunk."""
        # Fewer samples than channels would be taken for channels first.
        too_few = self._waiting and self._count < self._waiting[0][0].size
        return self._convert(0 if too_few else self._count, last=True)

    def _convert(self, block: int, *, last: bool) -> Floats:
        """Convert as many whole blocks as are waiting."""
        samples = np.empty(0, np.float32)
        if 0 < block <= self._count:
            frames = np.concatenate(self._waiting)
            self._count %= block
            ready = len(frames) - self._count
            self._waiting = [frames[ready:]] if self._count else []
            samples = np.concatenate([as_mono(frames[at : at + block]) for at in range(0, ready, block)])
        return samples if self._resampler is None else self._resampler.resample_chunk(samples, last)

    def _frames(self, chunk: Samples) -> NDArray[Any]:
        """The chunk with time first. A short chunk does not show its layout, so the first decides."""
        if is_raw(chunk):
            data = self._half_sample + bytes(cast(bytes, chunk))
            self._half_sample = data[len(data) // 2 * 2 :]
            chunk = np.frombuffer(data, "<i2", len(data) // 2)
        try:
            given = np.asarray(chunk)
        except ValueError:
            raise AudioError("the channels differ in length; pass a rectangular array of samples") from None
        if given.ndim not in (1, 2):
            raise AudioError("a stream takes a sequence of chunks, each an array or bytes of 16-bit samples")
        if self._channels is None:
            self._channels_first = given.ndim == 2 and _is_channels_first(*given.shape)
        frames = given.T if self._channels_first else given
        if self._channels is None:
            self._channels = frames.shape[1:]
        if frames.size and frames.shape[1:] != self._channels:
            raise AudioError(
                f"the stream: a chunk of shape {given.shape} does not have the channels of the first; "
                "give every chunk the same layout, and the first more samples than channels"
            )
        return frames


def _is_channels_first(rows: int, columns: int) -> bool:
    """The shorter axis holds the channels, unless the chunk is empty or looks like one sample of each."""
    return columns == 0 or 1 < rows < columns or (rows == 1 and columns > _MOST_USUAL_CHANNELS)
