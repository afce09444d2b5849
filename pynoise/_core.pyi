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
    "gaussian_posteriors",
    "levels",
    "pmc",
    "quiet_frames",
    "quiet_moments",
    "score",
    "score_uncertain",
    "simd_paths",
    "statistics",
]

@final
class FilterBank:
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
    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, object]]: ...
    def extract(self, samples: ArrayLike) -> _Floats: ...

def clean(samples: ArrayLike, shortest: int) -> tuple[_Floats, list[tuple[int, int]]]: ...
def levels(samples: ArrayLike, block: int) -> tuple[float, float]: ...
def quiet_frames(features: ArrayLike, loudness: ArrayLike, share: float) -> _Indices: ...
def quiet_moments(features: ArrayLike, loudness: ArrayLike, share: float) -> tuple[_Floats, _Floats]: ...

@final
class Mixtures:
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

def simd_paths() -> list[str]: ...
def score(
    models: Sequence[Mixtures],
    features: ArrayLike,
    *,
    wanted: ArrayLike | None = None,
    step: int = 1,
    jobs: int = 1,
    simd: str | None = None,
) -> _Floats: ...
def score_uncertain(models: Sequence[Mixtures], features: ArrayLike, uncertainty: ArrayLike) -> _Floats: ...
def gaussian_posteriors(model: Mixtures, features: ArrayLike, states: ArrayLike | None = None) -> _Floats: ...

@final
class Statistics:
    def __new__(
        cls, model: Mixtures, occupancy: ArrayLike, residuals: ArrayLike, squared_residuals: ArrayLike
    ) -> Self: ...
    def __getnewargs__(self) -> tuple[Mixtures, _Doubles, _Doubles, _Doubles]: ...
    @property
    def occupancy(self) -> _Doubles: ...
    @property
    def residuals(self) -> _Doubles: ...
    @property
    def squared_residuals(self) -> _Doubles: ...

def statistics(model: Mixtures, features: ArrayLike, states: ArrayLike) -> Statistics: ...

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
) -> tuple[Statistics, _Doubles, _Doubles]: ...

@final
class Cepstra:
    def __new__(cls, forward: ArrayLike) -> Self: ...
    @property
    def count(self) -> int: ...
    @property
    def forward(self) -> _Floats: ...
    @property
    def inverse(self) -> _Floats: ...
    def gain(self, decibels: float) -> _Floats: ...
    def __getnewargs__(self) -> tuple[_Floats]: ...

@final
class Environment:
    def __new__(
        cls, noise_mean: ArrayLike, noise_variance: ArrayLike, channel: ArrayLike | None = None
    ) -> Self: ...
    @property
    def noise_mean(self) -> _Floats: ...
    @property
    def noise_variance(self) -> _Floats: ...
    @property
    def channel(self) -> _Floats: ...
    def __getnewargs__(self) -> tuple[_Floats, _Floats, _Floats]: ...

def pmc(
    model: Mixtures,
    cepstra: Cepstra,
    environment: Environment,
    *,
    levels: Sequence[tuple[float, float]] | None = None,
    jobs: int = 1,
) -> Mixtures: ...

@final
class Vts:
    def __new__(cls, cepstra: Cepstra, phase: float = 0.0) -> Self: ...
    def compensate(self, model: Mixtures, environment: Environment, *, jobs: int = 1) -> Mixtures: ...
    def __getnewargs__(self) -> tuple[Cepstra, float]: ...
    def jacobians(self, model: Mixtures, environment: Environment) -> _Floats: ...
    def reestimate(
        self,
        model: Mixtures,
        statistics: Statistics,
        environment: Environment,
        prior_mean: ArrayLike,
        prior_precision: ArrayLike,
        *,
        steps: int = 1,
    ) -> Environment: ...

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
) -> tuple[_Gradients, list[Environment]]: ...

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
