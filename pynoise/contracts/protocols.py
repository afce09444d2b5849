"""What a plugin must do. Instances are shared between threads, so they keep no state."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

from pynoise.contracts.examples import TrainingSet
from pynoise.contracts.hypothesis import Hypothesis
from pynoise.contracts.scene import Noise, Scene
from pynoise.grammar.network import Network
from pynoise.model import Bank, Condition, Model

Decode = Callable[[Scene], Hypothesis]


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
