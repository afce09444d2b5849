"""`pynoise decode`"""

import functools
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from typing import Any

import click

from pynoise.cli import options
from pynoise.cli.cluster import cluster, scheduler_option
from pynoise.cli.resuming import write_batch
from pynoise.cli.rows import output_format, vocabulary_note
from pynoise.cli.terminal import jobs_option
from pynoise.corpus import Utterance, scan_inputs
from pynoise.corpus.problems import Problems
from pynoise.errors import CorpusError
from pynoise.model import Condition
from pynoise.model.bundled import SAMPLE
from pynoise.parallel.jobs import job_count
from pynoise.recognition.batch import Work, map_audio, one_by_one
from pynoise.recognition.recognizer import Recognizer, recognizing
from pynoise.results.formats import Outcome
from pynoise.results.writing import Format

_FORMATS: tuple[Format, ...] = ("tsv", "csv", "jsonl", "json", "ctm")
_LEAST_INPUTS_TO_FORK = 300  # fewer do not repay the start


@click.command("decode")
@click.argument("inputs", nargs=-1, metavar="INPUT...")
@click.option("--sample", is_flag=True, help="Decode the sample that comes with pynoise.")
@options.channel_option
@options.recognizer_options
@options.spot_option
@click.option("--split", is_flag=True, help="Write a row for each utterance, and apply the grammar to each.")
@options.oracle_option
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS),
    help="jsonl, json and ctm add each word's times and confidence.  [default: the output's suffix, or tsv]",
)
@options.output_option
@click.option("--resume", is_flag=True, help="Carry on where an interrupted run with this --output stopped.")
@jobs_option
@scheduler_option
def command(
    inputs: tuple[str, ...],
    sample: bool,
    channel: int | None,
    spot: bool,
    split: bool,
    form: Format | None,
    output: str | None,
    resume: bool,
    jobs: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Recognise audio files, folders, manifests or Kaldi data folders.

    Writes one row for each input, in order, or with --spot or --split for each sentence.
    A file that cannot be read is named, the rest are decoded,
    and the exit status is 1.
    """
    if not (inputs or sample):
        raise click.UsageError("give an INPUT, or try --sample")
    if spot and split:
        raise click.UsageError("give --spot or --split, not both")
    form = form or output_format(output, _FORMATS, "jsonl" if settings["nbest"] > 1 else "tsv")
    if settings["nbest"] > 1 and form not in ("jsonl", "json"):
        raise click.UsageError(f"{form} has no place for alternatives; use --format jsonl with --nbest")
    recognizer = Recognizer(**settings, confidence=form not in ("tsv", "csv"))
    utterances = scan_inputs(*inputs, *([SAMPLE] if sample else []), channel=channel)
    if settings["oracle"]:
        _check_conditions(utterances)
    # Threads that no input takes are left to the inputs themselves.
    spare = 1 if scheduler else max(1, job_count(jobs) // len(utterances))
    work: Work[Any] = recognizing(recognizer, None, spare)
    if spot or split:
        pieces = functools.partial(recognizer.spot if spot else recognizer.split, jobs=spare)
        work = functools.partial(one_by_one, pieces)
    with _workers(work, scheduler, job_count(jobs), len(utterances)) as (work, executor):

        def decode(inputs: Iterable[Utterance]) -> Iterator[Outcome]:
            return map_audio(work, inputs, jobs, executor)

        note = vocabulary_note(settings["grammar"], recognizer.bank.vocabulary)
        write_batch(decode, utterances, output, form, resume=resume, spans=spot or split, note=note)


@contextmanager
def _workers(
    work: Work[Any], scheduler: str | None, jobs: int, inputs: int
) -> Iterator[tuple[Work[Any], Executor | None]]:
    """The work to send and where to: a cluster, copies of this process, or with None its threads."""
    if scheduler is not None or jobs == 1 or inputs < _LEAST_INPUTS_TO_FORK or sys.platform != "linux":
        with cluster(scheduler) as executor:
            yield work, executor
        return
    from pynoise.parallel.forks import forked

    try:
        with forked(work, jobs) as workers:
            yield workers
    except BrokenExecutor:
        raise click.ClickException("a worker was killed; if memory ran out, use fewer --jobs") from None


def _check_conditions(utterances: Iterable[Utterance]) -> None:
    problems = Problems()
    for utterance in utterances:
        try:
            Condition.of(utterance)
        except CorpusError as error:
            problems.add("row", str(error))
    problems.raise_if_any()
