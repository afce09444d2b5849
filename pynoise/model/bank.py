"""A trained recogniser's data."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from pynoise.files import StrPath, atomic_write
from pynoise.model.analysis import Analysis
from pynoise.model.bundled import locate
from pynoise.model.lexicon import FILLER, Lexicon
from pynoise.model.model import Condition, Model
from pynoise.model.settings import Settings
from pynoise.model.storage import decode_models, encode_models


@dataclass(frozen=True, eq=False)
class Bank:
    """Models that share an analysis and a lexicon. A single model is a bank of one."""

    models: tuple[Model, ...]
    settings: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        if not self.models or any(model.lexicon is not self.lexicon for model in self.models):
            raise ValueError("a bank needs at least one model, and one lexicon for all of them")

    @property
    def analysis(self) -> Analysis:
        """The front end that the models share."""
        return self.models[0].analysis

    @property
    def lexicon(self) -> Lexicon:
        """The words and states that the models share."""
        return self.models[0].lexicon

    @property
    def sample_rate(self) -> int:
        """The rate that the models were trained at, in Hz."""
        return self.analysis.sample_rate

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The words that it listens for with no grammar."""
        return self.lexicon.vocabulary

    @property
    def filler_cost(self) -> float | None:
        """What a search pays to leave a stretch to the filler. None if the model rejects nothing."""
        judge = self.settings.judge
        return judge.filler_cost if judge and judge.rejects and FILLER in self.lexicon.numbers else None

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """Each model's condition."""
        return tuple(model.condition for model in self.models)

    def with_models(self, models: Iterable[Model]) -> "Bank":
        """Other `models` with the same settings. Raises `ValueError` unless they share a lexicon."""
        return replace(self, models=tuple(models))

    def with_settings(self, **changes: object) -> "Bank":
        """The same models with other values for some fields of `settings`."""
        return replace(self, settings=replace(self.settings, **changes))  # type: ignore[arg-type]

    def to_bytes(self) -> bytes:
        """The contents of the model's file."""
        return encode_models(self.models, self.settings)

    def save(self, path: StrPath) -> None:
        """Write one safetensors file. An existing file is replaced whole or not at all."""
        with atomic_write(path) as file:
            file.write(self.to_bytes())

    @classmethod
    def load(cls, path: StrPath) -> "Bank":
        """Open a model file, or the bundled `english` or `digits`. Raises `ModelError` if that fails."""
        return cls(*decode_models(os.fspath(locate(path))))
