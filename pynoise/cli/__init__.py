"""The `pynoise` command. Each subcommand is a module that is imported only when it is needed."""

import gc
import importlib
import io
import logging
import os
import signal
import sys
from types import FrameType

import click

from pynoise.errors import PynoiseError

_COMMANDS = ("record", "train", "decode", "listen", "align", "score", "mix", "evaluate", "inspect", "plugins")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.{cmd_name}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except PynoiseError as error:
            raise click.ClickException(str(error)) from None
        except FileExistsError as error:
            raise click.UsageError(f"{error.filename}: {error.strerror}") from None
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'output'}: {error.strerror or error}") from None
        except MemoryError:
            raise click.ClickException("out of memory; use fewer --jobs or less data") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pynoise-asr")
def cli() -> None:
    """A recogniser of spoken commands and numbers that keeps working in noise."""


def main() -> None:
    stopped_by = signal.SIGINT

    def terminate(number: int, frame: FrameType | None) -> None:
        """Do what Ctrl-C does at this moment, even in a background job, which ignores Ctrl-C itself."""
        nonlocal stopped_by
        stopped_by, handler = signal.SIGTERM, signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(number, frame)

    signal.signal(signal.SIGTERM, terminate)
    gc.freeze()  # the modules last as long as the process, so no collection need visit them
    logging.basicConfig(format="Warning: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    try:
        sys.exit(cli.main(prog_name="pynoise", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        # Unfinished files are already removed. A normal exit would wait for the worker threads.
        click.echo("Interrupted.", err=True)
        sys.stdout.flush()
        os._exit(128 + stopped_by)
