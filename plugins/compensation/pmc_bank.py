"""The two papers joined: PMC makes the members of a bank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pynoise import Compensation, Condition, Decode, Model, Noise, Scene
from pynoise.plugins.compensation.pmc import Pmc


@dataclass(frozen=True)
class PmcBank:
    """Turn each clean model into a bank over SNRs and noises, and let the search choose."""

    snrs: tuple[float, ...] = (-1.0, 5.0, 11.0, 17.0, 24.0, 37.0)
    """In dB against the training speech."""
    level_sd_db: float = 0.0
    """As for `pmc`."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.snrs) <= 64:
            raise ValueError("snrs must list from 1 to 64 levels, such as 0/10/20")
        for snr in self.snrs:
            Pmc(snr, self.level_sd_db)

    def prepare(self, models: Sequence[Model], noise: Noise | None, /) -> Compensation:
        models[0].analysis.require_cepstra("pmc-bank")
        return _Members(self, noise, {model: self.members(model, noise) for model in models if noise})

    def members(self, model: Model, noise: Noise) -> list[Model]:
        """`model` at each SNR in each recording of `noise`."""
        prefix = f"{model.condition.name}+".removeprefix("+")
        return [
            Pmc(snr, self.level_sd_db)
            .combine(model, part)
            .with_condition(Condition(f"{prefix}{part.name}{snr:g}", part.name, snr))
            for part in noise.parts or [noise]
            for snr in self.snrs
        ]


@dataclass(frozen=True)
class _Members:
    recipe: PmcBank
    noise: Noise | None
    built: Mapping[Model, Sequence[Model]]

    def compensate(self, scene: Scene, decode: Decode, /) -> Scene:
        noise = scene.noise
        built = self.built if noise is self.noise else {}
        members = [
            member
            for model in scene.models
            for member in built.get(model) or self.recipe.members(model, noise)
        ]
        # The members expect speech at the level of the training data.
        gain = 10 ** ((members[0].speech_level - scene.speech_level) / 20)
        return scene.with_audio(scene.samples * gain, None).with_models(members)
