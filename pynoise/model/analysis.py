"""How a model hears: a front end at one sample rate."""

import numpy as np

from pynoise import core
from pynoise.core import Cepstra
from pynoise.core.arrays import Floats, frozen
from pynoise.errors import PluginError
from pynoise.model.front_end import FrontEnd
from pynoise.plugin_system import registry, specs

_BLOCK_SECONDS = 0.02


class MissingCepstraError(PluginError):
    """A compensation and a front end that no training could make work together."""


class Analysis:
    def __init__(self, spec: str, sample_rate: int) -> None:
        self.name = specs.name_of(spec)
        self.front_end: FrontEnd = registry.installed().create("front end", spec)
        self.spec = specs.spell_out(self.name, self.front_end)
        self.sample_rate = sample_rate
        self.cepstra: Cepstra | None = registry.call(self.name, getattr, self.front_end, "cepstra")
        # The contract does not ask a front end for its timing, so it is measured.
        probe = np.sin(np.arange(5 * sample_rate, dtype=np.float32) ** 2)
        short, long = self.extract(probe[:sample_rate]), self.extract(probe)
        if len(long) <= len(short):
            raise PluginError(f"the front end {self.name} must give a row for each frame of the audio")
        self.dimension: int = long.shape[1]
        self.frame_seconds = round(4 * sample_rate / (len(long) - len(short))) / sample_rate
        self.lead_seconds = max(0.0, (1 - len(short) * self.frame_seconds) / 2)
        """Half of what a window has over a step: where the first frame's share of the time starts."""
        self.loudness = frozen(self.cepstra.inverse.mean(axis=0) if self.cepstra else np.ones(self.dimension))
        """Weights on the first features, whose sum rises with a frame's level."""

    def __reduce__(self) -> tuple[type, tuple[str, int]]:
        return Analysis, (self.spec, self.sample_rate)

    def extract(self, samples: Floats) -> Floats:
        features = registry.call(self.name, self.front_end.extract, samples, self.sample_rate)
        if not (isinstance(features, np.ndarray) and features.ndim == 2 and np.isfinite(features).all()):
            raise PluginError(f"the front end {self.name} must return a finite array of frames by features")
        return frozen(features, copy=False)

    def clean(self, samples: Floats) -> tuple[Floats, list[tuple[int, int]]]:
        """The samples without digital silence and DC offset, and each cut's position and length."""
        samples, cuts = core.clean(samples, round(_BLOCK_SECONDS * self.sample_rate))
        return frozen(samples, copy=False), cuts

    def levels(self, samples: Floats) -> tuple[float, float]:
        """The powers of the active speech and of the noise, in dB of full scale."""
        return core.levels(samples, round(_BLOCK_SECONDS * self.sample_rate))

    def require_cepstra(self, method: str) -> Cepstra:
        """The map to the log spectrum, or a refusal in the name of `method`."""
        if self.cepstra is None:
            raise MissingCepstraError(
                f"{method} needs features that map back to the log spectrum, and the front end {self.spec} "
                "has no such map; train with a front end that has one, without mean normalisation"
            )
        return self.cepstra
