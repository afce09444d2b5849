"""A batch on its way to the output. For a file it goes through a journal, which `--resume` reads."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, tee

import click

from pynoise.cli.rows import FailedInputs, reported
from pynoise.cli.terminal import text_output
from pynoise.corpus import Inputs, Utterance
from pynoise.files.paths import check_output, is_stream
from pynoise.grammar import read_grammar
from pynoise.results.formats import Outcome
from pynoise.results.journal import Journal, file_stamp, open_journal
from pynoise.results.ownership import RESULTS
from pynoise.results.writing import Format, write_results

Decode = Callable[[Iterable[Utterance]], Iterator[Outcome]]

# The journal checks the inputs one by one, and the other options do not change the results.
_UNCHECKED_OPTIONS = ("inputs", "sample", "output", "form", "resume", "jobs", "scheduler")


def write_batch(
    decode: Decode,
    inputs: Inputs,
    output: str | None,
    form: Format,
    *,
    resume: bool,
    spans: bool = False,
    note: str = "",
) -> None:
    """Write the outcome that `decode` gives for each input, and report failures and rejections."""
    if output is None or output == "-" or is_stream(output):
        if resume:
            raise click.UsageError("--resume needs the file that the interrupted run wrote to; give --output")
        # Rows that scroll past on the terminal are their own progress. CTM comes only at the end.
        show_progress = form == "ctm" or not sys.stdout.isatty()
        pairs = zip(inputs, decode(inputs), strict=True)
        with reported(pairs, len(inputs), show_progress, note) as pairs_seen, text_output(output) as file:
            write_results(file, pairs_seen, form, spans=spans)
        return
    check_output(output, RESULTS)
    failure = None
    with open_journal(output, (form, _options()), inputs if resume else None) as journal:
        if journal.count:
            click.echo(f"Resuming after {journal.count} of {len(inputs)} inputs", err=True)
        try:
            with reported(_journalled(decode, inputs, journal), len(inputs), True, note) as pairs_seen:
                for _ in pairs_seen:
                    pass
                write_results(output, zip(inputs, journal.outcomes(), strict=True), form, spans=spans)
        except FailedInputs as error:
            failure = error  # the batch is whole, so its journal can go
        except BaseException:
            if journal.count:
                done = f"{journal.count} of {len(inputs)} inputs are done"
                click.echo(f"{done}, and kept in {journal.path}; add --resume to carry on", err=True)
            raise
    if failure:
        raise failure


def _journalled(decode: Decode, inputs: Inputs, journal: Journal) -> Iterator[tuple[Utterance, Outcome]]:
    """Every input with its outcome: first those that the journal has, and then the rest, which it gets."""
    remaining = iter(inputs)
    yield from zip(islice(remaining, journal.count), journal.outcomes(), strict=True)
    named, decoded = tee(remaining)
    for pair in zip(named, decode(decoded), strict=True):
        journal.add(*pair)
        yield pair


def _options() -> list[object]:
    """All that decides the running command's results, apart from its inputs."""
    from importlib.metadata import version

    given = click.get_current_context().params
    options = sorted((name, value) for name, value in given.items() if name not in _UNCHECKED_OPTIONS)
    values = [each for _, value in options for each in (value if isinstance(value, tuple) else [value])]
    stamps = [file_stamp(value) for value in values if isinstance(value, str) and not os.path.isdir(value)]  # noqa: PTH112
    # A grammar may import other files, so it counts by what it compiles to. A pipe cannot be read again.
    grammar = given.get("grammar")
    network = read_grammar(grammar) if grammar and not is_stream(grammar) else None
    return [version("pynoise-asr"), options, stamps, network]
