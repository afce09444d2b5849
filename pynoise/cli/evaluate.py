"""`pynoise evaluate`"""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import click

from pynoise import defaults
from pynoise.cli.cluster import cluster, scheduler_option
from pynoise.cli.options import (
    channel_option,
    grammar_option,
    lexicon_option,
    model_option,
    noise_option,
    oracle_option,
    reject_option,
    same_option,
    words_option,
)
from pynoise.cli.terminal import jobs_option, progress_bar, text_output
from pynoise.corpus import read_corpus
from pynoise.experiments import Evaluation, Method, evaluate, html_report, plots, summary

_FAILURES_SHOWN = 20


@click.command("evaluate")
@click.argument("test", nargs=-1, required=True)
@channel_option
@model_option
@click.option(
    "--method",
    "texts",
    multiple=True,
    metavar="METHOD",
    help=f"Repeat to compare.  [default: {defaults.BASELINE}, and the model's own]",
)
@click.option("--baseline", metavar="LABEL", help="The method to compare with.  [default: the first]")
@noise_option
@grammar_option
@lexicon_option
@words_option
@oracle_option
@reject_option(default=0.0)
@same_option
@click.option("--accuracy", is_flag=True, help="Show accuracy, which is 100 less the WER.")
@click.option("--json", "json_path", metavar="FILE", help="Write every figure and hypothesis as JSON.")
@click.option("--html", "html_path", metavar="FILE", help="Write a report with plots.")
@click.option("--seed", type=int, default=0, show_default=True, help="Fixes the bootstrap's draws.")
@jobs_option
@scheduler_option
def command(
    test: tuple[str, ...],
    channel: int | None,
    model: str | None,
    texts: tuple[str, ...],
    baseline: str | None,
    noise: tuple[str, ...],
    grammar: str | None,
    lexicon: str | None,
    words: int | tuple[int, int] | None,
    oracle: bool,
    reject: float,
    same: dict[str, str],
    accuracy: bool,
    json_path: str | None,
    html_path: str | None,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Compare methods on a test corpus, by noise and SNR.

    A METHOD is compensation SPECs to chain, where `default` is the model's own, and any of model=FILE,
    topology=SPEC, label=TEXT and oracle. Spaces separate them, and quotes work as in a shell.

    Rejection is off by default, because it was tuned for the model's own compensation.
    """
    methods = [Method.parse(text) for text in texts]
    if html_path:
        plots.require_matplotlib()
    if json_path and html_path and Path(json_path).resolve() == Path(html_path).resolve():
        raise click.UsageError(f"--json and --html both name {json_path}; give each its own file")
    with ExitStack() as files:
        utterances = read_corpus(*test, allow_empty_text=True, channel=channel)
        # Opened first, so that a bad path fails before the long work.
        json_file, html_file = (
            files.enter_context(text_output(path)) if path else None for path in (json_path, html_path)
        )
        with cluster(scheduler) as executor, progress_bar() as progress:
            evaluation = evaluate(
                utterances,
                methods,
                model=model,
                noise=noise,
                grammar=grammar,
                lexicon=lexicon,
                words=words,
                oracle=oracle,
                reject=reject,
                same=same,
                baseline=baseline,
                seed=seed,
                jobs=jobs,
                executor=executor,
                progress=progress,
            )
        if json_file:
            print(json.dumps(evaluation.as_dict(), indent=1, allow_nan=False), file=json_file)
        if html_file:
            html_file.write(html_report(evaluation, title=_title(test), accuracy=accuracy))
    if "-" not in (json_path, html_path):
        for table in [*summary.breakdowns(evaluation, accuracy), summary.overview(evaluation, accuracy)]:
            table.print()
    _refuse_failures(evaluation)


def _title(test: Sequence[str]) -> str:
    return "Evaluation on " + ", ".join(click.format_filename(path) for path in test)


def _refuse_failures(evaluation: Evaluation) -> None:
    failures = {name: why for run in evaluation.runs.values() for name, why in run.failures.items()}
    for why in list(failures.values())[:_FAILURES_SHOWN]:
        click.echo(f"Error: {why}", err=True)
    if failures:
        raise click.ClickException(
            f"{len(failures)} of {len(evaluation.utterances)} utterances could not be decoded; "
            "their words count as deleted"
        )
