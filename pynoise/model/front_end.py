"""What a front-end plugin must do, and what it may do."""

from collections.abc import Mapping
from typing import Any, Protocol

from numpy.typing import NDArray

from pynoise.core import Cepstra
from pynoise.core.arrays import Floats

Arrays = Mapping[str, NDArray[Any]]


class FeatureStream(Protocol):
    """One stream's way through a front end. However its samples are divided, it gives `extract`'s frames."""

    history_seconds: float
    """How far into the past the audio can affect a frame."""

    def feed(self, samples: Floats, /) -> Floats:
        """The frames that these samples complete, (frames, dimension)."""

    def finish(self) -> Floats:
        """The frames that were waiting for later audio."""


class FrontEnd(Protocol):
    """Turns audio into features. It may also have any of these members:

    - `frame_seconds`: the time from one frame to the next. Without it, that is measured.
    - `sample_rates`: rates at which it gives the same features, so that a model serves all of them.
    - `with_arrays(arrays)`: the front end to use, given the arrays that the model file keeps for it.
    - `fit(recordings, sample_rate)`: those arrays, from an iterator of `(samples, words)`, for `train`.
    - `stream(sample_rate)`: a `FeatureStream`. Such a front end gets its audio as it was recorded, with its
      digital silence and DC offset.
    """

    @property
    def cepstra(self) -> Cepstra | None:
        """The map to the log spectrum, or None if there is none."""

    def extract(self, samples: Floats, sample_rate: int, /) -> Floats:
        """Features, (frames, dimension), at a steady frame rate."""
