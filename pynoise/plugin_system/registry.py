"""The installed plugins. One that is broken is set aside with its reason, and the rest still work."""

import dataclasses
import functools
import logging
import traceback
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import pluggy

from pynoise.errors import PluginError
from pynoise.plugin_system import hooks, specs
from pynoise.plugin_system.hooks import HOOKS, Kind

_METHODS: dict[Kind, tuple[str, ...]] = {
    "front end": ("extract", "with_arrays"),
    "compensation": ("compensate", "prepare"),
    "topology": ("connect",),
}


class Plugin(NamedTuple):
    kind: Kind
    name: str
    factory: type
    source: metadata.EntryPoint


class Broken(NamedTuple):
    source: metadata.EntryPoint
    reason: str


def package_of(source: metadata.EntryPoint) -> str:
    return source.dist.name if source.dist else source.module


class Registry:
    def __init__(self, sources: Iterable[metadata.EntryPoint]) -> None:
        self.plugins: dict[tuple[Kind, str], Plugin] = {}
        self.broken: list[Broken] = []
        # Built-ins first, so that a clash of names cannot take one away.
        for source in sorted(
            sources, key=lambda source: (not source.module.startswith("pynoise."), source.value)
        ):
            try:
                offered = {(plugin.kind, plugin.name): plugin for plugin in _offers(source)}
                for key in offered.keys() & self.plugins.keys():
                    owner = package_of(self.plugins[key].source)
                    raise PluginError(f"the {key[0]} name {key[1]!r} is taken by {owner}; rename it")
                self.plugins |= offered
            except (Exception, SystemExit) as error:
                cause = "" if isinstance(error, PluginError) else f"{type(error).__name__}: "
                self.broken.append(Broken(source, f"{cause}{error}"))

    def create(self, kind: Kind, spec: str) -> Any:
        name = specs.name_of(spec)
        if (kind, name) not in self.plugins:
            names = (plugin.name for plugin in self.plugins.values() if plugin.kind == kind)
            raise PluginError(f"no {kind} plugin named {name!r} is installed; {specs.suggest(name, names)}")
        return specs.configure(self.plugins[kind, name].factory, spec)


def discover() -> Registry:
    return Registry(metadata.entry_points(group="pynoise"))


@functools.cache
def installed() -> Registry:
    registry = discover()
    for source, reason in registry.broken:
        logging.getLogger("pynoise").warning("ignoring the plugins of %s: %s", package_of(source), reason)
    return registry


def resolve(kind: Kind, choice: Any) -> tuple[str, Any]:
    """The name and the plugin for a spec, or for a plugin that is already made."""
    if isinstance(choice, str):
        return specs.name_of(choice), installed().create(kind, choice)
    if isinstance(choice, type) or not any(hasattr(choice, method) for method in _METHODS[kind]):
        raise PluginError(
            f"a {kind} must be a spec, or an instance with a {_METHODS[kind][0]} method: {choice!r}"
        )
    return type(choice).__name__, choice


def call(name: str, method: Callable[..., Any], *arguments: object) -> Any:
    """Call a plugin's method, and name the plugin if it fails."""
    try:
        return method(*arguments)
    except PluginError:
        raise
    except Exception as error:
        raise PluginError(
            f"the plugin {name} failed: {type(error).__name__}: {error}{_place(error)}"
        ) from error


def _place(error: Exception) -> str:
    """The deepest line in the file of the method that was called."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    return f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""


def _offers(source: metadata.EntryPoint) -> Iterator[Plugin]:
    module = source.load()
    manager = pluggy.PluginManager("pynoise")
    manager.add_hookspecs(hooks)
    marked = {name: options for name in dir(module) if (options := manager.parse_hookimpl_opts(module, name))}
    for name, options in marked.items():
        hook = options.get("specname") or name
        if hook not in HOOKS.values() and not options.get("optionalhook"):
            raise PluginError(f"{hook} is not a hook; {specs.suggest(hook, HOOKS.values())}")
    for name in set(HOOKS.values()).intersection(dir(module)) - marked.keys():
        raise PluginError(f"{name} lacks the decorator @pynoise.hookimpl")
    if not marked:
        raise PluginError(f"{source.value} has no function marked @pynoise.hookimpl")
    manager.register(module)
    for kind, hook in HOOKS.items():
        offers = [offer for factories in getattr(manager.hook, hook)() for offer in factories.items()]
        for name, factory in offers:
            _check(kind, name, factory)
            if sum(other == name for other, _ in offers) > 1:
                raise PluginError(f"two of its hooks offer the {kind} name {name!r}; rename one")
            yield Plugin(kind, name, factory, source)


def _check(kind: Kind, name: str, factory: Any) -> None:
    if not name or not all(character.isalnum() or character in "-_." for character in name):
        raise PluginError(f"the name {name!r} may hold only letters, digits, '-', '_' and '.'")
    if not (isinstance(factory, type) and dataclasses.is_dataclass(factory)):
        raise PluginError(f"the factory of {name} must be a frozen dataclass: the class, not an instance")
    if not factory.__dataclass_params__.frozen:  # type: ignore[attr-defined]
        raise PluginError(f"the factory of {name} must be declared with @dataclass(frozen=True)")
    if not any(hasattr(factory, method) for method in _METHODS[kind]):
        raise PluginError(f"the {kind} {name} has no method {_METHODS[kind][0]}")
