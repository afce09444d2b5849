"""What the commands share: progress on standard error, and results on standard output or in a file."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import click

from pynoise.files import StrPath, atomic_write, first_bytes, input_guard
from pynoise.parallel.jobs import Progress, no_progress

jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, 1024), metavar="N", help="Threads to use.  [default: all cores]"
)


@contextmanager
def protecting_inputs(*outputs: str | None) -> Iterator[bool]:
    """Refuse to read a file that is one of `outputs`. Gives whether any of them exists."""
    existing = {name: Path(name).stat() for name in outputs if name and name != "-" and Path(name).is_file()}

    def refuse_outputs(path: StrPath) -> None:
        with suppress(OSError, ValueError):  # its reader says what is wrong with a path
            status = Path(path).stat()
            for name, output in existing.items():
                if os.path.samestat(status, output):
                    raise click.UsageError(f"{name} is also an input; write to another file")

    token = input_guard.set(refuse_outputs) if existing else None
    try:
        yield bool(existing)
    finally:
        if token:
            input_guard.reset(token)


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Progress]:
    """A bar that shows only on a terminal and vanishes at the end."""
    if not (wanted and sys.stderr.isatty()):
        yield no_progress
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda stage, done: bar.update(task, description=escape(stage), completed=done)


@contextmanager
def text_output(path: str | None) -> Iterator[TextIO]:
    """Standard output, or a file that is replaced only once it is whole."""
    if path is None or path == "-":
        yield sys.stdout
        sys.stdout.flush()
        return
    # `-o` typed for `-m`, or left before `*.wav`, would otherwise destroy what cannot be made again.
    if b"\0" in first_bytes(path):
        raise click.UsageError(f"{path} holds audio, a model or other data that is not text; write elsewhere")
    with atomic_write(path) as binary:
        file = io.TextIOWrapper(binary, encoding="utf-8", errors="surrogateescape", newline="")
        yield file
        file.detach()
