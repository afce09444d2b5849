"""The small network that turns a word's features into a probability."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pynoise import core
from pynoise.core.arrays import Floats, frozen
from pynoise.errors import ModelError


class Classifier:
    """One hidden layer (inputs + 1, units) and a logistic output (units + 1). Biases come last."""

    def __init__(self, hidden: ArrayLike, output: ArrayLike) -> None:
        self._compiled = core.Classifier(hidden, output)
        self.hidden, self.output = frozen(hidden), frozen(output)
        self.inputs = len(self.hidden) - 1

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], name: str) -> "Classifier":
        with np.errstate(over="ignore"):  # the core refuses what overflows
            return cls(arrays[f"{name}.hidden"], arrays[f"{name}.output"])

    def arrays(self, name: str) -> dict[str, Floats]:
        return {f"{name}.hidden": self.hidden, f"{name}.output": self.output}

    def probabilities(self, rows: Floats) -> list[float]:
        try:
            return self._compiled.probabilities(rows[:, : self.inputs]) if len(rows) else []
        except ValueError as error:
            raise ModelError(f"the model's judge is damaged ({error}); copy or train it again") from None
