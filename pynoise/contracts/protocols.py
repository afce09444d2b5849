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
    """A plugin that decides which features meet which models. Compensations can be chained."""

    def compensate(self, scene: Scene, decode: Decode, /) -> Scene:
        """The scene that the next step, or the search, should see.

        Args:
            scene: one utterance, which may be only a few frames long.
            decode: the search, for a method that needs a first pass.
        """


@runtime_checkable
class Preparable(Protocol):
    """A compensation with work to do once for each recogniser, in each process."""

    def prepare(self, models: Sequence[Model], noise: Noise | None, /) -> Compensation:
        """The compensation to use from now on, which need not pickle.

        Args:
            models: the bank's members. An earlier step of the chain may hand on others.
            noise: the caller's recording, if there is one.
        """


@runtime_checkable
class Trainable(Protocol):
    """A compensation that learns something in training."""

    def fit(self, bank: Bank, corpus: TrainingSet, /) -> Bank:
        """The bank with what was learned, kept by `Model.with_learned`. It is called after Baum-Welch.

        Args:
            bank: the models so far.
            corpus: the training data, as the earlier steps of the chain hand it on.
        """


class Topology(Protocol):
    """A plugin that decides when a path may change model."""

    def connect(self, grammar: Network, conditions: Sequence[Condition], /) -> Network:
        """A network with the sentences, pauses and tags of `grammar`, whose arcs name the models.

        Args:
            grammar: with its pauses and word penalty, and every arc on model 0.
            conditions: those of the models, in the order in which arcs number them.
        """
