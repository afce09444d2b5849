"""What a front-end plugin must do."""

from typing import Protocol

from pynoise.core import Cepstra
from pynoise.core.arrays import Floats


class FrontEnd(Protocol):
    @property
    def cepstra(self) -> Cepstra | None:
        """The map to the log spectrum, or None if there is none."""

    def extract(self, samples: Floats, sample_rate: int, /) -> Floats:
        """Features, (frames, dimension), at a steady frame rate."""
