from collections.abc import Mapping, Sequence
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Floats: TypeAlias = NDArray[np.float32]
_Doubles: TypeAlias = NDArray[np.float64]
_Indices: TypeAlias = NDArray[np.int64]

__all__ = [
    "Cepstra",
    "Classifier",
    "Encoder",
    "EncoderStream",
    "Environment",
    "FilterBank",
    "Graph",
    "Mixtures",
    "OnlineDecoder",
    "Path",
    "Statistics",
    "VoicingMeter",
    "Vts",
    "WordHmms",
    "adapt",
    "baum_welch",
    "clean",
    "gaussian_posteriors",
    "levels",
    "pmc",
    "quiet_frames",
    "quiet_moments",
    "score",
    "score_uncertain",
    "simd_paths",
    "statistics",
    "word_feature_names",
    "word_features",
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
class Encoder:
    def __new__(cls, arrays: Mapping[str, ArrayLike]) -> Self: ...
    @property
    def dimension(self) -> int: ...
    @property
    def history(self) -> int: ...
    def extract(self, samples: ArrayLike, sample_rate: int) -> _Floats: ...
    def stream(self, sample_rate: int) -> EncoderStream: ...

@final
class EncoderStream:
    def feed(self, samples: ArrayLike) -> _Floats: ...
    def finish(self) -> _Floats: ...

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
    def select(self, states: ArrayLike) -> Mixtures: ...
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
    def __new__(
        cls,
        state_counts: ArrayLike,
        transitions: ArrayLike,
        states: ArrayLike | None = None,
        variants: ArrayLike | None = None,
    ) -> Self: ...
    def __getnewargs__(self) -> tuple[object, ...]: ...

@final
class Graph:
    def __new__(
        cls,
        hmms: WordHmms,
        arcs: Sequence[tuple[int, int, int | None, float, int]],
        starts: dict[int, float],
        finals: dict[int, float],
        columns: ArrayLike | None = None,
    ) -> Self: ...
    @property
    def states(self) -> _Indices: ...
    def over(self, columns: ArrayLike) -> Graph: ...
    def viterbi(self, scores: ArrayLike, *, beam: float | None = None) -> Path | None: ...
    def alternatives(
        self, scores: ArrayLike, count: int, *, beam: float | None = None, ignored: Sequence[int] = ...
    ) -> list[Path]: ...
    def posteriors(self, scores: ArrayLike) -> tuple[float, _Floats] | None: ...
    def __getnewargs__(self) -> tuple[object, ...]: ...

_Steps: TypeAlias = list[tuple[int, int, int]]

@final
class Path:
    def __new__(cls, score: float, steps: _Steps, models: ArrayLike, states: ArrayLike) -> Self: ...
    @property
    def score(self) -> float: ...
    @property
    def steps(self) -> _Steps: ...
    @property
    def models(self) -> _Indices: ...
    @property
    def states(self) -> _Indices: ...
    def __getnewargs__(self) -> tuple[object, ...]: ...

@final
class OnlineDecoder:
    def __new__(cls, graph: Graph, pauses: Sequence[int], *, beam: float | None = None) -> Self: ...
    def advance(self, scores: ArrayLike, rules: Sequence[tuple[bool, int, float, int]]) -> int | None: ...
    @property
    def frames(self) -> int: ...
    @property
    def steps(self) -> _Steps: ...
    @property
    def final_steps(self) -> _Steps | None: ...
    def copy(self) -> OnlineDecoder: ...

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
def word_feature_names() -> list[str]: ...
def word_features(
    scores: ArrayLike,
    columns: ArrayLike,
    paths: tuple[Path, Path],
    background: tuple[Sequence[int], Sequence[int]],
    sound: tuple[ArrayLike, float, float, float, VoicingMeter | None],
    sentences: Sequence[Sequence[tuple[int, int, int, bool]]],
    around: tuple[int, float, float, int],
) -> _Floats: ...

@final
class VoicingMeter:
    def __new__(cls, sample_rate: float) -> Self: ...
    def measure(self, samples: ArrayLike) -> _Floats: ...

@final
class Classifier:
    def __new__(cls, hidden: ArrayLike, output: ArrayLike) -> Self: ...
    def probabilities(self, rows: ArrayLike) -> list[float]: ...
    def __getnewargs__(self) -> tuple[object, ...]: ...
