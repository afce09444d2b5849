"""`pynoise align`"""

import sys
from pathlib import Path
from typing import Any

import click

from pynoise.cli import options
from pynoise.cli.rows import output_format, reported
from pynoise.cli.terminal import jobs_option, text_output
from pynoise.corpus import Utterance, read_corpus
from pynoise.errors import AudioError, GrammarError, PynoiseError
from pynoise.files import safe_filename
from pynoise.grammar.network import Network
from pynoise.grammar.spelling import spelt_out
from pynoise.parallel.jobs import job_count, map_on_threads
from pynoise.recognition.recognizer import Recognizer
from pynoise.results import Result
from pynoise.results.writing import Format, write_results

_FORMATS: tuple[Format, ...] = ("ctm", "jsonl", "json", "textgrid")


@click.command("align")
@click.argument("corpus", nargs=-1, required=True)
@options.channel_option
@options.model_option
@options.compensation_option
@options.topology_option
@options.noise_option
@options.lexicon_option
@click.option("--format", "form", type=click.Choice(_FORMATS), help="[default: the output's suffix, or ctm]")
@click.option(
    "--output", "-o", metavar="PATH", help="A file, or for textgrid a folder.  [default: standard output]"
)
@jobs_option
def command(
    corpus: tuple[str, ...],
    channel: int | None,
    form: Format | None,
    output: str | None,
    jobs: int | None,
    **settings: Any,
) -> None:
    """Find the times of the words in a transcribed CORPUS.

    A CORPUS is a recording with its transcript beside it, as a.wav and a.txt, a folder of such pairs, a
    manifest with the columns audio and text, or a Kaldi data folder.
    """
    if form is None:
        form = output_format(output, _FORMATS, "ctm")
        if form == "textgrid":
            raise click.UsageError("each utterance gets its own TextGrid; use --format textgrid -o FOLDER")
    recognizer, utterances = Recognizer(**settings), read_corpus(*corpus, channel=channel)
    lexicon, words = recognizer.bank.lexicon, {word for u in utterances for word in (u.text or "").split()}
    lexicon.require(spelt_out(Network.loop(words), lexicon.knows).words)
    paths = _textgrid_paths(output, utterances) if form == "textgrid" else []

    def align(utterance: Utterance) -> tuple[Utterance, Result | PynoiseError]:
        try:
            return utterance, recognizer.align(utterance, utterance.text or "")
        except (AudioError, GrammarError) as error:
            return utterance, AudioError(f"{utterance.id}: {error}")

    outcomes = map_on_threads(align, utterances, job_count(jobs))
    with reported(outcomes, len(utterances), output not in (None, "-") or not sys.stdout.isatty()) as pairs:
        if form != "textgrid":
            with text_output(output) as file:
                write_results(file, pairs, form)
            return
        for (utterance, outcome), path in zip(pairs, paths, strict=True):
            if isinstance(outcome, Result):
                write_results(path or sys.stdout, [(utterance, outcome)], form)


def _textgrid_paths(folder: str | None, utterances: list[Utterance]) -> list[str | None]:
    """TextGrids are corrected by hand, so none is ever replaced."""
    if folder is None:
        if len(utterances) > 1:
            raise click.UsageError("a TextGrid holds one utterance; name a folder for them with --output")
        return [None]
    paths = [Path(folder, f"{safe_filename(utterance.id)}.TextGrid") for utterance in utterances]
    if existing := next(filter(Path.exists, paths), None):
        raise click.UsageError(f"{existing} exists; move it, or name another folder")
    if len({path.name.casefold() for path in paths}) < len(paths):
        raise click.UsageError("some ids differ only in letter case, and could share a file; rename them")
    Path(folder).mkdir(parents=True, exist_ok=True)
    return [*map(str, paths)]
