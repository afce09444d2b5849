"""How a model hears: a front end at one sample rate."""

import functools

import numpy as np

from pynoise import core
from pynoise.core import Cepstra
from pynoise.core.arrays import Floats, frozen
from pynoise.errors import PluginError
from pynoise.model.front_end import Arrays, FeatureStream, FrontEnd
from pynoise.plugin_system import registry, specs

_BLOCK_SECONDS = 0.02


class MissingCepstraError(PluginError):
    """A compensation and a front end that no training could make work together."""


class Analysis:
    """A front end at one sample rate.

    Args:
        spec: the front end, as `name` or `name:option=value,...`.
        sample_rate: in Hz.
        arrays: what the front end has learned, if it holds arrays.

    Attributes:
        front_end: the plugin itself, with its options.
        dimension: the number of features in a frame.
        frame_seconds: the time from one frame to the next.
        cepstra: the map to the log spectrum, or None.
        sample_rates: every rate that the front end takes as it is.

    Raises:
        PluginError: if the front end is missing, or breaks its contract.
    """

    def __init__(self, spec: str, sample_rate: int, arrays: Arrays | None = None) -> None:
        self.name = specs.name_of(spec)
        plugin = registry.installed().create("front end", spec)
        self.spec = specs.spell_out(self.name, plugin)
        self.sample_rate, self.arrays = sample_rate, dict(arrays or {})
        if hasattr(plugin, "with_arrays"):
            plugin = registry.call(self.name, plugin.with_arrays, self.arrays)
        self.front_end: FrontEnd = plugin
        self.cepstra: Cepstra | None = registry.call(self.name, getattr, plugin, "cepstra")
        self.sample_rates: tuple[int, ...] = tuple(
            sorted({sample_rate, *getattr(plugin, "sample_rates", ())})
        )
        self.can_stream = hasattr(plugin, "stream")
        probe = np.sin(np.arange(5 * sample_rate, dtype=np.float32) ** 2)
        second = self.extract(probe[:sample_rate])
        self.dimension: int = second.shape[1]
        self.frame_seconds: float = getattr(plugin, "frame_seconds", 0.0)
        if not self.frame_seconds and (more := len(self.extract(probe)) - len(second)) > 0:
            self.frame_seconds = round(4 * sample_rate / more) / sample_rate
        if not self.frame_seconds > 0:
            raise PluginError(f"the front end {self.name} must give a row for each frame of the audio")
        self.lead_seconds = max(0.0, (1 - len(second) * self.frame_seconds) / 2)
        """Half of what a window has over a step: where the first frame's share of the time starts."""
        self.loudness = frozen(self.cepstra.inverse.mean(axis=0) if self.cepstra else np.ones(self.dimension))
        """Weights on the first features, whose sum rises with a frame's level."""

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Analysis, (self.spec, self.sample_rate, self.arrays)

    def at_rate(self, sample_rate: int) -> "Analysis":
        """The same analysis for audio at another of `sample_rates`."""
        analysis = object.__new__(Analysis)  # `copy.copy` would build the front end again
        vars(analysis).update(vars(self), sample_rate=sample_rate)
        return analysis

    def extract(self, samples: Floats) -> Floats:
        """The features, (frames, dimension), of mono samples at `sample_rate`."""
        features = registry.call(self.name, self.front_end.extract, samples, self.sample_rate)
        if not (isinstance(features, np.ndarray) and features.ndim == 2 and np.isfinite(features).all()):
            raise PluginError(f"the front end {self.name} must return a finite array of frames by features")
        return frozen(features, copy=False)

    @property
    def frame_samples(self) -> int:
        """The samples from one frame to the next."""
        return round(self.frame_seconds * self.sample_rate)

    @functools.cached_property
    def lag(self) -> int:
        """The frames, at least, by which a stream's features trail its audio."""
        ready = len(self.stream().feed(np.zeros(self.sample_rate, np.float32)))
        return max(0, round(1 / self.frame_seconds) - ready - 1)

    def stream(self) -> FeatureStream:
        """A new stream through the front end, if it `can_stream`."""
        stream: FeatureStream = registry.call(self.name, getattr(self.front_end, "stream"), self.sample_rate)  # noqa: B009
        return stream

    def clean(self, samples: Floats) -> tuple[Floats, list[tuple[int, int]]]:
        """The samples without digital silence and DC offset, and each cut's position and length.

        A front end that streams must cope with those itself, so for it the samples stay as they are.
        """
        if self.can_stream:
            return frozen(samples, copy=False), []
        samples, cuts = core.clean(samples, round(_BLOCK_SECONDS * self.sample_rate))
        return frozen(samples, copy=False), cuts

    def levels(self, samples: Floats) -> tuple[float, float]:
        """The powers of the active speech and of the noise, in dB of full scale."""
        return core.levels(samples, round(_BLOCK_SECONDS * self.sample_rate))

    def require_cepstra(self, method: str) -> Cepstra:
        """The map to the log spectrum, or a `PluginError` in the name of `method`."""
        if self.cepstra is None:
            raise MissingCepstraError(
                f"{method} needs features that map back to the log spectrum, and the front end {self.spec} "
                "has no such map; train with a front end that has one, without mean normalisation"
            )
        return self.cepstra
