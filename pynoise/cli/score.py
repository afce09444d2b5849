"""`pynoise score`: the word error rate of decoded text."""

import json

import click

from pynoise.cli.options import same_option
from pynoise.corpus import read_transcripts
from pynoise.corpus.scoring import Errors, score, warn_of_foreign_words
from pynoise.errors import CorpusError

_CONFUSIONS_SHOWN = 10


@click.command("score")
@click.argument("reference", type=click.Path())
@click.argument("hypotheses", type=click.Path())
@same_option
@click.option("--json", "as_json", is_flag=True, help="Print the counts and every confusion as JSON.")
def command(reference: str, hypotheses: str, same: dict[str, str], as_json: bool) -> None:
    """Measure the word error rate of decoded text.

    REFERENCE is a corpus, or a table with the columns id and text. HYPOTHESES is the table or JSON
    output of `pynoise decode`.
    """
    said, heard = read_transcripts(reference), read_transcripts(hypotheses)
    if not said:
        raise CorpusError(f"{reference}: no transcripts; give the corpus that was decoded")
    try:
        errors = score(said, heard, same=same)
    except CorpusError as error:
        raise CorpusError(f"{hypotheses}: {error}") from None
    if missing := [name for name in said if name not in heard]:
        click.echo(
            f"{hypotheses}: no hypothesis for {len(missing)} of {len(said)} utterances, "
            f"such as {missing[0]!r}; their words count as deleted",
            err=True,
        )
    warn_of_foreign_words(said.values(), heard.values(), same=same)
    click.echo(_as_json(errors) if as_json else _as_text(errors))


def _as_json(errors: Errors) -> str:
    return json.dumps({"wer": errors.wer, **errors.counts(), "confusions": errors.confusion_records()})


def _as_text(errors: Errors) -> str:
    lines = [
        f"WER {errors.wer:.2f}% ({errors.total} of {errors.words} words: {errors.substitutions} substituted, "
        f"{errors.deletions} deleted, {errors.insertions} inserted)",
        f"SER {100 * errors.sentence_errors / errors.sentences:.2f}% "
        f"({errors.sentence_errors} of {errors.sentences} sentences)",
    ]
    if errors.confusions:
        lines.append("\nCommonest errors:")
    for (said, heard), count in errors.confusions.most_common(_CONFUSIONS_SHOWN):
        lines.append(f"{count:6}  {said or '(inserted)'} -> {heard or '(deleted)'}")
    return "\n".join(lines)
