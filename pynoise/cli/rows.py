"""What the batch commands share: the output's format, and a report of failures and rejections."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from pynoise.cli.terminal import progress_bar
from pynoise.corpus import Utterance
from pynoise.errors import PynoiseError
from pynoise.results import Rejection
from pynoise.results.formats import Outcome, results_of
from pynoise.results.writing import Format, format_of

_REJECTIONS_SHOWN = 20


class FailedInputs(click.ClickException):
    """The batch was written to its end, and some of its rows are errors."""


def output_format(output: str | None, formats: tuple[Format, ...], default: Format) -> Format:
    """The format that the suffix of `--output` names."""
    try:
        return format_of(output or "", formats, default)
    except ValueError as error:
        raise click.UsageError(f"{error}, or choose with --format") from None


def rejection_line(rejection: Rejection, place: str = "") -> str:
    start, end, text, reason = rejection
    return f"Rejected: {place}{start:.2f}-{end:.2f} s: " + (f'"{text}": {reason}' if text else reason)


def vocabulary_note(grammar: str | None, vocabulary: Sequence[str]) -> str:
    """To follow a rejection, for those who expected dictation."""
    words = textwrap.shorten(", ".join(vocabulary), 100, placeholder=" ...")
    return "" if grammar else f"With no --grammar, the model listens only for: {words}"


@contextmanager
def reported(
    outcomes: Iterable[tuple[Utterance, Outcome]], total: int, show_progress: bool, note: str = ""
) -> Iterator[Iterator[tuple[Utterance, Outcome]]]:
    """Pass the outcomes on, naming failures and rejections as they come. Failures end in `FailedInputs`."""
    failed = rejected = rejections = 0
    with progress_bar(show_progress) as progress:

        def watched() -> Iterator[tuple[Utterance, Outcome]]:
            nonlocal failed, rejected, rejections
            for done, (utterance, outcome) in enumerate(outcomes, 1):
                progress("decoding", done / total)
                if isinstance(outcome, PynoiseError):
                    failed += 1
                    click.echo(f"Error: {outcome}", err=True)
                results = results_of(outcome)
                statuses = {result.status for result in results}
                rejected += "rejected" in statuses and "recognized" not in statuses
                for rejection in (each for result in results for each in result.rejections):
                    rejections += 1
                    if rejections <= _REJECTIONS_SHOWN:
                        click.echo(rejection_line(rejection, f"{utterance.id} at "), err=True)
                yield utterance, outcome

        yield watched()
    if (more := rejections - _REJECTIONS_SHOWN) > 0:
        click.echo(f"Rejected: {more} more; --format jsonl lists them all", err=True)
    if rejected:
        click.echo(f"Rejected as noise or other speech: {rejected} of {total}; see --reject", err=True)
        if note:
            click.echo(note, err=True)
    if failed:
        raise FailedInputs(f"{failed} of {total} inputs could not be decoded")
