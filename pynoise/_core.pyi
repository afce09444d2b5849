from collections.abc import Sequence
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Floats: TypeAlias = NDArray[np.float32]
_Doubles: TypeAlias = NDArray[np.float64]
_Indices: TypeAlias = NDArray[np.int64]

__all__ = [
    "Cepstra",
    "Classifier",
    "Environment",
    "FilterBank",
    "Graph",
    "Mixtures",
    "Path",
    "Statistics",
    "Voicing",
    "Vts",
    "WordHmms",
    "adapt",
    "baum_welch",
    "clean",
    "evidence",
    "levels",
    "pmc",
    "quiet_moments",
    "score",
    "simd_paths",
    "statistics",
]

@final
class FilterBank:
    """Log mel powers, times `projection` (outputs × bands) if given, with `deltas` orders of deltas."""

    def __new__(
        cls,
        *,
        sample_rate: float,
        window: int,
        step: int,
        preemphasis: float,
        bands: int,
        low_hz: float,
        high_hz: float,
        deltas: int,
        delta_reach: int = 2,
        projection: ArrayLike | None = None,
        hann: bool = False,
    ) -> Self: ...
    def extract(self, samples: ArrayLike) -> _Floats:
        """(frames, dimension), one frame for each whole window."""

def clean(samples: ArrayLike, shortest: int) -> tuple[_Floats, list[tuple[int, int]]]:
    """Remove flat runs of `shortest` samples or more, and the mean. Cuts are (position, samples removed)."""

def levels(samples: ArrayLike, block: int) -> tuple[float, float]:
    """The powers of the active speech and of the noise, in dB of full scale."""

def quiet_moments(features: ArrayLike, loudness: ArrayLike, share: float) -> tuple[_Floats, _Floats]:
    """The mean and variance of the quietest frames, by the sum of their first features times `loudness`."""

@final
class Mixtures:
    """Immutable diagonal Gaussians, one row each. `states` counts up from 0 without gaps."""

    def __new__(
        cls, means: ArrayLike, variances: ArrayLike, weights: ArrayLike, states: ArrayLike
    ) -> Self: ...
    @property
    def means(self) -> _Floats: ...
    @property
    def variances(self) -> _Floats: ...
    @property
    def weights(self) -> _Floats: ...
    @property
    def states(self) -> _Indices: ...
    @property
    def dimension(self) -> int: ...
    @property
    def state_count(self) -> int: ...
    def __len__(self) -> int: ...
    def __getnewargs__(self) -> tuple[_Floats, _Floats, _Floats, _Indices]: ...

def simd_paths() -> list[str]:
    """The instruction sets that this processor can run, fastest first."""

def score(
    models: Sequence[Mixtures],
    features: ArrayLike,
    *,
    wanted: ArrayLike | None = None,
    step: int = 1,
    jobs: int = 1,
    simd: str | None = None,
) -> _Floats:
    """Log likelihoods, (frames, the states of each model in turn). Columns not `wanted` are -1e30.

    Only every `step`th frame is scored, and its row repeated.
    """

@final
class Statistics:
    """What each Gaussian saw: Σγ, Σγ(x − mean) and Σγ(x − mean)²."""

    @property
    def occupancy(self) -> _Doubles: ...
    @property
    def residuals(self) -> _Doubles: ...
    @property
    def squared_residuals(self) -> _Doubles: ...

def statistics(model: Mixtures, features: ArrayLike, states: ArrayLike) -> Statistics:
    """The statistics of an alignment that gives each frame's state."""

@final
class WordHmms:
    """Left-to-right word models. `transitions` is (states, 3): the chances to stay, step and skip."""

    def __new__(cls, state_counts: ArrayLike, transitions: ArrayLike) -> Self: ...

@final
class Graph:
    """Arcs `(source, target, word or None, log weight, model)`, expanded into HMM states."""

    def __new__(
        cls,
        hmms: WordHmms,
        arcs: Sequence[tuple[int, int, int | None, float, int]],
        starts: dict[int, float],
        finals: dict[int, float],
    ) -> Self: ...
    def viterbi(self, scores: ArrayLike, *, beam: float | None = None) -> Path | None:
        """The best path to a final node, or None if there is none. Exact without a beam."""

    def alternatives(
        self, scores: ArrayLike, count: int, *, beam: float | None = None, ignored: Sequence[int] = ...
    ) -> list[Path]:
        """Up to `count` paths, best first, that differ in more than their `ignored` words."""

    def posteriors(self, scores: ArrayLike) -> tuple[float, _Floats] | None:
        """The log likelihood of all paths and each score's posterior, or None if no path fits."""

@final
class Path:
    @property
    def score(self) -> float: ...
    @property
    def steps(self) -> list[tuple[int, int, int]]:
        """(arc, first frame, frame after the last) for every arc taken, empty ones too."""

    @property
    def models(self) -> _Indices:
        """Each frame's model."""

    @property
    def states(self) -> _Indices:
        """Each frame's state within its model."""

def baum_welch(
    model: Mixtures, features: Sequence[ArrayLike], graphs: Sequence[Graph], *, jobs: int = 1
) -> tuple[Statistics, _Doubles, _Doubles]:
    """Statistics, expected moves (states, 3), and each utterance's log likelihood (-inf if no path fits)."""

@final
class Cepstra:
    """The map `forward` (cepstra × bands) from log mel powers to static features.

    A feature vector is the static features, then each order of their deltas.
    """

    def __new__(cls, forward: ArrayLike) -> Self: ...
    @property
    def count(self) -> int:
        """The number of static features."""

    @property
    def forward(self) -> _Floats: ...
    @property
    def inverse(self) -> _Floats:
        """The pseudo-inverse, (bands, cepstra)."""

    def gain(self, decibels: float) -> _Floats:
        """What a change of level adds to the static features."""

    def __getnewargs__(self) -> tuple[_Floats]: ...

@final
class Environment:
    """Noise and channel. `noise_variance` covers every feature, and the others the static ones."""

    def __new__(
        cls, noise_mean: ArrayLike, noise_variance: ArrayLike, channel: ArrayLike | None = None
    ) -> Self: ...
    @property
    def noise_mean(self) -> _Floats: ...
    @property
    def noise_variance(self) -> _Floats: ...
    @property
    def channel(self) -> _Floats: ...

def pmc(
    model: Mixtures,
    cepstra: Cepstra,
    environment: Environment,
    *,
    levels: Sequence[tuple[float, float]] | None = None,
    jobs: int = 1,
) -> Mixtures:
    """Log-normal PMC. With `levels`, (dB, weight) pairs, it is done at each level of the noise and merged."""

@final
class Vts:
    """First-order VTS with the phase factor α."""

    def __new__(cls, cepstra: Cepstra, phase: float = 0.0) -> Self: ...
    def compensate(self, model: Mixtures, environment: Environment, *, jobs: int = 1) -> Mixtures: ...
    def reestimate(
        self,
        model: Mixtures,
        statistics: Statistics,
        environment: Environment,
        prior_mean: ArrayLike,
        prior_precision: ArrayLike,
        *,
        steps: int = 1,
    ) -> Environment:
        """Gauss-Newton steps on noise and channel. `model` is the clean one; the prior is the channel's."""

# Occupancy (G); the mean's slope (G, D) and curvature (G, orders, N, N); the log variance's two (G, D).
_Gradients: TypeAlias = tuple[_Floats, _Floats, _Floats, _Floats, _Floats]

def adapt(
    vts: Vts,
    model: Mixtures,
    features: Sequence[ArrayLike],
    graphs: Sequence[Graph],
    environments: Sequence[Environment],
    prior_means: ArrayLike,
    prior_precision: ArrayLike,
    *,
    jobs: int = 1,
) -> tuple[_Gradients, list[Environment]]:
    """A pass of noise-adaptive training: the clean model's gradients, and better environments."""

@final
class Voicing:
    def __new__(cls, sample_rate: float) -> Self: ...
    def measure(self, samples: ArrayLike) -> _Floats:
        """A row for each 25 ms: the periodicity, the steadiness of the pitch, and the level in dB."""

def evidence(
    scores: ArrayLike,
    path: Path,
    hmms: WordHmms,
    silence: int,
    filler: int | None,
    sound: ArrayLike,
    context: Sequence[float] = ...,
) -> tuple[_Floats, _Floats]:
    """A row of measures for each word of `path`, and one for the utterance. Each ends with `context`.

    `hmms` are those of the path's graph. `silence` and `filler` are word numbers.
    `sound` is what `Voicing` measures of the same utterance.
    """

@final
class Classifier:
    """One hidden layer, (inputs + 1, units), and a logistic output, (units + 1). Biases come last."""

    def __new__(cls, hidden: ArrayLike, output: ArrayLike) -> Self: ...
    def probabilities(self, rows: ArrayLike) -> list[float]: ...
