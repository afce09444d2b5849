"""What a plugin must do. Instances are shared between threads, so they keep no state."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from pynoise.contracts.examples import TrainingSet
from pynoise.contracts.hypothesis import Hypothesis
from pynoise.contracts.noise import Noise
from pynoise.contracts.scene import Scene
from pynoise.grammar.network import Network
from pynoise.model import Bank, Condition, Model


class Decode(Protocol):
    """The search, as a compensation is handed it. Each call costs a whole pass."""

    def __call__(
        self, scene: Scene, /, *, words: str | Sequence[str] | None = None, frame_step: int | None = None
    ) -> Hypothesis:
        """The best path through `scene` under the caller's grammar and topology.

        `words`, as a list or a text, replaces the grammar with that one sentence and optional pauses: a
        forced alignment. Raises `GrammarError` if the model lacks one of them.

        `frame_step` scores only every so many frames, for a first pass whose alignment matters and whose
        score does not. Scores given by `Scene.with_scores` are used as they are.
        """


class Compensation(Protocol):
    def compensate(self, scene: Scene, decode: Decode, /) -> Scene:
        """The scene that the next step, or the search, should see."""


@runtime_checkable
class Preparable(Protocol):
    def prepare(self, models: Sequence[Model], noise: Noise | None, /) -> Compensation:
        """Do per-recogniser work once. `noise` is the caller's recording, if there is one."""


@runtime_checkable
class Trainable(Protocol):
    def fit(self, bank: Bank, corpus: TrainingSet, /) -> Bank:
        """Take part in training, after Baum-Welch."""


class Topology(Protocol):
    def connect(self, grammar: Network, conditions: Sequence[Condition], /) -> Network:
        """A network whose arcs name the models, which are numbered as in `conditions`."""
