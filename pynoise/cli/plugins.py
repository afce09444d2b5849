"""`pynoise plugins`"""

import dataclasses
from typing import Any

import click

from pynoise.plugin_system import specs
from pynoise.plugin_system.hooks import HOOKS
from pynoise.plugin_system.registry import discover, package_of


@click.command("plugins")
def command() -> None:
    """List the installed plugins, their options, and any that failed."""
    registry = discover()
    for kind in HOOKS:
        click.secho(kind.capitalize(), bold=True)
        for plugin in (plugin for plugin in registry.plugins.values() if plugin.kind == kind):
            summary = (plugin.factory.__doc__ or "").strip().partition("\n")[0]
            click.echo(f"  {plugin.name} ({package_of(plugin.source)})\n      {summary}")
            if options := specs.options_of(plugin.factory):
                click.echo(f"      options: {', '.join(map(_with_default, options))}")
    if registry.broken:
        click.secho("Broken", bold=True)
    for source, reason in registry.broken:
        click.echo(f"  {source.value} ({package_of(source)})\n      {reason}")


def _with_default(option: dataclasses.Field[Any]) -> str:
    if option.default_factory is not dataclasses.MISSING:
        return f"{option.name}={specs.show(option.default_factory())}"
    if option.default is dataclasses.MISSING:
        return f"{option.name} (required)"
    return f"{option.name}={specs.show(option.default)}"
