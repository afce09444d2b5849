"""A batch's outcomes as rows. Failures are named as they come, and counted in the exit status."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from pynoise.cli.formats import Row
from pynoise.cli.terminal import progress_bar
from pynoise.corpus import Utterance
from pynoise.errors import PynoiseError
from pynoise.results import Result


@contextmanager
def reported(
    outcomes: Iterable[tuple[Utterance, Result | PynoiseError]], total: int, show_progress: bool
) -> Iterator[Iterator[Row]]:
    failures = rejections = 0
    with progress_bar(show_progress) as progress:

        def rows() -> Iterator[Row]:
            nonlocal failures, rejections
            for done, (utterance, outcome) in enumerate(outcomes, 1):
                progress("decoding", done / total)
                if isinstance(outcome, Result):
                    rejections += outcome.status == "rejected"
                    yield Row(utterance.id, outcome, start=utterance.start)
                else:
                    failures += 1
                    click.echo(f"Error: {outcome}", err=True)
                    yield Row(utterance.id, Result(), str(outcome))

        yield rows()
    if rejections:
        click.echo(f"Rejected as noise or other speech: {rejections} of {total}; see --reject", err=True)
    if failures:
        raise click.ClickException(f"{failures} of {total} inputs could not be decoded")
