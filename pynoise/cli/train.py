"""`pynoise train`"""

import shlex
from pathlib import Path

import click

from pynoise import defaults
from pynoise.audio import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from pynoise.cli.options import channel_option
from pynoise.cli.terminal import jobs_option, progress_bar
from pynoise.corpus import read_corpus
from pynoise.files import atomic_write
from pynoise.model.bundled import locate
from pynoise.results.ownership import MODEL
from pynoise.training.report import Report
from pynoise.training.trainer import MAX_GAUSSIANS, MAX_STATES, train


def _parse_sizes(context: click.Context, option: click.Parameter, text: str | None) -> list[int]:
    items = [] if text is None else [item.strip() for item in text.split(",")]
    if not all(item.isdecimal() and len(item) < 9 and 1 <= int(item) <= MAX_GAUSSIANS for item in items):
        raise click.BadParameter(f"write numbers from 1 to {MAX_GAUSSIANS}, such as 8 or 1,2,4")
    return [*map(int, items)]


@click.command("train")
@click.argument("corpus", nargs=-1, required=True)
@click.option("--output", "-o", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--base", metavar="MODEL", help="Add the words to this model, and adapt those that it has.")
@click.option("--lexicon", metavar="FILE", help="Words and their phones: train phones, not whole words.")
@click.option(
    "--states",
    type=click.IntRange(1, MAX_STATES),
    help="States a word, or a phone.  [default: by the word's length, or 3]",
)
@click.option(
    "--gaussians",
    callback=_parse_sizes,
    metavar="N[,N...]",
    help="Gaussians a state. A list trains a model of each size.  [default: by the data]",
)
@click.option("--bank-by", metavar="COLUMN", help="Train a model for each value of this manifest column.")
@click.option(
    "--front-end", metavar="SPEC", help=f"The features of a cepstral model.  [default: {defaults.FRONT_END}]"
)
@click.option(
    "--sample-rate",
    type=click.IntRange(MIN_SAMPLE_RATE, MAX_SAMPLE_RATE),
    metavar="HZ",
    help="The model's rate.  [default: the corpus's lowest, at most 16000]",
)
@click.option(
    "--compensation",
    "-c",
    multiple=True,
    metavar="SPEC",
    help=f"What cepstra are trained for and decoded with.  [default: {' '.join(defaults.COMPENSATION)}]",
)
@click.option(
    "--noise", multiple=True, metavar="AUDIO", help="Noise to train in, beside the synthetic noise."
)
@click.option("--plain", is_flag=True, help="Baum-Welch on exactly the data given, and nothing more.")
@channel_option
@jobs_option
def command(
    corpus: tuple[str, ...],
    output: str,
    base: str | None,
    lexicon: str | None,
    states: int | None,
    gaussians: list[int],
    bank_by: str | None,
    front_end: str | None,
    sample_rate: int | None,
    compensation: tuple[str, ...],
    noise: tuple[str, ...],
    plain: bool,
    channel: int | None,
    jobs: int | None,
) -> None:
    """Train a recogniser from recordings and their transcripts.

    A CORPUS is a folder with a subfolder for each word or with transcripts beside the audio, a TSV, CSV
    or JSON Lines manifest with the columns audio and text, or a Kaldi data folder.

    The words are learned on the encoder of the bundled English model, whatever their language. Any of
    --lexicon, --states, --gaussians, --bank-by, --front-end, --compensation and --plain trains a cepstral
    model from scratch instead. Without those, a report on held-out takes follows.
    """
    if plain and noise:
        raise click.UsageError("--plain adds no noise; leave out --noise, or mix first with `pynoise mix`")
    from_scratch = {
        "--lexicon": lexicon,
        "--states": states,
        "--gaussians": gaussians,
        "--bank-by": bank_by,
        "--front-end": front_end,
        "--compensation": compensation,
        "--plain": plain,
    }
    named = [option for option, value in from_scratch.items() if value or value == ""]
    if base is not None:
        if named:
            raise click.UsageError(f"{named[0]} trains from scratch; leave out either that or --base")
        source = Path(locate(base))
        if source.exists() and Path(output).exists() and source.samefile(output):
            raise click.UsageError(f"{output} is the base, which is never changed; write to another file")
    reports: list[Report] = []
    # Opened first, so that a bad path fails before the long work.
    with atomic_write(output, only=MODEL) as file, progress_bar() as progress:
        bank = train(
            read_corpus(*corpus, channel=channel),
            base=base,
            lexicon=lexicon,
            states=states,
            gaussians=gaussians,
            front_end=front_end,
            sample_rate=sample_rate,
            bank_by=bank_by,
            compensation=compensation or None,
            noise=noise,
            plain=plain,
            jobs=jobs,
            progress=progress,
            report=None if named else reports.append,
        )
        file.write(bank.to_bytes())
    size = sum(len(model.mixtures) for model in bank.models)
    click.echo(
        f"Wrote {output}: {len(bank.vocabulary)} words, {size} Gaussians, {bank.sample_rate} Hz", err=True
    )
    for report in reports:
        click.echo(f"{report}\nTry it: pynoise listen --model {shlex.quote(output)}", err=True)
