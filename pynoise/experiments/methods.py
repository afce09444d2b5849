"""One way of recognising the test set, and the string that describes it."""

import shlex
from dataclasses import dataclass

from pynoise import defaults
from pynoise.experiments.errors import ExperimentError
from pynoise.files import StrPath
from pynoise.model import Bank

DEFAULT = "default"
"""In a chain, the model's own compensation."""

_SETTINGS = ("model", "topology", "label")


@dataclass(frozen=True)
class Method:
    """One way of recognising the test set."""

    label: str
    """Its name in the results."""
    compensation: tuple[str, ...] = (DEFAULT,)
    """The specs to chain, where `default` is the model's own."""
    model: Bank | StrPath | None = None
    """None is the experiment's shared model."""
    topology: str = defaults.TOPOLOGY
    oracle: bool = False
    """Whether it is told each utterance's true condition."""

    @classmethod
    def parse(cls, text: str) -> "Method":
        """From compensation SPECs and `model=FILE`, `topology=SPEC`, `label=TEXT` or `oracle`."""
        try:
            items = shlex.split(text)
        except ValueError as error:
            raise ExperimentError(f"method {text!r}: {str(error).lower()}; quote as in a shell") from None
        if not items:
            raise ExperimentError(f"a method is empty; name a compensation, or write {DEFAULT}")
        chain: list[str] = []
        settings: dict[str, str] = {}
        for item in items:
            key, equals, value = item.partition("=")
            if not equals or ":" in key:
                chain.append(item)
            elif key not in _SETTINGS:
                raise ExperimentError(
                    f"method {text!r}: {key}= is not one of model=, topology= and label=; "
                    "write a compensation's options without spaces, as NAME:OPTION=VALUE,OPTION=VALUE"
                )
            elif key in settings or not value:
                raise ExperimentError(f"method {text!r} must set {key} once, as {key}=VALUE")
            else:
                settings[key] = value
        return cls(
            label=settings.get("label", " ".join(items)),
            compensation=tuple(item for item in chain if item != "oracle") or (DEFAULT,),
            model=settings.get("model"),
            topology=settings.get("topology", defaults.TOPOLOGY),
            oracle="oracle" in chain,
        )

    def chain(self, bank: Bank) -> list[str]:
        """The compensations, with `default` spelt out."""
        own = bank.settings.compensation
        return [spec for item in self.compensation for spec in (own if item == DEFAULT else [item])]
