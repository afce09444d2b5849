"""The three hooks. Each returns `{name: factory}`; a factory is a frozen dataclass of its options."""

from collections.abc import Mapping
from typing import Literal

import pluggy

hookimpl = pluggy.HookimplMarker("pynoise")
"""The decorator of a plugin's hooks: `pynoise_compensations`, `pynoise_front_ends` and `pynoise_topologies`.

Each returns `{name: factory}`, where a factory is a frozen dataclass of the options. As in pluggy,
`specname=` lets a function have another name, and `optionalhook=True` allows an unknown hook.
"""
_hookspec = pluggy.HookspecMarker("pynoise")

Kind = Literal["front end", "compensation", "topology"]

HOOKS: dict[Kind, str] = {
    "front end": "pynoise_front_ends",
    "compensation": "pynoise_compensations",
    "topology": "pynoise_topologies",
}


@_hookspec
def pynoise_front_ends() -> Mapping[str, type] | None:
    """Factories of `pynoise.FrontEnd`."""


@_hookspec
def pynoise_compensations() -> Mapping[str, type] | None:
    """Factories of `pynoise.Compensation`."""


@_hookspec
def pynoise_topologies() -> Mapping[str, type] | None:
    """Factories of `pynoise.Topology`."""
