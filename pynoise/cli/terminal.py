"""What the commands share: progress on standard error, and results on standard output or in a file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import click

from pynoise.parallel.jobs import Progress, no_progress
from pynoise.results.writing import open_results

jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, 1024), metavar="N", help="Threads to use.  [default: all cores]"
)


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
    """Standard output, or a file as `open_results` gives it."""
    if path is None or path == "-":
        yield sys.stdout
        sys.stdout.flush()
        return
    with open_results(path) as file:
        yield file
