"""The learned front end, whose weights the model file keeps."""

from collections.abc import Mapping
from dataclasses import dataclass

from numpy.typing import ArrayLike

from pynoise import Floats, core

_STEP_SECONDS = 0.04


@dataclass(frozen=True)
class Encoder:
    """Features from a small network that has heard much speech in noise and in rooms."""

    detail: bool = False
    """Add the features that tell recorded words apart, and that English phones have no use for."""

    def with_arrays(self, arrays: Mapping[str, ArrayLike], /) -> "LoadedEncoder":
        """The working front end, from the arrays that `core.Encoder` describes.

        Raises:
            ValueError: if there are no arrays, or they are damaged.
        """
        if not arrays:
            raise ValueError("it has no weights of its own; start from a model that holds an encoder")
        used = {name: a for name, a in arrays.items() if self.detail or not name.startswith("detail.")}
        return LoadedEncoder(core.Encoder(used))


@dataclass(frozen=True)
class LoadedEncoder:
    """An encoder with its weights. It gives the same features at both of its sample rates."""

    network: core.Encoder
    cepstra = None
    frame_seconds = _STEP_SECONDS / 2
    sample_rates = (8000, 16000)

    def extract(self, samples: Floats, sample_rate: int, /) -> Floats:
        """The features, (frames, dimension), of mono samples at one of `sample_rates`."""
        return self.network.extract(samples, sample_rate)

    def stream(self, sample_rate: int, /) -> "EncoderStream":
        """A new stream for audio at one of `sample_rates`."""
        return EncoderStream(self.network.stream(sample_rate), self.network.history * _STEP_SECONDS)


@dataclass(frozen=True)
class EncoderStream:
    """Gives exactly the frames of `extract`, however its samples are divided."""

    stream: core.EncoderStream
    history_seconds: float
    """A stream that starts a multiple of 40 ms into a recording gives the same frames after this long."""

    def feed(self, samples: Floats, /) -> Floats:
        """The frames that these samples complete, (frames, dimension)."""
        return self.stream.feed(samples)

    def finish(self) -> Floats:
        """The frames that were waiting for later audio."""
        return self.stream.finish()
